"""Which numbers are published. The same code serves a run and `verify`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, permutations, product

import duckdb

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.storage.outputs import Output
from tcmqa.corpus.decisions import DEFECTS
from tcmqa.evaluation.metrics import validity_numbers
from tcmqa.evaluation.metrics.comparisons import (
    MAJORITY,
    Entrant,
    Scope,
    Task,
    add_differences,
    against_practitioners,
    rank_over_tasks,
    rank_within,
)
from tcmqa.evaluation.metrics.definitions import Resampling
from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Place, Rows, Wanted, parts
from tcmqa.evaluation.metrics.protocol_moves import compare_protocols
from tcmqa.evaluation.metrics.slice_labels import coverage, label_for
from tcmqa.evaluation.metrics.token_numbers import token_numbers
from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.evaluation.slices.slice_names import COMMON, NAMED, SAMPLE
from tcmqa.study.domains import RATINGS
from tcmqa_schemas import load_sql

# Raised when numbers are added. A release records it, and is verified by the plan that it was made under.
PLAN_VERSION = 2
# These get every measure; narrower slices get the primary score alone.
_BROAD_SLICES = ("all", "single", "multi", "hard", "subset", COMMON.label, SAMPLE.label)
_NOT_AVERAGED = ("letter_chosen", "margin")
_TASKS = """SELECT task, measure, is_choice, list(DISTINCT slice ORDER BY slice)
    FROM tasks JOIN slices USING (task) GROUP BY ALL ORDER BY task"""
_MODELS = "SELECT model, protocol FROM signatures WHERE model != ? ORDER BY ALL"


def compute_numbers(db: duckdb.DuckDBPyConnection, resampling: Resampling, version: int = PLAN_VERSION) -> Output:
    """`db` has a release's tables, less those of numbers."""
    evidence, ledger = Evidence(db, has_clusters=version >= 2), Ledger(resampling)
    tasks = [Task(*row) for row in db.execute(_TASKS).fetchall()]
    models = [Entrant(*row) for row in db.execute(_MODELS, [PRACTITIONERS]).fetchall()]
    steps = db.execute(f"SELECT DISTINCT step FROM ({load_sql('funnel_rows')}) ORDER BY step").fetchall()
    ledger.add_all(evidence.select([("funnel", Place("funnel", "all", slice=step)) for (step,) in steps]))
    ledger.add("extraction_error_rate", evidence.rows(Place("checks", "all")))
    for task in tasks:
        ledger.add_all(evidence.select([*_corpus_numbers(task), *_response_numbers(task)]))
        if "subset" in task.slices:
            _practitioner_scores(evidence, ledger, task)
        if "subset" in task.slices and task.is_choice:
            _rater_agreement(evidence, ledger, task)
    covered = [("coverage", Place("coverage", task.name, "all", "all", *who)) for who, task in product(models, tasks)]
    ledger.add_all((metric, rows) for metric, rows in evidence.select(covered) if rows.values.any())
    for entrant, task in product(models, tasks):
        _model_numbers(evidence, ledger, task, entrant)
    protocols = sorted({entrant.protocol for entrant in models})
    by_protocol = [[entrant for entrant in models if entrant.protocol == protocol] for protocol in protocols]
    for entrants, task in product(by_protocol, tasks):
        complete = [entrant for entrant in entrants if coverage(ledger, entrant, task) == 1]
        rank_within(evidence, ledger, task, complete, Scope())
        if version >= 2 or len(tasks) > 1:
            pairs = permutations(complete, 2) if version >= 2 else combinations(complete, 2)
            add_differences(evidence, ledger, task, pairs, Scope())
        against_practitioners(evidence, ledger, task, complete)
    for entrants in by_protocol if len(tasks) > 1 else ():
        rank_over_tasks(evidence, ledger, tasks, entrants, version=version)
    if version >= 2:
        compare_protocols(evidence, ledger, tasks, models)
        token_numbers(db, evidence, ledger)
        kinds = [("defects", Place("defects", "all", slice=f"defect={kind}")) for kind in DEFECTS]
        ledger.add_all(evidence.select(kinds))
        for entrants in by_protocol:
            validity_numbers.rank_on_slices(evidence, ledger, tasks, entrants)
        for entrants in by_protocol:
            validity_numbers.rank_over_sliced_tasks(db, evidence, ledger, tasks, entrants)
        validity_numbers.estimate_scores(evidence, ledger, tasks, models)
        validity_numbers.compare_seen_and_unseen(ledger, tasks, models)
        validity_numbers.judge_keys_and_items(db, evidence, ledger, tasks, models)
    return ledger.tables()


