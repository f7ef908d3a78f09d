"""A published number, and the rows behind it.

A number can only be made from `Rows`, and `Rows` always carry the `Place` by which the release's `metric_rows`
view selects the same rows. So a metric cannot exist without its lineage.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tcmqa.core.storage.files import digest
from tcmqa.evaluation.intervals import Z


@dataclass(frozen=True, slots=True)
class Place:
    basis: str  # the file in tcmqa_schemas/evidence/ that selects its rows
    task: str
    item_slice: str = "all"  # the items that it is over
    slice: str = "all"  # what it is published under; differs where it singles out a part of them, or another model
    model: str | None = None
    protocol: str | None = None
    measure: str | None = None  # the column that gives each row's value
    other_measure: str | None = None
    other_model: str | None = None
    other_protocol: str | None = None


Wanted = tuple[str, Place]  # a metric to publish, and where


@dataclass(frozen=True, slots=True)
class Rows:
    place: Place
    values: np.ndarray
    others: np.ndarray  # a second value per row, or NaN
    parts: tuple[str, ...] = ()  # where the rows are other numbers, their ids
    groups: np.ndarray | None = None  # a number for each row's cluster or stratum, which its `detail` names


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


def standard_error(number: Number) -> float:
    return ((number.ci_high or 0) - (number.ci_low or 0)) / (2 * Z)


def parts(like: Place, numbers: Sequence[Number], others: Sequence[float]) -> Rows:
    """Rows that are other numbers, each with a weight, a sign or a standard error."""
    place = replace(like, basis="parts", measure=None, other_measure=None)
    values = np.array([part.value for part in numbers])
    return Rows(place, values, np.array(others, float), tuple(part.metric_id for part in numbers))
