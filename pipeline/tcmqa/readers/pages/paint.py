"""What a PDF page paints, in the order in which it does: text, filled shapes, rules and pictures.

All coordinates here are upright: a page whose text runs sideways is turned first.
"""

import itertools
import zlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import pymupdf

from tcmqa.core import limits
from tcmqa.readers.pages.geometry import grown, union
from tcmqa.readers.pages.line import Box, Emphasis

WHITE = 0xFFFFFF
_FLAGS = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_COLLECT_VECTORS
_TEXT_BLOCK, _PICTURE_BLOCK, _VECTOR_BLOCK = 0, 1, 3
_BOLD_PAINT = pymupdf.mupdf.FZ_STEXT_BOLD | pymupdf.mupdf.FZ_STEXT_STROKED
_CLIPPING_PAINT = pymupdf.mupdf.FZ_STEXT_CLIPPED
_DEGREES = {(1, 0): 0, (0, -1): 90, (-1, 0): 180, (0, 1): 270}  # that make text of this direction upright
_THICKEST_RULE = 3.2  # points; twice that for a stroke, whose box includes room for its corners


@dataclass(slots=True)
class Span:
    """Characters of one style, or a single one."""

    text: str
    box: Box
    baseline: float
    size: float
    font: str
    colour: int
    alpha: int
    is_bold: bool
    order: int  # how many characters were painted before its line
    mark: Emphasis | None = None
    doubt: str | None = None

    @property
    def body(self) -> Box:
        """Where its ink is. A font may declare boxes that reach into the next line."""
        return self.box[0], self.baseline - 0.8 * self.size, self.box[2], self.baseline + 0.1 * self.size

    @property
    def is_faint(self) -> bool:
        return self.alpha < 160 or (self.colour > 0x900000 and min(self.colour.to_bytes(3)) > 0x90)


@dataclass(slots=True)
class Run:
    """Spans that follow one another in a line."""

    spans: list[Span]
    box: Box
    is_slanted: bool
    index: int  # among the page's lines, as PyMuPDF has them

    @classmethod
    def of(cls, spans: list[Span], like: "Run") -> "Run":
        return cls(spans, union([span.box for span in spans]), like.is_slanted, like.index)

    @property
    def text(self) -> str:
        spans = self.spans
        return spans[0].text if len(spans) == 1 else "".join([span.text for span in spans])

    @property
    def inked_box(self) -> Box:
        """Without the blank spans at its ends."""
        spans = self.spans
        if spans[0].text.strip() and spans[-1].text.strip():
            return self.box
        return union([span.box for span in spans if span.text.strip()] or [self.box])


@dataclass(frozen=True, slots=True)
class Shape:
    box: Box
    colour: int
    alpha: int
    order: int  # how many characters were painted before it


@dataclass(frozen=True, slots=True)
class Picture:
    box: Box
    identity: tuple[int, ...]  # its width, height and checksum; empty for a drawing
    order: int = 0


@dataclass
class Shapes:
    fills: list[Shape] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)  # level or upright lines
    curves: list[Box] = field(default_factory=list)  # all that is no rectangle


class PagePaint:
    def __init__(self, page: Any, finds_all_bold: bool) -> None:
        """The page must be without rotation. Bold that is not in a font's name takes as long again to find."""
        self.page = page
        self._flags = _FLAGS | pymupdf.TEXT_COLLECT_STYLES if finds_all_bold else _FLAGS
        self._load(0)
        if degrees := _upright_turn(self._blocks):
            self._load(degrees)
        self._heavy_fonts = _heavy_type3_fonts(page) if finds_all_bold else set()
        self.runs: list[Run] = []
        self.shapes = Shapes()
        self._split: set[int] = set()
        painted, indexes = 0, itertools.count()
        for block in self._blocks:
            if block["type"] == _VECTOR_BLOCK:
                _add_shape(self.shapes, block, painted)
            for line in block.get("lines", ()):
                spans = [self._span(span, span["text"], span, painted) for span in line["spans"]]
                is_slanted = abs(line["dir"][0] - 1) + abs(line["dir"][1]) > 0.1
                run = Run(spans, line["bbox"], is_slanted, next(indexes))
                if characters := _count(run.text):
                    self.runs.append(run)
                    painted += characters

    def _load(self, degrees: int) -> None:
        turn = pymupdf.Matrix(degrees)
        turned = self.page.rect * turn
        self.degrees, self.width, self.height = degrees, turned.width, turned.height
        self.matrix = turn * pymupdf.Matrix(1, 0, 0, 1, -turned.x0, -turned.y0)
        self._text_page = self._read(self._flags | pymupdf.TEXT_PRESERVE_IMAGES)
        self.pictures = _pictures(self._text_page)
        if self.pictures:  # PyMuPDF would encode each of them for the text's dictionary
            self._text_page = self._read(self._flags)
        self._blocks = self._text_page.extractDICT()["blocks"]

    def _read(self, flags: int) -> Any:
        return self.page.get_textpage((0, 0, self.width, self.height), flags, self.matrix)

    @property
    def has_huge_picture(self) -> bool:
        """One that it is not safe to render."""
        return any(picture.identity[0] * picture.identity[1] > limits.PICTURE_PIXELS for picture in self.pictures)

    def annotations(self, *kinds: int) -> list[Box]:
        """Where those of these kinds are, or those of any."""
        if not self.page.first_annot:
            return []
        return [moved(annotation.rect, self.matrix) for annotation in self.page.annots(kinds or None)]

    @cached_property
    def _lines_by_character(self) -> list[dict[str, Any]]:
        return [line for block in self._text_page.extractRAWDICT()["blocks"] for line in block.get("lines", ())]

    def is_split(self, run: Run) -> bool:
        return run.index in self._split

    def split(self, run: Run) -> None:
        """Give each character a span of its own. This is slow, so it is for lines that something else touches."""
        if self.is_split(run):
            return
        self._split.add(run.index)
        order = run.spans[0].order
        spans = self._lines_by_character[run.index]["spans"]
        run.spans = [
            self._span(span, character["c"], character, order) for span in spans for character in span["chars"]
        ]

    def _span(self, style: dict[str, Any], text: str, place: dict[str, Any], order: int) -> Span:
        paint, font = style["char_flags"], style["font"]
        is_bold = bool(style["flags"] & pymupdf.TEXT_FONT_BOLD or paint & _BOLD_PAINT) or font in self._heavy_fonts
        # Text that clips a gradient has no paint of its own, and yet shows.
        alpha = 255 if paint & _CLIPPING_PAINT else style["alpha"]
        colour = style["color"] & WHITE
        return Span(text, place["bbox"], place["origin"][1], style["size"], font, colour, alpha, is_bold, order)


