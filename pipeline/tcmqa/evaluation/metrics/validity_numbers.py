"""The numbers on whether a score can be believed: other rankings, estimates, overlap, keys and items."""

from collections.abc import Iterator
from itertools import combinations, permutations, product

import duckdb

from tcmqa.evaluation.metrics.comparisons import (
    ALL_TASKS,
    Entrant,
    Scope,
    Task,
    add_differences,
    add_rank_changes,
    over_tasks,
    rank_over_tasks,
    rank_within,
)
from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Place, Wanted, parts, standard_error
from tcmqa.evaluation.metrics.slice_labels import coverage, is_in_common, label_for
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL
from tcmqa.evaluation.slices.slice_names import ALARM, COMMON, NAMED, SAMPLE, SEEN, UNSEEN, UNSUSPECTED

_OF_ITEMS = {
    "mean_difficulty": "difficulty",
    "mean_discrimination": "discrimination",
    "negative_discrimination": "is_negative",
    "unchosen_options": "has_unchosen",
}
_WHOLLY_SUSPECTED = """
    SELECT task FROM slices WHERE starts_with(slice, ?) OR item_id IN (SELECT item_id FROM suspects WHERE is_top)
    EXCEPT SELECT task FROM slices WHERE slice = ?
"""


def rank_on_slices(evidence: Evidence, ledger: Ledger, tasks: list[Task], models: list[Entrant]) -> None:
    """`models` are those of one protocol."""
    protocol = models[0].protocol
    for task in tasks:
        complete = [entrant for entrant in models if coverage(ledger, entrant, task) == 1]
        for name in task.slices:
            if name == UNSUSPECTED:
                _compare(evidence, ledger, task, complete, Scope(name, name))
            elif name.startswith(NAMED):  # a partial model may well have all of these
                size = ledger.get(None, None, task.name, "items", name)
                scores = {entrant: ledger.get(*entrant, task.name, task.measure, name) for entrant in models}
                whole = [entrant for entrant, score in scores.items() if score and size and score.n == size.n]
                _compare(evidence, ledger, task, whole, Scope(name, name))
        if COMMON.of(protocol) in task.slices:
            included = [entrant for entrant in models if is_in_common(ledger, entrant, task)]
            _compare(evidence, ledger, task, included, Scope(COMMON.of(protocol), COMMON.label))


def _compare(evidence: Evidence, ledger: Ledger, task: Task, models: list[Entrant], scope: Scope) -> None:
    rank_within(evidence, ledger, task, models, scope)
    add_differences(evidence, ledger, task, permutations(models, 2), scope)


def rank_over_sliced_tasks(
    db: duckdb.DuckDBPyConnection, evidence: Evidence, ledger: Ledger, tasks: list[Task], models: list[Entrant]
) -> None:
    """Once every protocol is ranked on each task. `models` are those of one."""
    # A task has no such slice both where it would hold every item and where it would hold none.
    emptied = {
        COMMON.label: [task.name for task in tasks if _has_nothing_in_common(ledger, task, models)],
        UNSUSPECTED: [task for (task,) in db.execute(_WHOLLY_SUSPECTED, [ALARM, UNSUSPECTED]).fetchall()],
    }
    for label in emptied if len(tasks) > 1 else ():
        rank_over_tasks(evidence, ledger, tasks, models, label, emptied=emptied[label])
    measures = {task.name: task.measure for task in tasks}
    if not emptied[UNSUSPECTED]:  # or else the two means are over different tasks
        measures[ALL_TASKS] = "macro_average"
    for task, measure in measures.items():
        ranked = [entrant for entrant in models if ledger.get(*entrant, task, "rank", UNSUSPECTED)]
        here, there = ([ledger.get(*who, task, measure, name) for who in ranked] for name in (UNSUSPECTED, "all"))
        add_rank_changes(ledger, list(filter(None, here)), list(filter(None, there)), UNSUSPECTED)


def _has_nothing_in_common(ledger: Ledger, task: Task, models: list[Entrant]) -> bool:
    protocol = models[0].protocol if task.is_choice else OPEN_PROTOCOL
    asked = [Entrant(entrant.model, protocol) for entrant in models]
    has_partial = any(is_in_common(ledger, who, task) and coverage(ledger, who, task) < 1 for who in asked)
    return has_partial and COMMON.of(protocol) not in task.slices


def estimate_scores(evidence: Evidence, ledger: Ledger, tasks: list[Task], models: list[Entrant]) -> None:
    """Only from a whole sample: the replies that are missing may be the hard ones."""
    for entrant, task in product(models, tasks):
        sample = SAMPLE.of(entrant.model)
        if sample in task.slices:
            answered = evidence.rows(Place("coverage", task.name, sample, "all", *entrant))
            if answered.values.all():
                place = Place("estimates", task.name, sample, "all", *entrant, task.measure)
                ledger.add(f"{task.measure}_estimate", evidence.rows(place))
    for entrant in models if len(tasks) > 1 else ():
        protocols = [entrant.protocol if task.is_choice else OPEN_PROTOCOL for task in tasks]
        estimates = [
            ledger.get(entrant.model, protocol, task.name, f"{task.measure}_estimate")
            for task, protocol in zip(tasks, protocols, strict=True)
        ]
        over_tasks(ledger, "macro_estimate", entrant, estimates, Scope())


def compare_seen_and_unseen(ledger: Ledger, tasks: list[Task], models: list[Entrant]) -> None:
    """Every model on each one's two sets, since the seen items may only be the easier ones."""
    for task, entrant in product(tasks, models):
        for owner in (name.removeprefix(SEEN.prefix) for name in task.slices if name.startswith(SEEN.prefix)):
            labels = [label_for(ledger, entrant, task, kind.of(owner)) for kind in (SEEN, UNSEEN)]
            seen, unseen = (label and ledger.get(*entrant, task.name, task.measure, label) for label in labels)
            if seen and unseen:
                ledger.add("seen_gap", parts(seen.place, [seen, unseen], [seen.n, -unseen.n]))


def judge_keys_and_items(
    db: duckdb.DuckDBPyConnection, evidence: Evidence, ledger: Ledger, tasks: list[Task], models: list[Entrant]
) -> None:
    if db.sql("FROM suspects LIMIT 1").fetchall():
        ledger.add_all(evidence.select([wanted for task in tasks for wanted in _on_keys(task)]))
    for task, protocol in db.sql("SELECT DISTINCT task, protocol FROM item_quality ORDER BY ALL").fetchall():
        wanted = [(metric, Place("quality", task, measure=measure)) for metric, measure in _OF_ITEMS.items()]
        wanted.append(("reliability", Place("quality", task, measure="variance", other_measure="covariance")))
        ledger.add_all(evidence.select(wanted))
        pairs = combinations([entrant for entrant in models if entrant.protocol == protocol], 2)
        found = (ledger.get(*ours, task, "difference", Scope().against(theirs.model)) for ours, theirs in pairs)
        differences = [number for number in found if number and number.ci_low is not None]
        errors = list(map(standard_error, differences))
        ledger.add("detectable_difference", parts(Place("parts", task), differences, errors))


def _on_keys(task: Task) -> Iterator[Wanted]:
    yield "top_suspects", Place("audit", task.name, measure="is_top")
    for name in task.slices:
        if name == "all" or name.startswith((ALARM, "source=")):
            yield "key_agreement", Place("audit", task.name, name, name, measure="agrees")
