"""The lines of a document that are rows of a table."""

import re
from typing import NamedTuple

from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction.spans import Span
from tcmqa.readers.markup.shown_text import Shown
from tcmqa.readers.pages import Line

_NUMBER = re.compile(r"[第(]?\s?([0-9]{1,5})(?:\.0+|,00?)?\s?[题.、)]?")


class TableLine(NamedTuple):
    at: int  # its index among the lines
    after: int  # that of the line before it, leaving out headers and footers
    line: Line
    cells: list[str]

    @property
    def shown(self) -> list[Shown]:
        """Each cell with its marks."""
        whole, start, found = Shown(self.line.text, self.line.marks), 0, []
        for cell in self.line.cells or self.line.text.split("\t"):
            found.append(Shown(cell, whole.marks[start : start + len(cell)], self.line.doubt).stripped())
            start += len(cell) + 1
        return found

    @property
    def spans(self) -> list[Span]:
        """Each cell's text in the line."""
        spans, start = [], 0
        for cell in self.line.cells or self.line.text.split("\t"):
            spans.append(Span(self.at, start + len(cell) - len(cell.lstrip()), start + len(cell)))
            start += len(cell) + 1
        return spans

    def fits(self, header: "TableLine") -> bool:
        """Text with tabs has lost the empty cells at its ends, so a shorter row must start with its number."""
        if len(self.cells) == len(header.cells):
            return True
        if self.line.table is None:
            starts_at_the_left = printed_number(self.cells[0]) is not None
        else:
            starts_at_the_left = self.line.table == header.line.table
        return starts_at_the_left and len(self.cells) < len(header.cells)


def table_lines(lines: list[Line]) -> list[TableLine]:
    """Also text with tabs, which is how a table is pasted."""
    rows, previous = [], -1
    for at, line in enumerate(lines):
        if line.furniture:
            continue
        if line.cells or "\t" in line.text:
            rows.append(TableLine(at, previous, line, [cell.strip() for cell in line.cells or line.text.split("\t")]))
        previous = at
    return rows


def printed_number(cell: str) -> int | None:
    """`7`, `07`, `7.`, `第7题`, and a spreadsheet's `7.0`."""
    number = _NUMBER.fullmatch(fold(cell))
    return int(number[1]) if number else None
