"""The numbers of one release, as they are computed."""

from collections.abc import Iterable
from dataclasses import fields

import pyarrow as pa

from tcmqa.metrics.definitions import Resampling, definition, number
from tcmqa.metrics.numbers import Number, Place, Rows
from tcmqa.storage.parquet import text_schema

_PLACE = [column.name for column in fields(Place)]
_NUMBERS = text_schema(
    " ".join(["metric_id", "metric", *_PLACE]),
    value=pa.float64(),
    ci_low=pa.float64(),
    ci_high=pa.float64(),
    n=pa.int64(),
)
_PARTS = text_schema("metric_id part_id", other_value=pa.float64())


class Ledger:
    def __init__(self, resampling: Resampling) -> None:
        self._resampling = resampling
        self._numbers: dict[tuple[str | None, ...], Number] = {}

    def add(self, metric: str, rows: Rows) -> Number | None:
        if found := number(metric, rows, self._resampling):
            place = rows.place
            name = (place.model, place.protocol, place.task, metric, place.slice)
            assert name not in self._numbers, name
            self._numbers[name] = found
        return found

    def add_all(self, selected: Iterable[tuple[str, Rows]]) -> list[Number]:
        return [found for metric, rows in selected if (found := self.add(metric, rows))]

    def get(self, model: str, protocol: str, task: str, metric: str, slice_: str = "all") -> Number | None:
        return self._numbers.get((model, protocol, task, metric, slice_))

    def tables(self) -> dict[str, pa.Table]:
        rows, parts = [], []
        for found in self._numbers.values():
            metric_id = found.metric_id
            measured = {"value": found.value, "ci_low": found.ci_low, "ci_high": found.ci_high, "n": found.n}
            rows.append(
                {
                    "metric_id": metric_id,
                    "metric": found.metric,
                    **{n: getattr(found.place, n) for n in _PLACE},
                    **measured,
                }
            )
            parts += [{"metric_id": metric_id, "part_id": part, "other_value": other} for part, other in found.parts]
        names = sorted({found.metric for found in self._numbers.values()})
        described = [
            {"metric": name, "description": definition(name).description, "unit": definition(name).unit}
            for name in names
        ]
        return {
            "numbers": pa.Table.from_pylist(rows, _NUMBERS),
            "metric_parts": pa.Table.from_pylist(parts, _PARTS),
            "metric_definitions": pa.Table.from_pylist(described, text_schema("metric description unit")),
        }