def moved(box: Box, matrix: Any) -> Box:
    x0, y0, x1, y1 = pymupdf.Rect(box) * matrix
    return x0, y0, x1, y1


@lru_cache(maxsize=1000)
def contrast(one: int, other: int) -> int:
    """Between two colours, from 0 to 255."""
    return max(abs(a - b) for a, b in zip(one.to_bytes(3), other.to_bytes(3), strict=True))


def _count(text: str) -> int:
    return len("".join(text.split()))


def _upright_turn(blocks: list[dict[str, Any]]) -> int:
    lines = [line for block in blocks for line in block.get("lines", ())]
    if all(line["dir"][0] > 0.9 for line in lines):
        return 0
    votes: Counter[int] = Counter({0: 0})
    for line in lines:
        degrees = _DEGREES.get((round(line["dir"][0]), round(line["dir"][1])))
        if degrees is not None:
            votes[degrees] += sum(len(span["text"]) for span in line["spans"])
    return votes.most_common(1)[0][0]


def _heavy_type3_fonts(page: Any) -> set[str]:
    """Browsers embed Chinese fonts as Type 3, which MuPDF names by their number and never takes for bold."""
    heavy = set()
    for xref, _, kind, *_ in page.get_fonts():
        if kind == "Type3" and xref and "Bold" in page.parent.xref_get_key(xref, "FontDescriptor/FontName")[1]:
            heavy.add(f"Type3 ({xref} 0 R)")
    return heavy


def _add_shape(shapes: Shapes, block: dict[str, Any], order: int) -> None:
    x0, y0, x1, y1 = box = block["bbox"]
    colour, is_stroked = block["color"] & WHITE, block["stroked"]
    shows = colour != WHITE and block["alpha"] > 0
    if min(x1 - x0, y1 - y0) <= _THICKEST_RULE * (2 if is_stroked else 1):
        if shows:
            shapes.rules.append(box)
        return
    if not is_stroked:
        shapes.fills.append(Shape(box, colour, block["alpha"], order))
    if shows and not block["isrect"]:
        shapes.curves.append(box)
    elif shows and is_stroked:
        x0, y0, x1, y1 = grown(box, -0.5)
        shapes.rules += [(x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)]


def _pictures(text_page: Any) -> list[Picture]:
    """PyMuPDF's `extractIMGINFO` fails on a page that has shapes too."""
    orders, painted = {}, 0
    blocks = text_page.extractBLOCKS()
    if not any(block[-1] == _PICTURE_BLOCK for block in blocks):
        return []
    for *_, text, number, kind in blocks:
        if kind == _PICTURE_BLOCK:
            orders[number] = painted
        elif kind == _TEXT_BLOCK:
            painted += _count(text)
    pictures = []
    for number, block in enumerate(text_page.this):
        if number in orders and block.m_internal.type == _PICTURE_BLOCK:
            image, box = block.i_image(), block.m_internal.bbox
            identity = image.w(), image.h(), _checksum(image)
            pictures.append(Picture((box.x0, box.y0, box.x1, box.y1), identity, orders[number]))
    return pictures


def _checksum(image: Any) -> int:
    """Of a picture as it is stored, which needs no decoding."""
    mupdf = pymupdf.mupdf
    if stored := mupdf.ll_fz_compressed_image_buffer(image.m_internal):
        return zlib.crc32(mupdf.FzBuffer(mupdf.ll_fz_keep_buffer(stored.buffer)).fz_buffer_storage_memoryview())
    return int(mupdf.fz_image_size(image))