def _is_broad(label: str) -> bool:
    return label in _BROAD_SLICES or label.startswith(NAMED)


def _corpus_numbers(task: Task) -> Iterator[Wanted]:
    for name in task.slices:
        yield "items", Place("items", task.name, name, name, measure="one")
        if _is_broad(name):
            yield "chance", Place("items", task.name, name, name, measure="chance")
            yield "with_explanation", Place("items", task.name, name, name, measure="has_explanation")
            yield "with_difficulty", Place("items", task.name, name, name, measure="has_difficulty")
        if name in ("single", "multi") or name.startswith("domain="):
            yield "share", Place("membership", task.name, "subset" if "=" in name else "all", name)


def _response_numbers(task: Task) -> Iterator[Wanted]:
    for name in ("all", *(f"rating={rating}" for rating in RATINGS)):
        correct = Place("responses", task.name, "all", name, *MAJORITY, "correct")
        yield "responses", correct if task.is_choice else replace(correct, measure="one")
        yield "response_accuracy", correct
        if name != "all":
            yield "rating_share", replace(correct, measure="has_rating")
            yield "median_seconds", replace(correct, measure="seconds")
    yield "response_accuracy", Place("responses", task.name, "subset", "subset", *MAJORITY, "correct")
    yield "one_label_share", Place("responses", task.name, "subset", "subset", *MAJORITY, "one_label")


def _practitioner_scores(evidence: Evidence, ledger: Ledger, task: Task) -> None:
    """The majority's accuracy; or, for text, the raters' mean of each measure."""
    for name in task.slices:
        if name.endswith("subset") or name.startswith(("domain=", "difficulty=", NAMED)):
            has_every_measure = name in ("subset", "hard_subset") and not task.is_choice
            for measure in evidence.measures if has_every_measure else [task.measure]:
                ledger.add(measure, evidence.rows(Place("scores", task.name, name, name, *MAJORITY, measure)))


def _rater_agreement(evidence: Evidence, ledger: Ledger, task: Task) -> None:
    counts = evidence.rows(Place("scores", task.name, "subset", "subset", *MAJORITY, "raters_correct", "raters"))
    for metric in ("chi2", "chi2_p", "fleiss_kappa"):
        ledger.add(metric, counts)
    for correct in range(int(counts.others[0]) + 1):
        for metric in ("observed_items", "expected_items", "observed_ratio"):
            ledger.add(metric, evidence.rows(replace(counts.place, slice=f"consensus={correct}")))


def _model_numbers(evidence: Evidence, ledger: Ledger, task: Task, entrant: Entrant) -> None:
    def scores(slice_: str, measure: str, other_measure: str | None = None, label: str | None = None) -> Rows:
        return evidence.rows(Place("scores", task.name, slice_, label or slice_, *entrant, measure, other_measure))

    labels = {name: label for name in task.slices if (label := label_for(ledger, entrant, task, name))}
    for name, label in labels.items():
        answered = len(scores(name, task.measure).values)
        for measure in evidence.measures if _is_broad(label) else [task.measure]:
            rows = scores(name, measure, label=label)
            # An F1 of the multi-answer items alone must not pass for one of all items.
            if measure not in _NOT_AVERAGED and (len(rows.values) == answered or not task.is_choice):
                ledger.add(measure, rows)
    if "all" not in labels:
        return
    for name in (name for name in labels if name == "single" or name.startswith(NAMED)):
        if len(scores(name, "letter_chosen").values) == len(scores(name, task.measure).values):  # single-answer alone
            ledger.add("top_letter_share", scores(name, "letter_chosen"))
            for metric in ("margin_right", "margin_wrong", "margin_gap"):
                ledger.add(metric, scores(name, "margin", "accuracy_logprob"))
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
