"""A published number, and the rows behind it.

A number can only be made from `Rows`, and `Rows` always carry the `Place` by which the release's `metric_rows`
view selects the same rows. So a metric cannot exist without its lineage.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tcmqa.storage.files import digest

# Each is a branch of the view in schemas/tcmqa_schemas/lineage.sql.
Basis = Literal[
    "scores", "pairs", "items", "membership", "coverage", "responses", "funnel", "checks", "family", "parts"
]


@dataclass(frozen=True, slots=True)
class Place:
    basis: Basis
    task: str
    item_slice: str = "all"  # the items that it is over
    slice: str = "all"  # what it is published under; differs where it singles out a part of them, or another model
    model: str | None = None
    protocol: str | None = None
    measure: str | None = None  # the column that gives each row's value
    other_measure: str | None = None
    other_model: str | None = None
    other_protocol: str | None = None


@dataclass(frozen=True, slots=True)
class Rows:
    place: Place
    values: np.ndarray
    others: np.ndarray = field(default_factory=lambda: np.empty(0))  # a second value per row
    parts: tuple[str, ...] = ()  # where the rows are other numbers, their ids

    def under(self, slice_: str) -> "Rows":
        return replace(self, place=replace(self.place, slice=slice_))


@dataclass(frozen=True, slots=True)
class Number:
    metric: str
    place: Place
    value: float
    ci_low: float | None
    ci_high: float | None
    n: int
    parts: tuple[tuple[str, float], ...] = ()

    @property
    def metric_id(self) -> str:
        """The same in every release, so that releases can be compared."""
        place = self.place
        return "m" + digest(place.model, place.protocol, place.task, self.metric, place.slice)[:13]
