"""Each decision under the id that its item has now, and why others apply to nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tcmqa.core.storage.outputs import Built
from tcmqa.corpus.all_items import current_ids
from tcmqa.corpus.decisions import Decision, Decisions, LeftOutDecision, PairDecision
from tcmqa.corpus.lookup import lookup
from tcmqa_schemas.corpus import AppliedDecision, ItemSource


def applied_decisions(corpus: Built, decisions: Decisions) -> tuple[list[AppliedDecision], list[str]]:
    current = current_ids(corpus)
    made_from = defaultdict(list)
    for left_out_id, item_id, extractor in corpus.columns(ItemSource, "repaired_from", "item_id", "extractor"):
        if left_out_id and extractor != "recognition":
            made_from[left_out_id].append(item_id)
    applied, unknown = [], []
    for repair in (decision for decision in decisions.left_out if decision.action == "repair"):
        if made_from[repair.id]:  # in the order of their repairs
            applied.append(_of_repair(made_from[repair.id].pop(0), repair))
        else:
            unknown.append(f"nothing that is left out has the id {repair.id}, so its repair makes no item")
    pairs = {frozenset(pair.items): pair for pair in decisions.pair}.values()
    applied += [row for pair in pairs if set(pair.items) <= current.keys() for row in _of_pair(pair, current)]
    applied += [
        _of_item(current[decision.item], decision) for decision in decisions.decision if decision.item in current
    ]
    named = [
        *(item_id for pair in pairs for item_id in pair.items),
        *(decision.item for decision in decisions.decision),
    ]
    unknown += [lookup(corpus).why_unknown(item_id) for item_id in named if item_id not in current]
    return [replace(row, position=at) for at, row in enumerate(applied, 1)], unknown


def _of_item(item_id: str, d: Decision) -> AppliedDecision:
    return AppliedDecision(
        item_id, 0, d.action, d.answer, bool(d.question or d.options), d.reason, d.also_right, d.defect
    )


def _of_repair(item_id: str, repair: LeftOutDecision) -> AppliedDecision:
    return AppliedDecision(item_id, 0, "repair", None, False, repair.reason, defect=repair.defect, other_id=repair.id)


def _of_pair(pair: PairDecision, current: dict[str, str]) -> Iterator[AppliedDecision]:
    first, second = pair.items
    for item_id, other_id in {current[second]: first, current[first]: second}.items():
        yield AppliedDecision(item_id, 0, pair.action, None, False, pair.reason, other_id=other_id)
