"""Compare complete models with each other and with the practitioners, and rank them."""

from itertools import combinations
from typing import NamedTuple

from tcmqa.metrics.evidence import Evidence, Scores, families, parts
from tcmqa.metrics.ledger import Ledger
from tcmqa.metrics.numbers import Number
from tcmqa.metrics.statistics import Z
from tcmqa.predictions.prompts import OPEN_PROTOCOL

ALL_TASKS = "all tasks"


class Task(NamedTuple):
    name: str
    measure: str
    is_choice: bool


def rank_within(evidence: Evidence, ledger: Ledger, task: Task, models: list[Scores], with_differences: bool) -> None:
    tests = []
    for ours, theirs in combinations(models, 2):
        rows = evidence.pairs(ours, theirs, task.name, "all", task.measure)
        tests.append(ledger.add("mcnemar_p" if task.is_choice else "paired_t_p", rows))
        if task.is_choice:
            ledger.add("cohen_kappa", rows)
        if with_differences:
            ledger.add("difference", rows)
    headlines = [ledger.get(scores.model, scores.protocol, task.name, task.measure) for scores in models]
    _rank(ledger, list(filter(None, headlines)), list(filter(None, tests)))


def against_practitioners(
    evidence: Evidence, ledger: Ledger, task: Task, models: list[Scores], majority: Scores
) -> None:
    for name in sorted({"subset", "hard_subset"} & set(evidence.slices[task.name])):
        tests = []
        for scores in models:
            rows = evidence.pairs(scores, majority, task.name, name, "accuracy")
            for metric in ("difference", "cohen_kappa", "both_right", "model_only", "practitioners_only", "neither"):
                ledger.add(metric, rows)
            tests.append(ledger.add("mcnemar_p", rows))
        for rows in families(list(filter(None, tests))):
            ledger.add("holm_p", rows)


def rank_over_tasks(ledger: Ledger, tasks: list[Task], models: list[Scores]) -> None:
    """Under each protocol: its choice tasks, with the other tasks, which always use `reasoning`."""

    def per_task(scores: Scores, metric: str | None, slice_: str) -> list[Number] | None:
        found = [
            ledger.get(
                scores.model,
                scores.protocol if task.is_choice else OPEN_PROTOCOL,
                task.name,
                metric or task.measure,
                slice_,
            )
            for task in tasks
        ]
        return list(filter(None, found)) if all(found) else None

    def combined(metric: str, scores: Scores, numbers: list[Number] | None) -> Number | None:
        if not numbers:
            return None
        errors = [((number.ci_high or 0) - (number.ci_low or 0)) / (2 * Z) for number in numbers]
        return ledger.add(metric, parts(numbers[0].place, numbers, errors, task=ALL_TASKS, protocol=scores.protocol))

    for protocol in sorted({scores.protocol for scores in models}):
        complete = [scores for scores in models if scores.protocol == protocol and per_task(scores, "rank", "all")]
        headlines = []
        for scores in complete:
            headlines.append(full := combined("macro_average", scores, per_task(scores, None, "all")))
            if (hard := combined("macro_average", scores, per_task(scores, None, "hard"))) and full:
                ledger.add("hard_gap", parts(hard.place, [full, hard], [1, -1]))
        tests = [
            combined("macro_p", ours, per_task(ours, "difference", f"vs={theirs.model}"))
            for ours, theirs in combinations(complete, 2)
        ]
        _rank(ledger, list(filter(None, headlines)), list(filter(None, tests)))


def _rank(ledger: Ledger, headlines: list[Number], tests: list[Number]) -> None:
    adjusted = list(filter(None, (ledger.add("holm_p", rows) for rows in families(tests))))
    values = {headline.place.model: headline.value for headline in headlines}
    for headline in headlines:
        model = headline.place.model
        ledger.add("rank", parts(headline.place, headlines, [other is headline for other in headlines]))
        own = [test for test in adjusted if model in (test.place.model, test.place.other_model)]
        rivals = [test.place.other_model if test.place.model == model else test.place.model for test in own]
        rows = parts(headline.place, own, [1 if values[rival] > headline.value else -1 for rival in rivals])
        ledger.add("rank_best", rows)
        ledger.add("rank_worst", rows)
