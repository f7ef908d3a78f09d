"""Text that was cut and joined for reading, and that still knows where its characters are printed."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import itemgetter

from tcmqa.extraction.spans import Span


@dataclass(slots=True)
class Traced:
    text: str
    origins: list[tuple[int, Span]] = field(default_factory=list)  # by offset; other characters are printed nowhere

    @classmethod
    def at(cls, line: int, start: int, text: str) -> "Traced":
        return cls(text, [(0, Span(line, start, start + len(text)))])

    @classmethod
    def joined(cls, parts: Iterable["Traced"], separator: str = "") -> "Traced":
        texts, origins, length = [], [], 0
        for part in parts:
            texts.append(part.text)
            origins += [(length + offset, span) for offset, span in part.origins]
            length += len(part.text) + len(separator)
        return cls(separator.join(texts), origins)

    def part(self, start: int, end: int | None = None) -> "Traced":
        end = len(self.text) if end is None else end
        origins = []
        for at in range(max(bisect_right(self.origins, start, key=itemgetter(0)) - 1, 0), len(self.origins)):
            offset, span = self.origins[at]
            if offset >= end:
                break
            first, last = max(start - offset, 0), min(end - offset, span.end - span.start)
            if first < last:
                origins.append((offset + first - start, Span(span.line, span.start + first, span.start + last)))
        return Traced(self.text[start:end], origins)

    @property
    def spans(self) -> list[Span]:
        return [span for _, span in self.origins]

    def stripped(self) -> "Traced":
        return self.part(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def matches(self, pattern: re.Pattern[str]) -> list["Traced"]:
        return [self.part(*match.span()) for match in pattern.finditer(self.text)]

    def replaced(self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> "Traced":
        parts, reached = [], 0
        for match in pattern.finditer(self.text):
            parts += [self.part(reached, match.start()), Traced(replacement(match))]
            reached = match.end()
        return Traced.joined([*parts, self.part(reached)])


def characters_of(cells: list[Traced]) -> list[Traced]:
    return [cell.part(at, at + 1) for cell in cells for at in range(len(cell.text))]
