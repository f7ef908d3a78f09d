"""Percentages around a circle."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tcmqa.web.charts.canvas import LEADING, Canvas, Point
from tcmqa.web.charts.styles import GRID, MUTED, Style


class Ring(NamedTuple):
    name: str
    values: list[float | None]  # one per spoke
    style: Style


@dataclass
class Radar:
    spokes: list[str]
    rings: list[Ring]

    def draw(self, canvas: Canvas) -> None:
        canvas.legend((ring.name, ring.style) for ring in self.rings)
        radius = 92 if canvas.is_narrow else 190
        centre = canvas.width / 2, canvas.bottom + radius + 3 * LEADING

        def place(spoke: int, value: float) -> Point:
            angle, reach = 2 * math.pi * spoke / len(self.spokes), radius * value / 100
            return centre[0] + reach * math.sin(angle), centre[1] - reach * math.cos(angle)

        around = [*range(len(self.spokes)), 0]
        for level in (25, 50, 75, 100):
            canvas.line([place(spoke, level) for spoke in around], Style(GRID))
        for spoke, name in enumerate(self.spokes):
            canvas.line([centre, place(spoke, 100)], Style(GRID))
            self._name(canvas, name, place(spoke, 105), centre)
        for ring in self.rings:
            points = [place(spoke, value) for spoke in around if (value := ring.values[spoke]) is not None]
            if points:
                canvas.line(points, ring.style, 2.4 if ring.style.is_dashed else 1.3)
            for point in points:
                canvas.marker(*point, ring.style, 2.6)
        for level in (50, 100):
            canvas.text(centre[0] + 4, place(0, level)[1] + 8, f"{level}%", colour=MUTED)
        canvas.bottom = centre[1] + radius + 3 * LEADING

    def _name(self, canvas: Canvas, name: str, point: Point, centre: Point) -> None:
        x, y = point
        if abs(x - centre[0]) < 5:
            lines = canvas.wrap(name, 90 if canvas.is_narrow else 200)
            away = math.copysign(LEADING * len(lines) / 2 + 2, y - centre[1])
            canvas.lines_of_text(x, y + away, lines, "middle")
        elif x > centre[0]:
            canvas.lines_of_text(x, y, canvas.wrap(name, canvas.width - x), "start")
        else:
            canvas.lines_of_text(x, y, canvas.wrap(name, x), "end")
