"""The numbers of one release, as they are computed."""

from collections.abc import Iterable
from dataclasses import asdict

from tcmqa.core.storage.outputs import Output
from tcmqa.evaluation.metrics.definitions import Resampling, definition, number
from tcmqa.evaluation.metrics.numbers import Number, Rows
from tcmqa_schemas.results import MetricDefinition, MetricPart, PublishedNumber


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

    def get(
        self, model: str | None, protocol: str | None, task: str, metric: str, slice_: str = "all"
    ) -> Number | None:
        return self._numbers.get((model, protocol, task, metric, slice_))

    def tables(self) -> Output:
        rows, parts = [], []
        for found in self._numbers.values():
            metric_id, place = found.metric_id, asdict(found.place)
            measured = {name: getattr(found, name) for name in ("value", "ci_low", "ci_high", "n")}
            rows.append(PublishedNumber(metric_id, metric=found.metric, signature=None, **place | measured))
            parts += [MetricPart(metric_id, part, other) for part, other in found.parts]
        names = sorted({found.metric for found in self._numbers.values()})
        described = [MetricDefinition(name, definition(name).description, definition(name).unit) for name in names]
        return Output({PublishedNumber: rows, MetricPart: parts, MetricDefinition: described})
