"""A decision covers only the keys that were known when it was made."""

from collections.abc import Iterable

from tcmqa.core.project import Project
from tcmqa.core.stage import Observed
from tcmqa.core.storage.files import digest, locked, read_json, write_json
from tcmqa.core.storage.last_release import rows_of_last_release
from tcmqa.core.text.letters import LETTERS, parse_letters, remap
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.decisions import Decision, Decisions, load_decisions

_PUBLISHED = """
    SELECT alias_id, any_value(a.option_order) AS option_order, list(DISTINCT printed_answer) AS keys,
        any_value(status) = 'conflict' AS is_conflict, list(DISTINCT d.reason) AS reasons
    FROM aliases a JOIN items USING (item_id) JOIN item_sources USING (item_id) LEFT JOIN decisions d USING (item_id)
    WHERE alias_id IN (SELECT unnest(?::TEXT[])) GROUP BY alias_id
"""


@Observed
def decisions(project: Project) -> Decisions:
    """`tcmqa review` writes a decision's `keys`. One without gets those of the release that its author last saw."""
    written = load_decisions(project)
    lacking = [decision for decision in written.decision if decision.keys is None and decision.action != "exclude"]
    if not lacking:
        return written
    path = project.pins / "decided_keys.json"
    with locked(project.lock("decided-keys")):
        pinned: dict[str, list[str]] = (read_json(path) or {}).get("keys", {})
        if new := _as_published(project, [decision for decision in lacking if _name(decision) not in pinned]):
            pinned |= new
            write_json(path, {"keys": pinned})
    known = [d.model_copy(update={"keys": pinned.get(_name(d))}) if d.keys is None else d for d in written.decision]
    return written.model_copy(update={"decision": known})


@Observed
def corrections(project: Project) -> list[Decision]:
    return [decision for decision in decisions(project).decision if decision.action == "correct"]


def _name(decision: Decision) -> str:
    return digest(decision.item, decision.action, decision.answer, decision.reason)


def _as_published(project: Project, decisions: list[Decision]) -> dict[str, list[str]]:
    if not decisions:
        return {}
    rows = rows_of_last_release(project.root, _PUBLISHED, [decision.item for decision in decisions])
    items = {row["alias_id"]: row for row in rows}
    known = {}
    for decision in decisions:
        if item := items.get(decision.item):
            was_overtaken = item["is_conflict"] and decision.reason in item["reasons"]
            keys = [_in_own_letters(key, item["option_order"]) for key in item["keys"]]
            known[_name(decision)] = [] if was_overtaken else sorted(keys)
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
