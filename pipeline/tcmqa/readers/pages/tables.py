"""The text in ruled grids: a table's as rows of cells, and that of a grid used for layout as ordinary lines."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import reduce

from tcmqa.core.text.letters import LETTERS
from tcmqa.readers.pages.geometry import is_in_margin, union
from tcmqa.readers.pages.grids import Cell, Grid
from tcmqa.readers.pages.line import Segment
from tcmqa.readers.pages.list_labels import LabelKind, opening_label, opens_entry, option_rank
from tcmqa.readers.pages.read_page import ReadPage
from tcmqa.readers.pages.segments import joined, joined_across, joined_down, strips

_LONGEST_HEADING = 12  # characters
_FRAME_HEIGHT, _FRAME_WIDTH = 0.4, 0.25  # shares of the page, past which a cell is one of its columns
_SAME_WIDTH = 4  # points
_CUT = "a page break may cut this row of the table"
_ROOM_FOR_A_WORD = 2.2  # line heights that a full line may leave at its cell's edge


@dataclass
class _Content:
    """What one cell holds."""

    cell: Cell
    lines: list[Segment]

    @property
    def paragraphs(self) -> list[Segment]:
        found = self.lines[:1]
        for above, line in zip(self.lines, self.lines[1:], strict=False):
            free = self.cell.box[2] - above.x1
            if free < _ROOM_FOR_A_WORD * (above.y1 - above.y0) and not opens_entry(line.text):
                found[-1] = joined_down(found[-1], line)
            else:
                found.append(line)
        return found

    @property
    def whole(self) -> Segment | None:
        return reduce(_continued, self.lines) if self.lines else None


_Row = list[_Content]  # one for each column


@dataclass
class _Table:
    number: int
    widths: list[float]
    heading: list[str]
    page: ReadPage
    grid: Grid
    rows: list[_Row] = field(default_factory=list)
    last_line: Segment | None = None


def read_grids(pages: list[ReadPage]) -> None:
    """Replace the segments in each grid by finished lines."""
    running = Counter(_outline(grid) for page in pages for grid in page.grids if is_in_margin(grid.box, page.height))
    table: _Table | None = None
    count = 0
    for before, page in zip([None, *pages], pages, strict=False):
        for grid in page.grids:
            if _is_frame(grid, page) or running[_outline(grid)] > 1:
                continue
            rows = _take_rows(grid, page)
            if not rows:
                continue
            count += 1
            if table and table.page is before and _continues(table, grid, page):
                table.page, table.grid = page, grid
                lines = _table_lines(table, _without_cut_row(table, rows))
            elif _is_table(rows):
                heading = _texts(next(filter(_is_divided, rows)))
                table = _Table(table.number + 1 if table else 1, _widths(grid), heading, page, grid)
                lines = _table_lines(table, rows)
            else:
                lines = [line for row in rows for line in _layout_lines(row)]
            _place(lines, grid, count)
            page.segments += lines


def _outline(grid: Grid) -> tuple[int, ...]:
    return tuple(map(round, grid.box))


def _widths(grid: Grid) -> list[float]:
    return [x - grid.xs[0] for x in grid.xs]


def _is_frame(grid: Grid, page: ReadPage) -> bool:
    """Around the page's columns, or around another grid."""
    boxes = {cell.box for row in grid.cells for cell in row}
    if any(y1 - y0 > _FRAME_HEIGHT * page.height and x1 - x0 > _FRAME_WIDTH * page.width for x0, y0, x1, y1 in boxes):
        return True
    return any(other.xs[0] > grid.xs[0] and grid.cell_at(other.box) for other in page.grids)


def _take_rows(grid: Grid, page: ReadPage) -> list[_Row]:
    """The rows that hold text, which leaves the page's segments."""
    held: dict[Cell, list[Segment]] = {}
    others: list[Segment] = []
    usual = page.usual_height
    for segment in page.segments:
        is_watermark = segment.slanted or (segment.faint and segment.y1 - segment.y0 > 2 * usual)
        cell = None if is_watermark or segment.grid else grid.cell_at(segment.upright)
        (held.setdefault(cell, []) if cell else others).append(segment)
    page.segments = others
    lines = {cell: [joined_across(strip) for strip in strips(segments)] for cell, segments in held.items()}
    rows = []
    for number, cells in enumerate(grid.cells):
        if any(cell.row == number and cell in lines for cell in cells):
            # A cell that is merged downwards belongs to each of its rows.
            rows.append([_Content(c, lines.get(c, []) if c.column == at else []) for at, c in enumerate(cells)])
    return rows


def _is_divided(row: _Row) -> bool:
    return row[0].cell != row[-1].cell


def _texts(row: _Row) -> list[str]:
    return [whole.text if (whole := content.whole) else "" for content in row]


def _is_table(rows: list[_Row]) -> bool:
    """A grid that only arranges text has entries of lists in its cells, and no heading over each column."""
    divided = [row for row in rows if _is_divided(row)]
    heading = [text for text in _texts(divided[0]) if text] if divided else []
    if len(divided) < 2:  # the page may end under a table's heading
        return len(heading) > 2 and all(map(_is_heading, heading))
    if _are_options(divided[1]):  # what is above them is the end of a row that a break has cut
        return False
    is_whole = len(heading) >= max(sum(bool(content.lines) for content in row) for row in divided) - 1
    if is_whole and len(heading) > 1 and all(map(_is_heading, heading)):
        return True
    return not any(_is_entry(line.text) for row in divided for content in row for line in content.lines)


