"""Spans as marks in the lines of a document that has no pictures of pages."""

from tcmqa.readers.pages import Line
from tcmqa.readers.pages.document_lines import read_file
from tcmqa.release.sheets.marked_text import mark_in, shown_line
from tcmqa.release.sheets.sheet import Mark, ShownLine
from tcmqa.release.sheets.source_files import SourceFile
from tcmqa_schemas.spans import ANSWER, QUESTION, PrintedSpan

_LINES_OF_AN_ITEM = 8  # shown where only its first is known


class MarkableLines:
    def __init__(self, source: SourceFile) -> None:
        *_, pages = read_file(source.file, encoding=source.spec.encoding)
        assert pages
        self._lines: list[Line] = pages.lines
        self._numbered: dict[tuple[int, int], list[int]] = {}
        for at, line in enumerate(self._lines):
            self._numbered.setdefault((line.page, line.number), []).append(at)

    def lines(self, spans: list[PrintedSpan], context: int) -> tuple[list[ShownLine], bool]:
        """Also whether their marks are exact."""
        marks: dict[int, list[Mark]] = {}
        shown: set[int] = set()
        is_exact = True
        for span in spans:
            there = self._numbered.get((span.page, span.line), [])
            is_known = bool(span.text) and span.part < len(there)
            is_exact &= is_known
            for at in [there[span.part]] if is_known else there:
                mark, fits = mark_in(self._lines[at].text, span)
                marks.setdefault(at, []).append(mark)
                is_exact &= fits
                around = 1 if span.role == ANSWER else context
                below = _LINES_OF_AN_ITEM if not span.text and span.role == QUESTION else around
                shown.update(range(max(at - around, 0), min(at + below + 1, len(self._lines))))
        lines: list[ShownLine] = []
        for at in sorted(shown):
            line, follows_a_gap = self._lines[at], bool(lines) and at - 1 not in shown
            lines.append(shown_line(str(line.number), line.text, marks.get(at, []), follows_a_gap))
        return lines, is_exact
