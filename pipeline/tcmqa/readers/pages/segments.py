"""Join segments, with all that is known about their characters."""

from dataclasses import replace

from tcmqa.core.text.normal_forms import join_wrapped
from tcmqa.readers.pages.geometry import union
from tcmqa.readers.pages.line import Emphasis, Piece, Segment, Strip


def joined(first: Segment, separator: str, second: Segment) -> Segment:
    marks = ""
    if first.marks or second.marks:
        marks = first.marks.ljust(len(first.text) + len(separator), Emphasis.NONE)
        marks += second.marks.ljust(len(second.text), Emphasis.NONE)
    shift = len(first.text) + len(separator)
    moved = (Piece(p.start + shift, p.end + shift, p.page, p.box, p.characters) for p in second.pieces)
    return replace(
        first,
        x1=second.x1,
        text=first.text + separator + second.text,
        box=union([first.box, second.box]),
        marks=marks,
        doubt=first.doubt or second.doubt,
        ocr=first.ocr or second.ocr,
        joined_from=(*first.pieces, *moved),
    )


def joined_across(strip: Strip) -> Segment:
    """As one line, with two spaces for each gap."""
    line = before = strip[0]
    for segment in strip[1:]:
        is_apart = segment.x0 - before.x1 > 0.2 * (segment.y1 - segment.y0)
        line, before = joined(line, "  " if is_apart else "", segment), segment
    return line


def joined_down(first: Segment, second: Segment) -> Segment:
    """Text that wraps from one line into the next."""
    spaces = len(join_wrapped([first.text, second.text])) - len(first.text) - len(second.text)
    return joined(first, " " * spaces, second)


def strips(segments: list[Segment]) -> list[Strip]:
    """Those side by side, from the top."""
    rows: list[Strip] = []
    middle = reach = -1e9
    for segment in sorted(segments, key=lambda segment: segment.y0 + segment.y1):
        centre, height = (segment.y0 + segment.y1) / 2, segment.y1 - segment.y0
        if centre - middle < 0.45 * max(reach, height):
            rows[-1].append(segment)
        else:
            rows.append([segment])
            middle, reach = centre, height
    for row in rows:
        if len(row) > 1:
            row.sort(key=lambda segment: segment.x0)
    return rows