def _are_options(row: _Row) -> bool:
    """Whether each cell opens an option, in a list that began earlier."""
    return all(option_rank(text) > ord(LETTERS[0]) for text in _texts(row) if text)


def _is_heading(text: str) -> bool:
    return len(text) <= _LONGEST_HEADING and not _is_entry(text)


def _is_entry(text: str) -> bool:
    label = opening_label(text)
    if label and label.kind is LabelKind.BARE_LETTER:
        return text[1:2].isspace()
    return bool(label) or opens_entry(text)


def _continues(table: _Table, grid: Grid, page: ReadPage) -> bool:
    """Whether it has the same columns as the table on the page before, and only furniture lies between."""
    widths = _widths(grid)
    if len(widths) != len(table.widths):
        return False
    if any(abs(one - other) > _SAME_WIDTH for one, other in zip(widths, table.widths, strict=True)):
        return False
    below = [s for s in table.page.segments if s.y0 > table.grid.ys[-1] and not is_in_margin(s.upright, page.height)]
    above = [s for s in page.segments if s.y1 < grid.ys[0] and not is_in_margin(s.upright, page.height)]
    return all(segment.slanted for segment in below + above)


def _without_cut_row(table: _Table, rows: list[_Row]) -> list[_Row]:
    """The end of a row that the page break cut goes to its beginning."""
    at = int(_texts(rows[0]) == table.heading)
    if at == len(rows) or not table.last_line or len(table.rows) < 2 or not _is_divided(rows[at]):
        return rows
    start, end = table.rows[-1], rows[at]
    others = [row for row in table.rows[1:-1] + rows[at + 1 :] if _is_divided(row)]
    filled = [column for column in range(len(start)) if all(row[column].lines for row in others)]
    in_both = [column for column in filled if start[column].lines and end[column].lines]
    # A cell of one line cannot be in both parts of a row.
    short = [column for column in filled if others and all(len(row[column].lines) == 1 for row in others)]
    if in_both == filled or set(short) & set(in_both):
        return rows
    if len(short) < 2:
        table.last_line.doubt = _CUT
        for line in (line for content in end for line in content.lines):
            line.doubt = _CUT
        return rows
    table.rows[-1] = [_Content(upper.cell, upper.lines + lower.lines) for upper, lower in zip(start, end, strict=True)]
    whole, line = _row_line(table.rows[-1], table.number), table.last_line
    line.text, line.cells, line.marks, line.doubt = whole.text, whole.cells, whole.marks, whole.doubt
    line.joined_from = whole.pieces
    return rows[:at] + rows[at + 1 :]


def _table_lines(table: _Table, rows: list[_Row]) -> list[Segment]:
    """A row that is not divided, such as a title, is ordinary text."""
    lines = []
    for row in rows:
        if _is_divided(row):
            table.rows.append(row)
            table.last_line = _row_line(row, table.number)
            lines.append(table.last_line)
        else:
            table.last_line = None
            lines += row[0].paragraphs
    return lines


def _row_line(row: _Row, table: int) -> Segment:
    wholes = [content.whole for content in row]
    blank = replace(next(filter(None, wholes)), text="", marks="", characters=(), joined_from=())
    cells = [replace(whole, text=whole.text.replace("\t", " ")) if whole else blank for whole in wholes]
    line = reduce(lambda left, right: joined(left, "\t", right), cells)
    top = max(content.cell.row for content in row)
    own = [whole.box for whole, content in zip(wholes, row, strict=True) if whole and content.cell.row == top]
    texts = tuple(cell.text for cell in cells)
    return replace(line, box=union(own or [line.box]), table=table, cells=texts, parts=_parts(row))


def _continued(text: Segment, line: Segment) -> Segment:
    return joined(text, " ", line) if opens_entry(line.text) else joined_down(text, line)


def _layout_lines(row: _Row) -> list[Segment]:
    """Cell by cell. One of a single paragraph shares its line with the next."""
    top = max(content.cell.row for content in row)
    lines: list[Segment] = []
    is_open = False
    for content in row:
        paragraphs = content.paragraphs if content.cell.row == top else []
        if not paragraphs:
            continue
        if is_open:
            paragraphs[0] = joined(lines.pop(), "  ", paragraphs[0])
        lines += paragraphs
        is_open = len(paragraphs) == 1
    return [replace(lines[0], parts=_parts(row))] if len(lines) == 1 else lines


def _parts(row: _Row) -> tuple[Segment, ...]:
    top = max(content.cell.row for content in row)
    return tuple(whole for content in row if content.cell.row == top and (whole := content.whole))


def _place(lines: list[Segment], grid: Grid, number: int) -> None:
    """As wide as the grid and evenly down it, so that they keep their order among the page's other text."""
    x0, y0, x1, y1 = grid.box
    step = (y1 - y0) / max(len(lines), 1)
    for at, line in enumerate(lines):
        height = min(line.y1 - line.y0, step)
        line.x0, line.x1, line.y0 = x0, x1, y0 + (at + 0.5) * step - height / 2
        line.y1, line.grid = line.y0 + height, number
