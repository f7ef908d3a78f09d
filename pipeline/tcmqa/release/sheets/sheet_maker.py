"""The sheets of a release's copies, and of what it left out."""

from collections.abc import Callable
from dataclasses import replace

from PIL import Image

from tcmqa.errors import TcmqaError, UsageError
from tcmqa.readers.pictures import PageRenderer
from tcmqa.readers.tabular import TABLE_SUFFIXES
from tcmqa.release.results import ResultRow, Results
from tcmqa.release.sheets.bank_fields import MarkableRows
from tcmqa.release.sheets.page_boxes import MarkablePage
from tcmqa.release.sheets.sheet import Sheet
from tcmqa.release.sheets.source_files import Recent, SourceFile, SourceFiles
from tcmqa.release.sheets.stored_spans import left_out_by_line, spans_of_copy, spans_of_place, whole_line
from tcmqa.release.sheets.text_lines import MarkableLines
from tcmqa_schemas.spans import ANSWER, QUESTION, PrintedSpan

_RECENT_FILES, _RECENT_PAGES = 6, 32
Wording = Callable[[], list[str]]  # asked for only where a release has no spans, and rows share a line


class Sheets:
    """Threads may share it."""

    def __init__(self, results: Results, context: int = 1) -> None:
        """`context` is how many lines of a text are shown around the marked ones."""
        self._results, self._context = results, context
        self._sources = SourceFiles(results)
        self._renderer = PageRenderer()
        self._files, self._pages, self._left_out = Recent(_RECENT_FILES), Recent(_RECENT_PAGES), Recent(_RECENT_FILES)

    def of_copy(self, copy: ResultRow) -> list[Sheet]:
        """One for each page that holds a part of it: the question's first, and the answer's last."""
        by_page: dict[tuple[str, int], list[PrintedSpan]] = {(copy["document_id"], copy["page"]): []}
        for span in sorted(spans_of_copy(copy), key=lambda span: (span.role == ANSWER, span.role != QUESTION)):
            document_id = copy["answer_document_id" if span.role == ANSWER else "document_id"]
            by_page.setdefault((document_id, span.page), []).append(span)
        first, *others = [place for place in by_page if by_page[place]]
        others.sort(key=lambda place: any(span.role == ANSWER for span in by_page[place]))
        return [
            self._sheet(*place, by_page[place], lambda: self._wording(copy), place[0] != copy["document_id"])
            for place in (first, *others)
        ]

    def of_place(self, document_id: str, page: int, line: int, text: str = "") -> list[Sheet]:
        """Of a rejection or a leftover, all of which is marked as a question."""
        left_out = self._left_out.get(document_id, lambda: left_out_by_line(self._results, document_id))
        return self.of_spans(
            document_id, page, line, spans_of_place(left_out.get((page, line), []), page, line, text), text
        )

    def of_spans(
        self, document_id: str, page: int, line: int, spans: list[PrintedSpan], text: str, is_key: bool = False
    ) -> list[Sheet]:
        """Without spans, the line stands for them."""
        by_page: dict[int, list[PrintedSpan]] = {}
        for span in spans or [whole_line(QUESTION, page, line)]:
            by_page.setdefault(span.page, []).append(span)
        in_order = sorted(by_page, key=lambda number: (number != page, number))
        return [self._sheet(document_id, number, by_page[number], text.splitlines, is_key) for number in in_order]

    def picture(self, document_id: str, page: int) -> Image.Image:
        """Unmarked, in RGB."""
        source = self._sources[document_id]
        if not source.is_picture:
            raise UsageError(f"{source.path} has no pictures of pages")
        return source.read(lambda _: self._renderer.picture(source.page_files, page))

    def _sheet(
        self, document_id: str, page: int, spans: list[PrintedSpan], wording: Wording, is_key: bool = False
    ) -> Sheet:
        source = self._sources[document_id]
        sheet = Sheet(document_id, source.path, page, [], [], source.is_picture)
        try:
            source.check_unchanged()
            if sheet.is_picture:
                boxes, is_exact = self._page(source, page).boxes(spans)
                return replace(sheet, boxes=boxes, is_exact=is_exact)
            if source.file.suffix.lower() in TABLE_SUFFIXES and not is_key:
                rows = self._files.get((document_id, "rows"), lambda: source.read(MarkableRows))
                lines, is_exact = rows.lines(_in_their_row(rows, spans, wording))
            else:
                lines, is_exact = self._files.get(document_id, lambda: source.read(MarkableLines)).lines(
                    spans, self._context
                )
            return replace(sheet, lines=lines, is_exact=is_exact)
        except TcmqaError as error:
            return replace(sheet, is_exact=False, problem=str(error))

    def _page(self, source: SourceFile, page: int) -> MarkablePage:
        def read(_: SourceFile) -> MarkablePage:
            return MarkablePage(self._renderer.layout(source.page_files, page))

        return self._pages.get((source.document_id, page), lambda: source.read(read))

    def _wording(self, copy: ResultRow) -> list[str]:
        [item] = self._results.rows("SELECT question, options FROM items WHERE item_id = ?", copy["item_id"])
        question = copy["printed_question"] or item["question"]
        return [*question.splitlines(), *item["options"], copy["source_id"] or ""]


def _in_their_row(rows: MarkableRows, spans: list[PrintedSpan], wording: Wording) -> list[PrintedSpan]:
    first = spans[0]
    if first.text or not rows.shares_its_line(first.page, first.line):
        return spans
    part = rows.part_that_holds(first.page, first.line, wording())
    return [] if part is None else [span._replace(part=part) for span in spans]
