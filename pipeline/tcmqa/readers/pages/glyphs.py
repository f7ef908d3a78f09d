"""The characters that a PDF page shows, each in its own box. This doubles the cost of reading, so it is asked for."""

from typing import Any

from tcmqa.readers.pages.character_maps import respell
from tcmqa.readers.pages.line import Glyph
from tcmqa.readers.pages.overprint import resolve_overprint
from tcmqa.readers.pages.paint import PagePaint, moved
from tcmqa.readers.pages.visibility import Visibility

_ASCENT, _DESCENT = 0.9, 0.23  # of the font size; the boxes that a font declares may reach into the next line


def page_glyphs(page: Any) -> list[Glyph]:
    """From the left of the upright page. What the reader drops is dropped: hidden text, overprint and watermarks."""
    paint = PagePaint(page, finds_all_bold=False)
    Visibility().blank_hidden(paint)
    resolve_overprint(paint)
    runs = [run for run in paint.runs if not run.is_slanted]
    for run in runs:
        paint.split(run)
    respell(runs)
    back = ~paint.matrix
    glyphs = []
    for span in sorted((span for run in runs for span in run.spans), key=lambda span: span.box[0]):
        box = span.box[0], span.baseline - _ASCENT * span.size, span.box[2], span.baseline + _DESCENT * span.size
        printed = moved(box, back) if paint.degrees else box
        glyphs += [Glyph(character, printed) for character in span.text if not character.isspace()]
    return glyphs
