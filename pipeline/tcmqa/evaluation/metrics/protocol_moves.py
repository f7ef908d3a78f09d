"""How far each model's score and rank move from one protocol to another."""

from itertools import permutations

from tcmqa.evaluation.metrics.comparisons import ALL_TASKS, Entrant, Task, add_rank_changes
from tcmqa.evaluation.metrics.evidence import Evidence
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.metrics.numbers import Number, Place, parts

Headlines = dict[str, Number]  # of the ranked models, by key


def against(protocol: str) -> str:
    """The slice of a comparison with this protocol."""
    return f"vs_protocol={protocol}"


def compare_protocols(evidence: Evidence, ledger: Ledger, tasks: list[Task], models: list[Entrant]) -> None:
    measures = {task.name: task.measure for task in tasks if task.is_choice} | {ALL_TASKS: "macro_average"}
    for task, measure in measures.items():
        ranked: dict[str, Headlines] = {}
        for entrant in models:
            if ledger.get(*entrant, task, "rank") and (headline := ledger.get(*entrant, task, measure)):
                ranked.setdefault(entrant.protocol, {})[entrant.model] = headline
        for ours, theirs in permutations(ranked, 2):
            # A model that was asked under only one of them would move the others' ranks without any score moving.
            both = [model for model in ranked[ours] if model in ranked[theirs]]
            here, there = ([ranked[protocol][model] for model in both] for protocol in (ours, theirs))
            for at, model in enumerate(both):
                place = Place("pairs", task, "all", against(theirs), model, ours, measure, None, model, theirs)
                _score_move(evidence, ledger, place, here[at], there[at])
            add_rank_changes(ledger, here, there, against(theirs))


def _score_move(evidence: Evidence, ledger: Ledger, place: Place, here: Number, there: Number) -> None:
    if place.task == ALL_TASKS:
        ledger.add("macro_difference", parts(place, [here, there], [1, -1]))
    else:
        ledger.add("difference", evidence.rows(place))
