"""Which numbers are published. The same code serves a run and `verify`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import duckdb

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.storage.outputs import Output
from tcmqa.evaluation.metrics.comparisons import (
    MAJORITY,
    Entrant,
    Task,
    against_practitioners,
    rank_over_tasks,
    rank_within,
)
from tcmqa.evaluation.metrics.definitions import Resampling
from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Place, Rows, Wanted, parts
from tcmqa.evaluation.metrics.protocol_moves import compare_protocols
from tcmqa.evaluation.metrics.token_numbers import token_numbers
from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.study.domains import RATINGS
from tcmqa_schemas import load_sql

# Raised when numbers are added. A release records it, and is verified by the plan that it was made under.
PLAN_VERSION = 2
# These get every measure; narrower slices get the primary score alone.
_BROAD_SLICES = ("all", "single", "multi", "hard", "subset")
_NOT_AVERAGED = ("letter_chosen", "margin")
_TASKS = """SELECT task, measure, is_choice, list(DISTINCT slice ORDER BY slice)
    FROM tasks JOIN slices USING (task) GROUP BY ALL ORDER BY task"""
_MODELS = "SELECT model, protocol FROM signatures WHERE model != ? ORDER BY ALL"


def compute_numbers(db: duckdb.DuckDBPyConnection, resampling: Resampling, version: int = PLAN_VERSION) -> Output:
    """`db` has a release's tables, less those of numbers."""
    evidence, ledger = Evidence(db), Ledger(resampling)
    tasks = [Task(*row) for row in db.execute(_TASKS).fetchall()]
    models = [Entrant(*row) for row in db.execute(_MODELS, [PRACTITIONERS]).fetchall()]
    steps = db.execute(f"SELECT DISTINCT step FROM ({load_sql('funnel_rows')}) ORDER BY step").fetchall()
    ledger.add_all(evidence.select([("funnel", Place("funnel", "all", slice=step)) for (step,) in steps]))
    ledger.add("extraction_error_rate", evidence.rows(Place("checks", "all")))
    for task in tasks:
        ledger.add_all(evidence.select([*_corpus_numbers(task), *_response_numbers(task)]))
        if "subset" in task.slices:
            _majority_numbers(evidence, ledger, task)
    coverage = [("coverage", Place("coverage", task.name, "all", "all", *who)) for who, task in product(models, tasks)]
    ledger.add_all((metric, rows) for metric, rows in evidence.select(coverage) if rows.values.any())
    for entrant, task in product(models, tasks):
        _model_numbers(evidence, ledger, task, entrant)
    for protocol, task in product(sorted({entrant.protocol for entrant in models}), tasks):
        complete = [entrant for entrant in models if entrant.protocol == protocol and _covers(ledger, entrant, task)]
        rank_within(evidence, ledger, task, complete, with_differences=len(tasks) > 1)
        against_practitioners(evidence, ledger, task, complete)
    if len(tasks) > 1:
        rank_over_tasks(evidence, ledger, tasks, models)
    if version >= 2:
        compare_protocols(evidence, ledger, tasks, models)
        token_numbers(db, evidence, ledger)
    return ledger.tables()


def _covers(ledger: Ledger, entrant: Entrant, task: Task) -> bool:
    coverage = ledger.get(*entrant, task.name, "coverage")
    return coverage is not None and coverage.value == 1


def _corpus_numbers(task: Task) -> Iterator[Wanted]:
    for name in task.slices:
        yield "items", Place("items", task.name, name, name, measure="one")
        if name in _BROAD_SLICES:
            yield "chance", Place("items", task.name, name, name, measure="chance")
            yield "with_explanation", Place("items", task.name, name, name, measure="has_explanation")
            yield "with_difficulty", Place("items", task.name, name, name, measure="has_difficulty")
        if name in ("single", "multi") or name.startswith("domain="):
            yield "share", Place("membership", task.name, "subset" if "=" in name else "all", name)


def _response_numbers(task: Task) -> Iterator[Wanted]:
    for name in ("all", *(f"rating={rating}" for rating in RATINGS)):
        correct = Place("responses", task.name, "all", name, *MAJORITY, "correct")
        yield "responses", correct
        yield "response_accuracy", correct
        if name != "all":
            yield "rating_share", replace(correct, measure="has_rating")
            yield "median_seconds", replace(correct, measure="seconds")
    yield "response_accuracy", Place("responses", task.name, "subset", "subset", *MAJORITY, "correct")
    yield "one_label_share", Place("responses", task.name, "subset", "subset", *MAJORITY, "one_label")


def _majority_numbers(evidence: Evidence, ledger: Ledger, task: Task) -> None:
    for name in task.slices:
        if name.endswith("subset") or name.startswith(("domain=", "difficulty=")):
            ledger.add("accuracy", evidence.rows(Place("scores", task.name, name, name, *MAJORITY, "accuracy")))
    counts = evidence.rows(Place("scores", task.name, "subset", "subset", *MAJORITY, "raters_correct", "raters"))
    for metric in ("chi2", "chi2_p", "fleiss_kappa"):
        ledger.add(metric, counts)
    for correct in range(int(counts.others[0]) + 1):
        for metric in ("observed_items", "expected_items", "observed_ratio"):
            ledger.add(metric, evidence.rows(replace(counts.place, slice=f"consensus={correct}")))


def _model_numbers(evidence: Evidence, ledger: Ledger, task: Task, entrant: Entrant) -> None:
    def scores(slice_: str, measure: str, other_measure: str | None = None, label: str | None = None) -> Rows:
        return evidence.rows(Place("scores", task.name, slice_, label or slice_, *entrant, measure, other_measure))

    for name in task.slices:
        answered = len(scores(name, task.measure).values)
        for measure in evidence.measures if name in _BROAD_SLICES else [task.measure]:
            rows = scores(name, measure)
            # An F1 of the multi-answer items alone must not pass for one of all items.
            if measure not in _NOT_AVERAGED and (len(rows.values) == answered or not task.is_choice):
                ledger.add(measure, rows)
    ledger.add("top_letter_share", scores("single", "letter_chosen"))
    for metric in ("margin_right", "margin_wrong", "margin_gap"):
        ledger.add(metric, scores("single", "margin", "accuracy_logprob"))
    for margin_bin in MARGIN_BINS:
        ledger.add("accuracy_logprob", scores("single", "accuracy_logprob", label=margin_bin))
    generated = "accuracy_generated" if ledger.get(*entrant, task.name, "accuracy_generated", "single") else "accuracy"
    gaps = {
        "channel_gap": (("accuracy_logprob", "single"), (generated, "single")),
        "hard_gap": ((task.measure, "all"), (task.measure, "hard")),
    }
    for metric, sides in gaps.items():
        first, second = (ledger.get(*entrant, task.name, *side) for side in sides)
        if first and second:
            ledger.add(metric, parts(second.place, [first, second], [1, -1]))
