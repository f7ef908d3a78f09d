"""OCR for a PDF: of a whole page, or of text that was pasted on one as a picture."""

from dataclasses import replace
from typing import Any

import pymupdf
from PIL import Image

from tcmqa.readers.pages.geometry import grown
from tcmqa.readers.pages.ink import ink_of, without_rules
from tcmqa.readers.pages.line import Box, Segment
from tcmqa.readers.pages.ocr import LONG_SIDE_PIXELS, recognise
from tcmqa.readers.pages.paint import moved
from tcmqa.readers.pages.read_page import ReadPage
from tcmqa.readers.pages.rendering import render
from tcmqa.readers.pages.text_layer import TextLayer

_BORDER = 8  # points of blank paper, without which the detector misses text at a picture's edge
_MOST_UNREAD_INK = 0.1
_FEWEST_CHARACTERS = 4


def scanned_page(page: Any) -> ReadPage:
    zoom = LONG_SIDE_PIXELS / max(page.rect.width, page.rect.height)
    return recognise(Image.fromarray(render(page, pymupdf.Identity, tuple(page.rect), zoom)), zoom)


def pasted_text(page: Any, layer: TextLayer, box: Box) -> list[Segment]:
    """Empty unless text is all that the picture shows."""
    zoom = LONG_SIDE_PIXELS / max(layer.width, layer.height)
    pixels = render(page, layer.upright, box, zoom, with_text=False)
    border = round(_BORDER * zoom)
    picture = Image.new("RGB", (pixels.shape[1] + 2 * border, pixels.shape[0] + 2 * border), "white")
    picture.paste(Image.fromarray(pixels), (border, border))
    read = recognise(picture, zoom, is_upright=True)
    ink = without_rules(ink_of(pixels, zoom), zoom)
    inked = ink.sum()
    for segment in read.segments:
        x0, y0, x1, y1 = (max(round(value * zoom) - border, 0) for value in grown(segment.box, 1))
        ink[y0:y1, x0:x1] = False
    if ink.sum() > _MOST_UNREAD_INK * inked or sum(len(s.text) for s in read.segments) < _FEWEST_CHARACTERS:
        return []
    shift = pymupdf.Matrix(1, 0, 0, 1, box[0] - border / zoom, box[1] - border / zoom)
    return [_on_page(segment, shift, layer) for segment in read.segments]


def _on_page(segment: Segment, shift: Any, layer: TextLayer) -> Segment:
    x0, y0, x1, y1 = moved(segment.box, shift)
    to_page = shift * ~layer.upright
    characters = tuple(moved(box, to_page) for box in segment.characters)
    return replace(segment, x0=x0, y0=y0, x1=x1, y1=y1, box=moved(segment.box, to_page), characters=characters)
