"""From the segments of a document's pages to its lines."""

from tcmqa.readers.pages.cells import tab_stops, unwrap_cells
from tcmqa.readers.pages.columns import Ordered, lines_of
from tcmqa.readers.pages.crossed_columns import doubt_crossed
from tcmqa.readers.pages.furniture import find_furniture
from tcmqa.readers.pages.line import Line, Pages, Segment
from tcmqa.readers.pages.lost_lines import doubt_blanks
from tcmqa.readers.pages.order import reading_order
from tcmqa.readers.pages.read_page import ReadPage
from tcmqa.readers.pages.tables import read_grids


def in_lines(pages: list[ReadPage]) -> Pages:
    """Each page's text in reading order, and then its furniture."""
    for number, page in enumerate(pages, 1):
        for segment in page.segments:
            segment.page = number
    read_grids(pages)
    furniture = find_furniture([(page.segments, page.height) for page in pages])
    bodies = _bodies(pages, furniture)
    lines = []
    for number, (page, body, removed) in enumerate(zip(pages, bodies, furniture, strict=True), 1):
        for at, (segment, fill) in enumerate(body, 1):
            lines.append(_line(number, at, segment, fill, None))
        for at, (index, kind) in enumerate(removed.items(), len(body) + 1):
            lines.append(_line(number, at, page.segments[index], 0, kind))
    return Pages(len(pages), lines, [(number, page.problem) for number, page in enumerate(pages, 1) if page.problem])


def _bodies(pages: list[ReadPage], furniture: list[dict[int, str]]) -> list[Ordered]:
    by_page = [
        reading_order([part for at, part in enumerate(page.segments) if at not in removed], page.width)
        for page, removed in zip(pages, furniture, strict=True)
    ]
    columns = [column for page in by_page for column in page]
    stops = tab_stops(columns)
    for page in by_page:
        doubt_blanks(page, stops)
    for column in columns:
        doubt_crossed(column)
    unwrap_cells(columns, stops)
    return [lines_of(page) for page in by_page]


def _line(page: int, number: int, segment: Segment, fill: float, furniture: str | None) -> Line:
    return Line(
        page,
        number,
        segment.text,
        segment.box,
        fill,
        ocr=segment.ocr,
        furniture=furniture,
        table=segment.table,
        cells=list(segment.cells),
        marks=segment.marks,
        doubt=segment.doubt,
        pieces=list(segment.pieces) if segment.joined_from or segment.characters else [],
    )
