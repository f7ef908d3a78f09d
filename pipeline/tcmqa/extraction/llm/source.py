"""A document as one searchable text, with the way back to its lines."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz

from tcmqa.core.text.normal_forms import fold, join_wrapped
from tcmqa.readers.pages import Line

_WORD_CHARACTER = re.compile(r"[^\W_]|[<>+%=±↑↓]")


class Span(NamedTuple):
    """Offsets into `Source.printed`."""

    start: int
    end: int


def squeeze(text: str) -> str:
    return "".join(_WORD_CHARACTER.findall(fold(text)))


class Source:
    def __init__(self, lines: list[Line], texts: list[str]) -> None:
        self.lines = lines
        self.printed = "\n".join(texts) + "\n"
        self.folded = fold(self.printed)
        self.starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._offsets = [match.start() for match in _WORD_CHARACTER.finditer(self.folded)]
        self._squeezed = squeeze(self.printed)

    def line_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.lines)) - 1

    def line_span(self, line: int) -> Span:
        return Span(self.starts[line], self.starts[line + 1] - 1)

    def lines_of(self, span: Span) -> list[int]:
        return list(range(self.line_at(span.start), self.line_at(max(span.end - 1, span.start)) + 1))

    def text(self, span: Span) -> str:
        return join_wrapped(self.printed[span.start : span.end].split("\n"))

    def exact(self, text: str, within: Span) -> list[Span]:
        """Every place of a text, ignoring spacing and punctuation."""
        wanted = squeeze(text)
        start, end = (bisect_left(self._offsets, edge) for edge in within)
        found = []
        while wanted and (start := self._squeezed.find(wanted, start, end)) >= 0:
            found.append(self._span(start, start + len(wanted)))
            start += 1
        return found

    def closest(self, text: str, within: Span, at_least: float) -> Span | None:
        """Where a reworded text stands, if enough of it is there."""
        wanted = squeeze(text)
        start, end = (bisect_left(self._offsets, edge) for edge in within)
        alignment = fuzz.partial_ratio_alignment(wanted, self._squeezed[start:end], score_cutoff=at_least)
        if not wanted or not alignment or alignment.dest_end == alignment.dest_start:
            return None
        return self._span(start + alignment.dest_start, start + alignment.dest_end)

    def _span(self, start: int, end: int) -> Span:
        return Span(self._offsets[start], self._offsets[end - 1] + 1)
