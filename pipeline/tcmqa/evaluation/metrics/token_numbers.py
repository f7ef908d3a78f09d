"""Each model's tokens and cost: what its published replies took, and what it has spent over all runs."""

from collections.abc import Iterator

import duckdb

from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Place, Wanted

# The task and the protocol of a total. One request may serve several of each, so no total is a sum over them.
WHOLE = "all"
_OF_REPLIES = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cost": "cost",
    "uncounted_replies": "uncounted",
}
_OVER_ALL_RUNS = {
    "spent_input_tokens": "input_tokens",
    "spent_output_tokens": "output_tokens",
    "spent": "cost",
    "spent_requests": "requests",
    "uncounted_requests": "uncounted",
}
# A model with no count and no price, such as most recorded ones, has no such numbers.
_COUNTED_OR_PRICED = "max(input_tokens) > 0 OR max(output_tokens) > 0 OR model IN (SELECT model FROM prices)"
_SPENDERS = f"SELECT model FROM spending GROUP BY model HAVING {_COUNTED_OR_PRICED} ORDER BY model"
_ANSWERERS = f"""
    SELECT model, list(DISTINCT protocol ORDER BY protocol) FROM predictions GROUP BY model
    HAVING {_COUNTED_OR_PRICED} OR model IN ({_SPENDERS}) ORDER BY model
"""


def token_numbers(db: duckdb.DuckDBPyConnection, evidence: Evidence, ledger: Ledger) -> None:
    for model, protocols in db.execute(_ANSWERERS).fetchall():  # one at a time, which bounds the memory
        ledger.add_all(evidence.select(list(_of_replies(model, protocols))))
    spenders = db.execute(_SPENDERS).fetchall()
    ledger.add_all(evidence.select([wanted for (model,) in spenders for wanted in _over_all_runs(model)]))


def _of_replies(model: str, protocols: list[str]) -> Iterator[Wanted]:
    slices = ["all", *(f"protocol={name}" for name in protocols if len(protocols) > 1)]
    for name in slices:
        for metric, measure in _OF_REPLIES.items():
            yield metric, Place("tokens", WHOLE, "all", name, model, WHOLE, measure)


def _over_all_runs(model: str) -> Iterator[Wanted]:
    for metric, measure in _OVER_ALL_RUNS.items():
        yield metric, Place("spending", WHOLE, "all", "all", model, WHOLE, measure)
