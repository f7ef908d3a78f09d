"""Put names on lines and points so that none covers another."""

from collections.abc import Iterator
from typing import NamedTuple

from tcmqa.web.charts.canvas import LEADING, Canvas, Key, Point
from tcmqa.web.charts.styles import Style

_FURTHEST = 6  # lines of text between a point and its name


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def holds(self, other: "Box") -> bool:
        is_between = self.left <= other.left and other.right <= self.right
        return is_between and self.top <= other.top and other.bottom <= self.bottom


class Named(NamedTuple):
    name: str
    point: Point
    style: Style


def name_at_the_right(canvas: Canvas, ends: list[Named], names: list[list[str]], plot: Box) -> None:
    ordered = sorted(zip(ends, names, strict=True), key=lambda pair: pair[0].point[1])
    heights = [LEADING * len(lines) for _, lines in ordered]
    tops, free_from = [], plot.top - LEADING / 2
    for (end, _), height in zip(ordered, heights, strict=True):
        tops.append(max(end.point[1] - height / 2, free_from))
        free_from = tops[-1] + height
    free_to = plot.bottom
    for at in reversed(range(len(tops))):  # those that were pushed past the bottom push back
        tops[at] = free_to = min(tops[at], free_to - heights[at])
    for (end, lines), top, height in zip(ordered, tops, heights, strict=True):
        middle = top + height / 2
        canvas.line([end.point, (plot.right + 12, middle)], Style(end.style.colour), 0.8, 0.6)
        canvas.lines_of_text(plot.right + 15, middle, lines)


def name_beside(canvas: Canvas, points: list[Named], plot: Box) -> None:
    """A name that finds no room becomes a number, which a list under the chart explains."""
    taken = [Box(x - 4, y - 4, x + 4, y + 4) for x, y in (named.point for named in points)]
    room = Box(plot.left, plot.top - LEADING, canvas.width, plot.bottom)
    listed: list[Key] = []
    for named in sorted(points, key=lambda named: named.point[1]):
        text, spot = named.name, _free_spot(canvas, named.name, named.point, taken, room)
        if not spot:
            text = str(len(listed) + 1)
            listed.append((f"{text} {named.name}", named.style))
            spot = _free_spot(canvas, text, named.point, taken, room) or next(_spots(named.point, LEADING))
        taken.append(spot)
        middle, near_edge = (spot.top + spot.bottom) / 2, min(max(named.point[0], spot.left), spot.right)
        canvas.line([named.point, (near_edge, middle)], Style(named.style.colour), 0.7, 0.6)
        canvas.text(spot.left + 1, middle, text)
    canvas.legend(listed)


def _free_spot(canvas: Canvas, text: str, point: Point, taken: list[Box], room: Box) -> Box | None:
    spots = _spots(point, canvas.measure(text) + 2)
    return next((spot for spot in spots if room.holds(spot) and not any(map(spot.overlaps, taken))), None)


def _spots(point: Point, width: float) -> Iterator[Box]:
    """The nearest first."""
    x, y = point
    for step in sorted(range(-_FURTHEST, _FURTHEST + 1), key=abs):
        gap, middle = 7 + 5 * abs(step), y + step * LEADING / 2
        for left in (x + gap, x - gap - width):
            yield Box(left, middle - LEADING / 2 + 1, left + width, middle + LEADING / 2 - 1)
