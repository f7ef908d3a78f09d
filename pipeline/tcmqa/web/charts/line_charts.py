"""Charts with two axes: lines, named points, and panels of them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tcmqa.web.charts import labels
from tcmqa.web.charts.axes import Axis
from tcmqa.web.charts.canvas import LEADING, Canvas, Key, Point
from tcmqa.web.charts.row_charts import Rule
from tcmqa.web.charts.styles import GRID, MUTED, Style

_TICK_ROOM = 32


class Whisker(NamedTuple):
    x: float
    low: float
    high: float


@dataclass
class Line:
    name: str
    points: list[Point]
    style: Style
    whiskers: list[Whisker] = field(default_factory=list)
    is_joined: bool = True


@dataclass
class LineChart:
    lines: list[Line]
    x: Axis
    y: Axis
    keys: list[Key] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    upright: list[Rule] = field(default_factory=list)
    naming: str | None = None  # "ends" names each line at the right, and "points" beside its point

    def draw(self, canvas: Canvas) -> None:
        canvas.legend([*self.keys, *((rule.label, rule.style) for rule in (*self.across, *self.upright))])
        canvas.paragraph(self.y.title)
        lines = [line for line in self.lines if line.points]
        names = [canvas.wrap(line.name, 0.42 * canvas.width) for line in lines] if self.naming == "ends" else []
        margin = 18 + max((canvas.measure(text) for name in names for text in name), default=0)
        height = max(300 if canvas.is_narrow else 340, LEADING * sum(map(len, names)) + 10)
        if self.naming == "points":
            height = max(height, 16 * len(lines))
        box = labels.Box(_TICK_ROOM, canvas.bottom + 6, canvas.width - margin, canvas.bottom + 6 + height)
        self.plot(canvas, box)
        canvas.paragraph(self.x.title, (box.left + box.right) / 2, "middle")
        ends = [labels.Named(line.name, self._place(line.points[-1], box), line.style) for line in lines]
        if self.naming == "ends":
            labels.name_at_the_right(canvas, ends, names, box)
        elif self.naming == "points":
            labels.name_beside(canvas, ends, box)

    def plot(self, canvas: Canvas, box: labels.Box) -> None:
        self._draw_grid(canvas, box)
        for rule in self.across:
            canvas.line(self._across(rule.value, box), rule.style, 1.4)
        for rule in self.upright:
            canvas.line(self._upright(rule.value, box), rule.style, 1.4)
        for line in self.lines:
            points = [self._place(point, box) for point in line.points]
            for x, low, high in line.whiskers:
                canvas.line([self._place((x, low), box), self._place((x, high), box)], line.style, 2.5, 0.4)
            if line.is_joined and len(points) > 1:
                canvas.line(points, line.style, 2.4 if line.style.is_dashed else 1.4)
            for point in points:
                canvas.marker(*point, line.style, 3)
        canvas.bottom = box.bottom + 22

    def _draw_grid(self, canvas: Canvas, box: labels.Box) -> None:
        for tick, label in self.y.ticks.items():
            points = self._across(tick, box)
            canvas.line(points, Style(GRID))
            canvas.text(box.left - 6, points[0][1], label, "end", MUTED)
        for tick, label in self.x.ticks.items():
            points = self._upright(tick, box)
            canvas.line(points, Style(GRID))
            canvas.text(points[0][0], box.bottom + 11, label, "middle", MUTED)

    def _across(self, y: float, box: labels.Box) -> list[Point]:
        return [self._place((x, y), box) for x in (self.x.low, self.x.high)]

    def _upright(self, x: float, box: labels.Box) -> list[Point]:
        return [self._place((x, y), box) for y in (self.y.low, self.y.high)]

    def _place(self, point: Point, box: labels.Box) -> Point:
        return self.x.place(point[0], box.left, box.right), self.y.place(point[1], box.bottom, box.top)


@dataclass
class Panels:
    """Small charts on the same axes, by their titles."""

    charts: dict[str, LineChart]

    def draw(self, canvas: Canvas) -> None:
        listed = list(self.charts.items())
        across = min(len(listed), 2 if canvas.is_narrow else 3)
        pitch = canvas.width / across
        canvas.paragraph(listed[0][1].y.title)
        for first in range(0, len(listed), across):
            row = listed[first : first + across]
            titles = [canvas.wrap(title, pitch - _TICK_ROOM) for title, _ in row]
            top, bottoms = canvas.bottom + LEADING * max(map(len, titles)) + 12, []
            for at, ((_, chart), title) in enumerate(zip(row, titles, strict=True)):
                box = labels.Box(at * pitch + _TICK_ROOM, top, (at + 1) * pitch - 8, top + min(0.7 * pitch, 240))
                canvas.lines_of_text(box.left, top - 6 - LEADING * len(title) / 2, title)
                chart.plot(canvas, box)
                canvas.legend(chart.keys, box.left - 16, pitch - 24)
                bottoms.append(canvas.bottom)
            canvas.bottom = max(bottoms)
        canvas.paragraph(listed[0][1].x.title, canvas.width / 2, "middle")
