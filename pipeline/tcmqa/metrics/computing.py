"""Which numbers are published. The same code serves a run and `verify`."""

import duckdb

from tcmqa.config.settings import PRACTITIONERS
from tcmqa.metrics.comparisons import Task, against_practitioners, rank_over_tasks, rank_within
from tcmqa.metrics.definitions import Resampling
from tcmqa.metrics.evidence import Evidence, Scores, parts
from tcmqa.metrics.ledger import Ledger
from tcmqa.responses.scored_set import STUDY_PROTOCOL
from tcmqa.scoring.choice import MARGIN_BINS
from tcmqa.storage.outputs import Output
from tcmqa.study.domains import RATINGS

# These get every measure; narrower slices get the primary score alone.
_BROAD_SLICES = ("all", "single", "multi", "hard", "subset")
_NOT_AVERAGED = ("letter_chosen", "margin")


def compute_numbers(db: duckdb.DuckDBPyConnection, resampling: Resampling) -> Output:
    """`db` has a release's tables, less those of numbers."""
    evidence, ledger = Evidence(db), Ledger(resampling)
    tasks = [Task(*row) for row in db.execute("SELECT task, measure, is_choice FROM tasks ORDER BY task").fetchall()]
    majority = evidence.load(PRACTITIONERS, STUDY_PROTOCOL)
    for rows in evidence.funnel():
        ledger.add("funnel", rows)
    ledger.add("extraction_error_rate", evidence.checks())
    for task in tasks:
        _corpus_numbers(evidence, ledger, task.name)
        _practitioner_numbers(evidence, ledger, task.name, majority)
    models = []
    for model, protocol in db.execute(
        "SELECT model, protocol FROM signatures WHERE model != ? ORDER BY ALL", [PRACTITIONERS]
    ).fetchall():
        scores = evidence.load(model, protocol)
        for task in tasks:
            if scores.answered[evidence.slices[task.name]["all"]].any():
                _model_numbers(evidence, ledger, task, scores)
        models.append(scores.keeping({task.measure for task in tasks}))
    for protocol in sorted({scores.protocol for scores in models}):
        for task in tasks:
            complete = [
                s for s in models if s.protocol == protocol and s.answered[evidence.slices[task.name]["all"]].all()
            ]
            rank_within(evidence, ledger, task, complete, with_differences=len(tasks) > 1)
            against_practitioners(evidence, ledger, task, complete, majority)
    if len(tasks) > 1:
        rank_over_tasks(ledger, tasks, models)
    return ledger.tables()


def _corpus_numbers(evidence: Evidence, ledger: Ledger, task: str) -> None:
    for name in evidence.slices[task]:
        ledger.add("items", evidence.items(task, name, "one"))
        if name in _BROAD_SLICES:
            ledger.add("chance", evidence.items(task, name, "chance"))
            ledger.add("with_explanation", evidence.items(task, name, "has_explanation"))
            ledger.add("with_difficulty", evidence.items(task, name, "has_difficulty"))
        if name in ("single", "multi") or name.startswith("domain="):
            ledger.add("share", evidence.membership(task, name, "subset" if "=" in name else "all"))


def _practitioner_numbers(evidence: Evidence, ledger: Ledger, task: str, majority: Scores) -> None:
    ledger.add("response_accuracy", evidence.responses(task, "all", "correct"))
    ledger.add("responses", evidence.responses(task, "all", "correct"))
    for rating in RATINGS:
        ledger.add("responses", evidence.responses(task, "all", "correct", rating))
        ledger.add("rating_share", evidence.responses(task, "all", "has_rating", rating))
        ledger.add("response_accuracy", evidence.responses(task, "all", "correct", rating))
        ledger.add("median_seconds", evidence.responses(task, "all", "seconds", rating))
    if "subset" not in evidence.slices[task]:
        return
    ledger.add("response_accuracy", evidence.responses(task, "subset", "correct"))
    ledger.add("one_label_share", evidence.responses(task, "subset", "one_label"))
    for name in evidence.slices[task]:
        if name.endswith("subset") or name.startswith(("domain=", "difficulty=")):
            ledger.add("accuracy", evidence.scores(majority, task, name, "accuracy"))
    counts = evidence.scores(majority, task, "subset", "raters_correct", "raters")
    for metric in ("chi2", "chi2_p", "fleiss_kappa"):
        ledger.add(metric, counts)
    for correct in range(int(counts.others[0]) + 1):
        for metric in ("observed_items", "expected_items", "observed_ratio"):
            ledger.add(metric, counts.under(f"consensus={correct}"))


def _model_numbers(evidence: Evidence, ledger: Ledger, task: Task, scores: Scores) -> None:
    slices = evidence.slices[task.name]
    ledger.add("coverage", evidence.coverage(scores, task.name))
    for name, positions in slices.items():
        answered = int(scores.answered[positions].sum())
        for measure in scores.measures if name in _BROAD_SLICES else [task.measure]:
            rows = evidence.scores(scores, task.name, name, measure)
            # An F1 of the multi-answer items alone must not pass for one of all items.
            if measure not in _NOT_AVERAGED and (len(rows.values) == answered or not task.is_choice):
                ledger.add(measure, rows)
    if "single" in slices and "letter_chosen" in scores.measures:
        ledger.add("top_letter_share", evidence.scores(scores, task.name, "single", "letter_chosen"))
    if "single" in slices and "margin" in scores.measures:
        for metric in ("margin_right", "margin_wrong", "margin_gap"):
            ledger.add(metric, evidence.scores(scores, task.name, "single", "margin", "accuracy_logprob"))
        for margin_bin in (name for name in MARGIN_BINS if name in scores.margin_bins):
            ledger.add(
                "accuracy_logprob",
                evidence.scores(scores, task.name, "single", "accuracy_logprob", margin_bin=margin_bin),
            )
    gaps = {
        "channel_gap": (("accuracy_logprob", "single"), ("accuracy", "single")),
        "hard_gap": ((task.measure, "all"), (task.measure, "hard")),
    }
    for metric, sides in gaps.items():
        first, second = (ledger.get(scores.model, scores.protocol, task.name, *side) for side in sides)
        if first and second:
            ledger.add(metric, parts(second.place, [first, second], [1, -1]))
