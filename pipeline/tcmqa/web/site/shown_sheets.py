"""Sheets as the site shows them, which is less where a source is closed."""

from dataclasses import dataclass, field

from tcmqa.release.sheets import Box, Mark, Sheet, Sheets, ShownLine
from tcmqa.web.site.contents import Contents
from tcmqa.web.site.data_files import Said, said

Page = tuple[str, int]  # a document's id, and the page's number


@dataclass(frozen=True)
class ShownSheet:
    document: int
    page: int
    picture: str | None = None
    boxes: list[tuple[str, float, float, float, float]] = field(default_factory=list)
    lines: list[ShownLine] = field(default_factory=list)
    is_rough: bool = False
    is_withheld: bool = False
    is_masked: bool = False
    problem: Said | None = None


class ShownSheets:
    """It notes which pictures it has named, so that just those are written."""

    def __init__(self, contents: Contents, context: int) -> None:
        self._contents, self.source = contents, Sheets(contents.results, context)
        # For a document that also prints a closed item, the only parts of the page that may be seen.
        self.pictured: dict[Page, list[Box] | None] = {}
        self.unreadable: set[str] = set()

    def place_only(self, document_id: str, page: int) -> ShownSheet:
        return ShownSheet(self._contents.document_number[document_id], page, is_withheld=True)

    def shown(self, sheet: Sheet) -> ShownSheet:
        withheld, document = self._contents.withheld, self._contents.document_number[sheet.document_id]
        is_masked = sheet.document_id in withheld.mixed_documents
        if sheet.document_id in withheld.closed_documents or (is_masked and not sheet.is_exact):
            return self.place_only(sheet.document_id, sheet.page)
        if sheet.problem:
            self.unreadable.add(sheet.problem)
            return ShownSheet(document, sheet.page, problem=said(sheet.problem))
        if not sheet.is_picture:
            lines = [_marked_only(line) for line in sheet.lines if line.marks] if is_masked else sheet.lines
            return ShownSheet(document, sheet.page, lines=lines, is_rough=not sheet.is_exact, is_masked=is_masked)
        page = sheet.document_id, sheet.page
        self.pictured[page] = [*(self.pictured.get(page) or ()), *sheet.boxes] if is_masked else None
        boxes = [
            (box.role, round(box.x0, 4), round(box.y0, 4), round(box.x1, 4), round(box.y1, 4)) for box in sheet.boxes
        ]
        return ShownSheet(document, sheet.page, picture_path(page), boxes, [], not sheet.is_exact, is_masked=is_masked)


def picture_path(page: Page) -> str:
    return f"pages/{page[0]}/{page[1]}.webp"


def _marked_only(line: ShownLine) -> ShownLine:
    text, marks = "", []
    for mark in line.marks:
        text += " " if text else ""
        marks.append(Mark(mark.role, len(text), len(text) + mark.end - mark.start))
        text += line.text[mark.start : mark.end]
    return ShownLine(line.label, text, marks, line.follows_a_gap)
