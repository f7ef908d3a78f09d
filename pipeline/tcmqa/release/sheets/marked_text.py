"""Spans as marks in one line or field."""

from itertools import groupby

from tcmqa.release.sheets.sheet import Mark, ShownLine
from tcmqa_schemas.spans import ANSWER, PrintedSpan

_KEPT_CHARACTERS = 80  # at each end of an unmarked stretch


def mark_in(text: str, span: PrintedSpan) -> tuple[Mark, bool]:
    """Also whether it is exact. A later version may read the same file differently, and then all is marked."""
    if span.text and text[span.start : span.end] == span.text:
        return Mark(span.role, span.start, span.end), span.is_exact
    return Mark(span.role, 0, len(text)), False


def shown_line(label: str, text: str, marks: list[Mark], follows_a_gap: bool = False) -> ShownLine:
    shown, kept, reached = "", [], 0
    for mark in _without_overlaps(marks):
        shown += _shortened(text[reached : mark.start])
        kept.append(Mark(mark.role, len(shown), len(shown) + mark.end - mark.start))
        shown += text[mark.start : mark.end]
        reached = mark.end
    return ShownLine(label, shown + _shortened(text[reached:]), kept, follows_a_gap)


def _without_overlaps(marks: list[Mark]) -> list[Mark]:
    """The shorter mark shows, as a marked option's answer does within it. Of two alike, the answer does."""
    edges = sorted({edge for mark in marks for edge in (mark.start, mark.end)})
    ranked = sorted(marks, key=lambda mark: (mark.end - mark.start, mark.role != ANSWER))

    def showing(at: int) -> Mark | None:
        return next((mark for mark in ranked if mark.start <= edges[at] < mark.end), None)

    apart = []
    for mark, group in groupby(range(len(edges) - 1), showing):
        if mark:
            stretches = list(group)
            apart.append(Mark(mark.role, edges[stretches[0]], edges[stretches[-1] + 1]))
    return apart


def _shortened(text: str) -> str:
    if len(text) <= 3 * _KEPT_CHARACTERS:
        return text
    return f"{text[:_KEPT_CHARACTERS]}…{text[-_KEPT_CHARACTERS:]}"
