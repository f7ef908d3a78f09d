"""An axis: its range and its ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]
    is_logarithmic: bool = False

    def place(self, value: float, start: float, end: float) -> float:
        """Between two edges of the picture."""
        low, here, high = (math.log(x) if self.is_logarithmic else x for x in (self.low, value, self.high))
        return start + (end - start) * (here - low) / (high - low)


def percent_axis(title: str) -> Axis:
    return Axis(title, 0, 100, {tick: str(tick) for tick in range(0, 101, 25)})


def linear_axis(title: str, values: Iterable[float], least_step: float = 0) -> Axis:
    """Holds all the values, and ends on round numbers."""
    listed = list(values) or [0]
    low, high = min(listed), max(listed)
    rough = max((high - low) / 5, least_step) or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    ticks = {at * step: f"{at * step:,.10g}" for at in range(first, last + 1)}
    return Axis(title, first * step, last * step, ticks)


def logarithmic_axis(title: str, values: list[float]) -> Axis:
    low, high = min(values) / 1.3, max(values) * 1.3
    factors = (1, 2, 5) if high / low < 400 else (1,)
    ticks = [tick for power in range(-5, 5) for factor in factors if low <= (tick := factor * 10.0**power) <= high]
    return Axis(title, low, high, {tick: f"{tick:g}" for tick in ticks or values[:1]}, is_logarithmic=True)


def level_axis(title: str, labels: dict[float, str]) -> Axis:
    return Axis(title, min(labels) - 0.25, max(labels) + 0.25, labels)
