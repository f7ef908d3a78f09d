"""Characters of a document's line, as they are published: with the box of each run of text that holds them."""

from tcmqa.readers.pages import Line
from tcmqa.readers.pages.geometry import union
from tcmqa.readers.pages.line import Piece
from tcmqa_schemas.spans import PrintedSpan


def placed(
    line: Line, start: int, end: int, role: str, option: str | None = None, is_exact: bool = True
) -> list[PrintedSpan]:
    """Without the spaces at their ends."""
    spans = []
    for first, last, page, box, characters in line.pieces or [Piece(0, len(line.text), line.page, line.box, ())]:
        if first >= end or last <= start:
            continue
        untrimmed = line.text[max(start, first) : min(end, last)]
        if not (text := untrimmed.strip()):
            continue
        left = max(start, first) + untrimmed.index(text[0])
        right = left + len(text)
        before = _visible(line.text[first:left]) if box and left > first else 0
        after = _visible(line.text[right:last]) if box and right < last else 0
        if characters:
            box, before, after = union(characters[before : len(characters) - after]), 0, 0
        spans.append(
            PrintedSpan(
                role, option, page, line.number, line.part, None, left, right, text, is_exact, box, before, after
            )
        )
    return spans


def placed_line(line: Line, role: str, is_exact: bool = True) -> list[PrintedSpan]:
    return placed(line, 0, len(line.text), role, is_exact=is_exact)


def _visible(text: str) -> int:
    return len("".join(text.split()))
