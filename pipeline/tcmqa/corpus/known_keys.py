"""A decision covers only the keys and doubts that were known when it was made."""

from collections.abc import Iterable
from typing import NamedTuple

from tcmqa.core.project import Project
from tcmqa.core.stage import Observed
from tcmqa.core.storage.files import digest, locked, read_json, write_json
from tcmqa.core.storage.last_release import COPIES, ITEMS, rows_of_last_release
from tcmqa.core.text.letters import LETTERS, parse_letters, remap
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.decisions import Decision, Decisions, LeftOutDecision, PairDecision, load_decisions

# What a decision knows of its item: the keys and doubts of its clean copies, or of all if none is clean.
EVIDENCE = f"""(
    SELECT item_id, list_sort(list(DISTINCT printed_answer)) AS keys,
        list_sort(list_distinct(flatten(list(doubts)))) AS doubts
    FROM (
        FROM {COPIES} QUALIFY len(doubts) = 0 OR min(len(doubts)) OVER (PARTITION BY item_id) > 0
    ) GROUP BY item_id
)"""
_PUBLISHED = f"""
    SELECT alias_id, option_order, keys, evidence.doubts, status = 'conflict' AS is_conflict,
        len(items.doubts) > 0 AS is_held, (SELECT list(reason) FROM decisions WHERE item_id = items.item_id) AS reasons
    FROM aliases JOIN {ITEMS} items USING (item_id) JOIN {EVIDENCE} evidence USING (item_id)
    WHERE alias_id IN (SELECT unnest(?::TEXT[]))
"""


class _Known(NamedTuple):
    keys: list[str]
    doubts: list[str]


@Observed
def decisions(project: Project) -> Decisions:
    """`tcmqa review` writes a decision's `keys` and `doubts`. One without `keys` gets both from the release that its
    author last saw."""
    written = load_decisions(project)
    lacking = [decision for decision in written.decision if decision.keys is None and decision.action != "exclude"]
    if not lacking:
        return written
    pinned = _pinned(project, lacking)
    return written.model_copy(update={"decision": [_informed(decision, pinned) for decision in written.decision]})


@Observed
def corrections(project: Project) -> list[Decision]:
    """The decisions that bear on the corpus: those that correct an item, or may release a held one."""
    return [
        decision
        for decision in decisions(project).decision
        if decision.action == "correct" or (decision.action == "keep" and decision.doubts)
    ]


@Observed
def repairs(project: Project) -> list[LeftOutDecision]:
    """The decisions that make items of rejections and of leftover text."""
    return [decision for decision in decisions(project).left_out if decision.action == "repair"]


@Observed
def pairs(project: Project) -> list[PairDecision]:
    """The decisions that merge two items, or keep them apart."""
    return decisions(project).pair


def _name(decision: Decision) -> str:
    return digest(decision.item, decision.action, decision.answer, decision.reason)


def _informed(decision: Decision, pinned: dict[str, _Known]) -> Decision:
    if decision.keys is not None or not (known := pinned.get(_name(decision))):
        return decision
    return decision.model_copy(update={"keys": known.keys, "doubts": decision.doubts or known.doubts})


def _pinned(project: Project, lacking: list[Decision]) -> dict[str, _Known]:
    path = project.pins / "decided_keys.json"
    with locked(project.lock("decided-keys")):
        stored = read_json(path) or {}
        doubts = stored.get("doubts", {})
        pinned = {name: _Known(keys, doubts.get(name, [])) for name, keys in stored.get("keys", {}).items()}
        if new := _as_published(project, [decision for decision in lacking if _name(decision) not in pinned]):
            pinned |= new
            keys = {name: known.keys for name, known in pinned.items()}
            write_json(path, {"keys": keys, "doubts": {name: known.doubts for name, known in pinned.items()}})
    return pinned


def _as_published(project: Project, decisions: list[Decision]) -> dict[str, _Known]:
    if not decisions:
        return {}
    rows = rows_of_last_release(project.root, _PUBLISHED, [decision.item for decision in decisions])
    items = {row["alias_id"]: row for row in rows}
    known = {}
    for decision in decisions:
        if item := items.get(decision.item):
            # What that release left open although it had the decision is newer than the decision.
            was_applied = decision.reason in (item["reasons"] or [])
            keys = sorted(_in_own_letters(key, item["option_order"]) for key in item["keys"])
            known[_name(decision)] = _Known(
                [] if was_applied and item["is_conflict"] else keys,
                [] if was_applied and item["is_held"] else item["doubts"],
            )
    return known


def _in_own_letters(key: str, order: str) -> str:
    return "".join(sorted(LETTERS[order.index(letter)] for letter in key)) if order else key


def covers(decision: Decision, order: str, answers: Iterable[str]) -> bool:
    """Whether all these answers were known. `order` gives the item's letter for each of the decision's."""
    if decision.keys is None:
        return True
    if order:
        known = {remap(parse_letters(key) or "", order) for key in decision.keys}
        return set(answers) <= known
    return set(map(comparable, answers)) <= set(map(comparable, decision.keys))
