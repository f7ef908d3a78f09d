"""A picture that grows downward, and the few shapes that charts are made of."""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import Protocol, cast

from tcmqa.core.language import in_language
from tcmqa.web.charts.styles import INK, MUTED, RED, WHITE, Style
from tcmqa.web.charts.text_layout import width_of, wrapped

WIDE, NARROW = 760, 350  # in pixels, as which they are shown
SIZE, LEADING = 12, 14
Point = tuple[float, float]
Key = tuple[str, Style]  # an entry of a legend

_FONTS = "Helvetica, Arial, 'Liberation Sans', 'PingFang SC', 'Noto Sans CJK SC', 'Microsoft YaHei', sans-serif"
_DASH, _DASH_PERIOD = 5, 9
_OUTLINES: dict[str, list[Point]] = {
    "square": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "diamond": [(0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)],
    "up": [(0, -1.2), (1.15, 0.9), (-1.15, 0.9)],
    "down": [(0, 1.2), (1.15, -0.9), (-1.15, -0.9)],
}


class Canvas:
    def __init__(self, width: int, language: str) -> None:
        self.width, self.language = width, language
        self.bottom = 6.0  # of what has been laid out
        self._shapes: list[str] = []

    @property
    def is_narrow(self) -> bool:
        return self.width < WIDE

    @property
    def height(self) -> int:
        return math.ceil(self.bottom + 2)

    def measure(self, text: str) -> float:
        return width_of(in_language(text, self.language), SIZE)

    def wrap(self, text: str, width: float) -> list[str]:
        return wrapped(in_language(text, self.language), width, SIZE)

    def text(self, x: float, y: float, text: str, anchor: str = "start", colour: str = INK) -> None:
        """`y` is its middle."""
        printable = "".join(filter(str.isprintable, in_language(text, self.language)))
        place = f'x="{x:.1f}" y="{y + 0.35 * SIZE:.1f}" text-anchor="{anchor}"'
        self._shapes.append(f'<text {place} font-size="{SIZE}" fill="{colour}">{escape(printable)}</text>')

    def lines_of_text(self, x: float, y: float, lines: list[str], anchor: str = "start", colour: str = INK) -> None:
        for at, line in enumerate(lines):
            self.text(x, y + (at - (len(lines) - 1) / 2) * LEADING, line, anchor, colour)

    def paragraph(self, text: str, x: float = 2, anchor: str = "start", colour: str = MUTED) -> None:
        """Below all else."""
        room = 2 * min(x, self.width - x) if anchor == "middle" else self.width - x
        for line in self.wrap(text, room):
            self.text(x, self.bottom + LEADING / 2, line, anchor, colour)
            self.bottom += LEADING
        self.bottom += 4

    def line(self, points: Sequence[Point], style: Style, width: float = 1, opacity: float = 1) -> None:
        strokes = _dashes(points) if style.is_dashed else [points]
        path = "".join(map(_path, strokes))
        paint = f'stroke="{style.colour}" stroke-width="{width}" stroke-opacity="{opacity}"'
        self._shapes.append(f'<path d="{path}" fill="none" {paint}/>')

    def rectangle(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        size = f'width="{width:.1f}" height="{height:.1f}"'
        self._shapes.append(f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>')

    def marker(self, x: float, y: float, style: Style, radius: float = 3.6) -> None:
        paint = f'fill="{WHITE if style.is_hollow else style.colour}" stroke="{style.colour}"'
        if style.shape in _OUTLINES:
            corners = [(x + radius * across, y + radius * down) for across, down in _OUTLINES[style.shape]]
            self._shapes.append(f'<path d="{_path(corners)}Z" {paint}/>')
        elif style.shape:
            self._shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" {paint}/>')

    def legend(self, keys: Iterable[Key], left: float = 2, width: float | None = None) -> None:
        """Below all else, in as many rows as it takes."""
        width = width or self.width - left
        x, height = left, 0.0
        for label, style in keys:
            lines = self.wrap(label, width - 24)
            taken = 22 + max(map(self.measure, lines))
            if x > left and x + taken > left + width:
                x, self.bottom, height = left, self.bottom + height, 0
            y = self.bottom + LEADING / 2 + 2
            if style.is_dashed:
                self.line([(x, y), (x + 16, y)], style, 1.6)
            elif style.shape:
                self.marker(x + 9, y, style)
            else:
                self.rectangle(x + 3, y - 6, 12, 12, style.colour)
            self.lines_of_text(x + 20, y + (len(lines) - 1) * LEADING / 2, lines)
            x, height = x + taken + 10, max(height, len(lines) * LEADING + 4)
        self.bottom += height + 4

    def svg(self) -> str:
        size = f'width="{self.width}" height="{self.height}"'
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width} {self.height}"'
        about = f'lang="{self.language}" font-family="{_FONTS}"'
        return "\n".join([f"{opening} {about}>", f'<rect {size} fill="{WHITE}"/>', *self._shapes, "</svg>"])


class Chart(Protocol):
    def draw(self, canvas: Canvas) -> None: ...


def drawn(chart: Chart, width: int, language: str, stamp: str | None = None) -> Canvas:
    """`stamp` marks a figure that could be mistaken once copied."""
    canvas = Canvas(width, language)
    if stamp:
        canvas.paragraph(stamp, colour=RED)
    chart.draw(canvas)
    return canvas


def as_png(svg: str) -> bytes:
    """PyMuPDF has a Chinese font of its own, but does not hand a font down from the root."""
    import pymupdf

    with pymupdf.open(stream=svg.replace("<text ", '<text font-family="sans-serif" ').encode(), filetype="svg") as page:
        return cast("bytes", page[0].get_pixmap(matrix=pymupdf.Matrix(2, 2)).tobytes("png"))


def _path(points: Sequence[Point]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def _dashes(points: Sequence[Point]) -> Iterator[list[Point]]:
    """As strokes of their own, since PyMuPDF ignores stroke-dasharray."""
    for (x0, y0), (x1, y1) in pairwise(points):
        length = math.hypot(x1 - x0, y1 - y0)
        for start in range(0, math.ceil(length), _DASH_PERIOD):
            shares = (start / length, min(start + _DASH, length) / length)
            yield [(x0 + share * (x1 - x0), y0 + share * (y1 - y0)) for share in shares]
