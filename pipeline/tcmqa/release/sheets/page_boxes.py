"""Spans as boxes on a page's picture. A stored box is that of a run of text; its characters are looked up here."""

from bisect import bisect_left

from tcmqa.core.text.normal_forms import fold, repair
from tcmqa.readers import pages
from tcmqa.readers.pages.geometry import is_centred_in, union
from tcmqa.readers.pages.line import Glyph
from tcmqa.readers.pictures import PageLayout
from tcmqa.release.sheets.sheet import Box
from tcmqa_schemas.spans import PrintedSpan

_MOST_OF_A_GLYPH = 0.6


class MarkablePage:
    def __init__(self, layout: PageLayout) -> None:
        self._layout = layout
        self._from_the_top = sorted((_middle(glyph.box), at) for at, glyph in enumerate(layout.glyphs))

    def boxes(self, spans: list[PrintedSpan]) -> tuple[list[Box], bool]:
        """Also whether they are exact."""
        boxes, is_exact = [], all(span.is_exact and span.box for span in spans)
        for span in spans:
            if not span.box:
                continue
            own = _own_glyphs(span, self._glyphs_in(span.box))
            is_exact &= bool(own) or not (span.before or span.after)
            outline = union(glyph.box for glyph in own) if own else span.box
            boxes.append(Box(span.role, *self._layout.in_picture(outline)))
        return list(dict.fromkeys(boxes)), is_exact

    def _glyphs_in(self, box: pages.Box) -> list[Glyph]:
        first, last = (bisect_left(self._from_the_top, (edge, 0)) for edge in (box[1], box[3]))
        level = (self._layout.glyphs[at] for at in sorted(at for _, at in self._from_the_top[first:last]))
        return [glyph for glyph in level if _is_in(glyph, box)]


def _middle(box: pages.Box) -> float:
    return (box[1] + box[3]) / 2


def _is_in(glyph: Glyph, box: pages.Box) -> bool:
    """A watermark's large letters may be centred there too."""
    if not is_centred_in(glyph.box, box):
        return False
    x0, y0, x1, y1 = glyph.box
    covered = (min(x1, box[2]) - max(x0, box[0])) * (min(y1, box[3]) - max(y0, box[1]))
    return covered > _MOST_OF_A_GLYPH * (x1 - x0) * (y1 - y0)


def _own_glyphs(span: PrintedSpan, glyphs: list[Glyph]) -> list[Glyph]:
    """By their count, where the box holds as many as were read; else by a text that it holds only once."""
    wanted = fold("".join(span.text.split()))
    held = fold("".join(repair(glyph.character) or " " for glyph in glyphs))
    start = held.find(wanted)
    # What is read may be spelt otherwise than it is printed, as 10⁹ is. Then only the count can tell.
    is_in_its_place = start < 0 or held.startswith(wanted, span.before)
    if is_in_its_place and len(glyphs) == span.before + len(wanted) + span.after:
        return glyphs[span.before : span.before + len(wanted)]
    return glyphs[start : start + len(wanted)] if start >= 0 and start == held.rfind(wanted) else []
