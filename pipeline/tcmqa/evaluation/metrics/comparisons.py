"""Compare complete models with each other and with the practitioners, and rank them."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Number, Place, Rows, parts, standard_error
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


class Scope(NamedTuple):
    """The items that a ranking is over."""

    item_slice: str = "all"
    label: str = "all"  # what its numbers are published under

    def against(self, model: str) -> str:
        return f"vs={model}" if self.label == "all" else f"{self.label},vs={model}"


def rank_within(evidence: Evidence, ledger: Ledger, task: Task, models: list[Entrant], scope: Scope) -> None:
    tests, is_right_or_wrong = [], _is_right_or_wrong(evidence, task, models)
    for ours, theirs in combinations(models, 2):
        rows = _paired(evidence, task, scope, ours, theirs)
        tests.append(ledger.add("mcnemar_p" if is_right_or_wrong else "paired_t_p", rows))
        if task.is_choice and scope.label == "all" and _is_binary(rows):
            ledger.add("cohen_kappa", rows)
    headlines = [ledger.get(*entrant, task.name, task.measure, scope.label) for entrant in models]
    _rank(ledger, list(filter(None, headlines)), _adjust(evidence, ledger, tests))


def add_differences(
    evidence: Evidence, ledger: Ledger, task: Task, pairs: Iterable[tuple[Entrant, Entrant]], scope: Scope
) -> None:
    for ours, theirs in pairs:
        ledger.add("difference", _paired(evidence, task, scope, ours, theirs))


def _paired(evidence: Evidence, task: Task, scope: Scope, ours: Entrant, theirs: Entrant) -> Rows:
    label = scope.against(theirs.model)
    return evidence.rows(Place("pairs", task.name, scope.item_slice, label, *ours, task.measure, None, *theirs))


def add_rank_changes(ledger: Ledger, here: list[Number], there: list[Number], label: str) -> None:
    """From the same models' scores, in the same order. Positive is a better place `here`."""
    for own in here:
        marks = [1 if other is own else 2 for other in here]
        ledger.add("rank_change", parts(replace(own.place, slice=label), here + there, marks + [-m for m in marks]))


def against_practitioners(evidence: Evidence, ledger: Ledger, task: Task, models: list[Entrant]) -> None:
    tests, is_right_or_wrong = [], _is_right_or_wrong(evidence, task, models)
    for name, entrant in product(sorted({"subset", "hard_subset"} & set(task.slices)), models):
        rows = evidence.rows(Place("pairs", task.name, name, name, *entrant, task.measure, None, *MAJORITY))
        ledger.add("difference", rows)
        if task.is_choice and _is_binary(rows):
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


def rank_over_tasks(
    evidence: Evidence,
    ledger: Ledger,
    tasks: list[Task],
    models: list[Entrant],
    label: str = "all",
    version: int = 2,
    emptied: Collection[str] = (),
) -> None:
    """The `models` of one protocol: on its choice tasks, with the other tasks, which always use `reasoning`.

    A task that has no ranking under `label` counts with all its items, unless that slice has `emptied` it.
    """
    tasks = [task for task in tasks if task.name not in emptied]

    def number(entrant: Entrant, task: Task, metric: str | None, slice_: str) -> Number | None:
        protocol = entrant.protocol if task.is_choice else OPEN_PROTOCOL
        return ledger.get(entrant.model, protocol, task.name, metric or task.measure, slice_)

    narrowed = {task.name for task in tasks if any(number(entrant, task, "rank", label) for entrant in models)}
    if not tasks or not (narrowed or emptied):
        return

    def per_task(entrant: Entrant, metric: str | None, rival: str | None = None) -> list[Number | None]:
        scopes = [Scope(label=label if task.name in narrowed else "all") for task in tasks]
        slices = [scope.against(rival) if rival else scope.label for scope in scopes]
        return [number(entrant, task, metric, slice_) for task, slice_ in zip(tasks, slices, strict=True)]

    complete = [entrant for entrant in models if all(per_task(entrant, "rank"))]
    headlines, tests, scope = [], [], Scope(label, label)
    for entrant in complete:
        headlines.append(full := over_tasks(ledger, "macro_average", entrant, per_task(entrant, None), scope))
        on_hard = [number(entrant, task, None, "hard") if label == "all" else None for task in tasks]
        if (hard := over_tasks(ledger, "macro_average", entrant, on_hard, Scope("hard", "hard"))) and full:
            ledger.add("hard_gap", parts(hard.place, [full, hard], [1, -1]))
    for ours, theirs in permutations(complete, 2):
        differences, pair = per_task(ours, "difference", theirs.model), Scope(label, scope.against(theirs.model))
        if ours < theirs:
            tests.append(over_tasks(ledger, "macro_p", ours, differences, pair))
        if version >= 2:
            over_tasks(ledger, "difference", ours, differences, pair)
    _rank(ledger, list(filter(None, headlines)), _adjust(evidence, ledger, tests))


def over_tasks(
    ledger: Ledger, metric: str, entrant: Entrant, of_tasks: list[Number | None], scope: Scope
) -> Number | None:
    """None unless every task has its number."""
    numbers = list(filter(None, of_tasks))
    if len(numbers) < len(of_tasks):
        return None
    named = {"protocol": entrant.protocol, "item_slice": scope.item_slice, "slice": scope.label}
    place = replace(numbers[0].place, task=ALL_TASKS, **named)
    return ledger.add(metric, parts(place, numbers, list(map(standard_error, numbers))))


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
