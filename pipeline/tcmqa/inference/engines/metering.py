"""Meter an engine by its requests and replies. A server's is metered by its client, which also sees each retry."""

from collections.abc import Sequence

from tcmqa.inference.engines.interface import Engine, Failure, Outcomes, Reply, Request
from tcmqa.inference.spending.meter import Meter
from tcmqa.inference.spending.tally import Counts, Demand, credible

_MOST_UNDER_A_BUDGET = 1024  # at once; enough for a local engine to fill its own batches


def demand_of(request: Request, limit: int | None = None) -> Demand:
    text = "".join(message["content"] for message in request.messages) + (request.decoding.schema or "")
    return Demand(len(text.encode(errors="replace")), limit or request.decoding.max_new_tokens)


def counts_of(outcome: Reply | Failure) -> Counts | None:
    """None if the model was not run."""
    if isinstance(outcome, Failure):
        return None
    counts = credible(outcome.input_tokens, outcome.output_tokens, has_text=bool(outcome.text or outcome.reasoning))
    return counts if outcome.is_generated or counts != Counts() else None


class MeteredEngine:
    """Hands on no more requests at once than the budget has room for."""

    def __init__(self, engine: Engine, meter: Meter, billed_batch: int | None = None) -> None:
        """With `billed_batch`, the engine may be paying someone, so a batch counts from when it is handed on."""
        self._engine, self._meter, self._billed_batch = engine, meter, billed_batch

    def generate(self, requests: Sequence[Request]) -> Outcomes:
        start = 0
        while start < len(requests):
            batch = self._next_batch(requests, start)
            outcomes = self._billed(batch) if self._billed_batch else self._local(batch)
            yield from ((start + position, outcome) for position, outcome in outcomes)
            start += len(batch)

    def _next_batch(self, requests: Sequence[Request], start: int) -> Sequence[Request]:
        if not self._meter.has_budget:
            return requests[start : start + (self._billed_batch or len(requests))]
        batch = requests[start : start + (self._billed_batch or _MOST_UNDER_A_BUDGET)]
        if not (room := self._meter.room_for(map(demand_of, batch))):
            raise self._meter.refusal()
        return batch[:room]

    def _billed(self, batch: Sequence[Request]) -> Outcomes:
        numbers = [self._meter.start(demand_of(request)) for request in batch]
        outcomes = list(self._engine.generate(batch))
        for position, outcome in outcomes:
            self._meter.end(numbers[position], counts_of(outcome))
        yield from outcomes

    def _local(self, batch: Sequence[Request]) -> Outcomes:
        for position, outcome in self._engine.generate(batch):
            self._meter.end(self._meter.start(demand_of(batch[position])), counts_of(outcome))
            yield position, outcome
