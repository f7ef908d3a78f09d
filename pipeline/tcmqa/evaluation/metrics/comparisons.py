"""Compare complete models with each other and with the practitioners, and rank them."""

from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Number, Place, Rows, parts
from tcmqa.evaluation.metrics.statistics import Z
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL

ALL_TASKS = "all tasks"


class Task(NamedTuple):
    name: str
    measure: str
    is_choice: bool
    slices: list[str]


class Entrant(NamedTuple):
    model: str
    protocol: str


MAJORITY = Entrant(PRACTITIONERS, STUDY_PROTOCOL)


def rank_within(evidence: Evidence, ledger: Ledger, task: Task, models: list[Entrant], with_differences: bool) -> None:
    tests, is_right_or_wrong = [], _is_right_or_wrong(evidence, task, models)
    for ours, theirs in combinations(models, 2):
        rows = evidence.rows(Place("pairs", task.name, "all", f"vs={theirs.model}", *ours, task.measure, None, *theirs))
        tests.append(ledger.add("mcnemar_p" if is_right_or_wrong else "paired_t_p", rows))
        if task.is_choice and _is_binary(rows):
            ledger.add("cohen_kappa", rows)
        if with_differences:
            ledger.add("difference", rows)
    headlines = [ledger.get(*entrant, task.name, task.measure) for entrant in models]
    _rank(ledger, list(filter(None, headlines)), _adjust(evidence, ledger, tests))


def against_practitioners(evidence: Evidence, ledger: Ledger, task: Task, models: list[Entrant]) -> None:
    tests, is_right_or_wrong = [], _is_right_or_wrong(evidence, task, models)
    for name, entrant in product(sorted({"subset", "hard_subset"} & set(task.slices)), models):
        rows = evidence.rows(Place("pairs", task.name, name, name, *entrant, "accuracy", None, *MAJORITY))
        ledger.add("difference", rows)
        if _is_binary(rows):
            for metric in ("cohen_kappa", "both_right", "model_only", "practitioners_only", "neither"):
                ledger.add(metric, rows)
        tests.append(ledger.add("mcnemar_p" if is_right_or_wrong else "paired_t_p", rows))
    _adjust(evidence, ledger, tests)


def _is_right_or_wrong(evidence: Evidence, task: Task, models: list[Entrant]) -> bool:
    """McNemar's test needs that, and one family has one kind of test. The mean of samples may lie between."""
    scores = (evidence.rows(Place("scores", task.name, "all", "all", *entrant, task.measure)) for entrant in models)
    return task.is_choice and all(np.isin(rows.values, (0, 1)).all() for rows in scores)


def _is_binary(rows: Rows) -> bool:
    return bool(np.isin([rows.values, rows.others], (0, 1)).all())


def rank_over_tasks(evidence: Evidence, ledger: Ledger, tasks: list[Task], models: list[Entrant]) -> None:
    """Under each protocol: its choice tasks, with the other tasks, which always use `reasoning`."""

    def per_task(entrant: Entrant, metric: str | None, slice_: str) -> list[Number] | None:
        protocols = {task.name: entrant.protocol if task.is_choice else OPEN_PROTOCOL for task in tasks}
        found = [ledger.get(entrant.model, protocols[t.name], t.name, metric or t.measure, slice_) for t in tasks]
        return list(filter(None, found)) if all(found) else None

    def combined(metric: str, entrant: Entrant, numbers: list[Number] | None) -> Number | None:
        if not numbers:
            return None
        errors = [((number.ci_high or 0) - (number.ci_low or 0)) / (2 * Z) for number in numbers]
        place = replace(numbers[0].place, task=ALL_TASKS, protocol=entrant.protocol)
        return ledger.add(metric, parts(place, numbers, errors))

    for protocol in sorted({entrant.protocol for entrant in models}):
        complete = [entrant for entrant in models if entrant.protocol == protocol and per_task(entrant, "rank", "all")]
        headlines = []
        for entrant in complete:
            headlines.append(full := combined("macro_average", entrant, per_task(entrant, None, "all")))
            if (hard := combined("macro_average", entrant, per_task(entrant, None, "hard"))) and full:
                ledger.add("hard_gap", parts(hard.place, [full, hard], [1, -1]))
        tests = [
            combined("macro_p", ours, per_task(ours, "difference", f"vs={theirs.model}"))
            for ours, theirs in combinations(complete, 2)
        ]
        _rank(ledger, list(filter(None, headlines)), _adjust(evidence, ledger, tests))


def _adjust(evidence: Evidence, ledger: Ledger, tests: list[Number | None]) -> list[Number]:
    made = list(filter(None, tests))
    wanted = [("holm_p", replace(test.place, basis="family", measure=test.metric)) for test in made]
    return ledger.add_all(evidence.select(wanted, resting_on=made))


def _rank(ledger: Ledger, headlines: list[Number], adjusted: list[Number]) -> None:
    values = {headline.place.model: headline.value for headline in headlines}
    for headline in headlines:
        model = headline.place.model
        ledger.add("rank", parts(headline.place, headlines, [other is headline for other in headlines]))
        own = [test for test in adjusted if model in (test.place.model, test.place.other_model)]
        rivals = [test.place.other_model if test.place.model == model else test.place.model for test in own]
        rows = parts(headline.place, own, [1 if values[rival] > headline.value else -1 for rival in rivals])
        ledger.add("rank_best", rows)
        ledger.add("rank_worst", rows)
