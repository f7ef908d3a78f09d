"""Charts with a named row for each model: dots with intervals, and bars."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tcmqa.web.charts.axes import Axis
from tcmqa.web.charts.canvas import LEADING, Canvas, Key
from tcmqa.web.charts.styles import BARS, GRID, INK, MUTED, WHITE, Style


class Dot(NamedTuple):
    value: float
    low: float | None
    high: float | None
    style: Style
    text: str = ""


class Rule(NamedTuple):
    """A line of reference."""

    label: str
    value: float
    style: Style


class _Frame:
    """Draws the names, the grid and the axis, and says where things go."""

    def __init__(self, canvas: Canvas, names: list[str], axis: Axis, least_height: float, margin: float) -> None:
        labels = [canvas.wrap(name, canvas.width * (0.42 if canvas.is_narrow else 0.34)) for name in names]
        self._axis, self.top = axis, canvas.bottom
        self._left = 12 + max((canvas.measure(line) for lines in labels for line in lines), default=0)
        self._right = canvas.width - margin
        self.middles = []
        for lines in labels:
            height = max(least_height, LEADING * len(lines) + 5)
            self.middles.append(canvas.bottom + height / 2)
            canvas.lines_of_text(self._left - 9, self.middles[-1], lines, "end")
            canvas.bottom += height
        self.end = canvas.bottom
        for tick, label in axis.ticks.items():
            canvas.line([(self.x(tick), self.top), (self.x(tick), self.end)], Style(GRID))
            canvas.text(self.x(tick), self.end + 10, label, "middle", MUTED)
        canvas.bottom += 20
        canvas.paragraph(axis.title, (self._left + self._right) / 2, "middle")

    def x(self, value: float) -> float:
        return self._axis.place(value, self._left, self._right)


@dataclass
class DotChart:
    names: list[str]
    dots: list[list[Dot | None]]  # for each name
    axis: Axis
    keys: list[Key]
    rules: list[Rule] = field(default_factory=list)

    def draw(self, canvas: Canvas) -> None:
        canvas.legend([*self.keys, *((rule.label, rule.style) for rule in self.rules)])
        most = max(map(len, self.dots), default=1)
        frame = _Frame(canvas, self.names, self.axis, 11 + 9 * most, margin=44)
        for rule in self.rules:
            canvas.line([(frame.x(rule.value), frame.top), (frame.x(rule.value), frame.end)], rule.style, 1.4)
        for middle, dots in zip(frame.middles, self.dots, strict=True):
            for at, dot in enumerate(dots):
                if not dot:
                    continue
                y = middle + 9 * (at - (most - 1) / 2)
                if dot.low is not None and dot.high is not None:
                    canvas.line([(frame.x(dot.low), y), (frame.x(dot.high), y)], dot.style, 2.5, 0.5)
                canvas.marker(frame.x(dot.value), y, dot.style)
                if dot.text:
                    canvas.text(canvas.width - 2, y, dot.text, "end")


@dataclass
class BarChart:
    names: list[str]
    series: dict[str, list[float | None]]  # a value for each name
    axis: Axis
    written: str = "{:.1f}"

    def draw(self, canvas: Canvas) -> None:
        canvas.legend(zip(self.series, map(Style, BARS), strict=False))
        frame = _Frame(canvas, self.names, self.axis, 8 + 11 * len(self.series), margin=40)
        for at, (values, colour) in enumerate(zip(self.series.values(), BARS, strict=False)):
            for middle, value in zip(frame.middles, values, strict=True):
                if value is not None:
                    y = middle + 11 * (at - (len(self.series) - 1) / 2)
                    canvas.rectangle(frame.x(0), y - 5, frame.x(value) - frame.x(0), 10, colour)
                    canvas.text(frame.x(value) + 3, y, self.written.format(value), colour=MUTED)


@dataclass
class StackedBarChart:
    names: list[str]
    series: dict[str, list[float]]  # in percent
    axis: Axis

    def draw(self, canvas: Canvas) -> None:
        canvas.legend(zip(self.series, map(Style, BARS), strict=False))
        frame = _Frame(canvas, self.names, self.axis, 21, margin=14)
        for middle, shares in zip(frame.middles, zip(*self.series.values(), strict=True), strict=True):
            start = 0.0
            for share, colour in zip(shares, BARS, strict=False):
                left, right = frame.x(start), frame.x(start + share)
                canvas.rectangle(left, middle - 8, right - left, 16, colour)
                if right - left > 18:
                    ink = WHITE if colour == BARS[0] else INK
                    canvas.text((left + right) / 2, middle, f"{share:.0f}", "middle", ink)
                start += share
