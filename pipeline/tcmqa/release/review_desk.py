"""What needs a human, and what the maintainer decides about it."""

import random
from collections import Counter, defaultdict
from typing import Any

import tomlkit

from tcmqa.core.project import Project
from tcmqa.core.storage.last_release import ITEMS
from tcmqa.core.text.letters import LETTERS
from tcmqa.corpus.all_items import corpus, current_ids
from tcmqa.corpus.decisions import editing_decisions, load_decisions
from tcmqa.corpus.distinct import KEYS_DIFFER, corrected_answer
from tcmqa.corpus.known_keys import EVIDENCE
from tcmqa.errors import UsageError
from tcmqa.release.key_findings import top_suspects, why_suspect
from tcmqa.release.lineage import find_item
from tcmqa.release.results import Results
from tcmqa.study.responses import responses
from tcmqa_schemas.corpus import Item, Response
from tcmqa_schemas.tables import as_records


def review_queue(project: Project, results: Results) -> list[dict[str, Any]]:
    """Most pressing first. An item that has a decision comes back only with a new flag, key or doubt."""
    current = {row["alias_id"]: row["item_id"] for row in results.rows("FROM aliases")}
    decisions = load_decisions(project).decision
    decided = {current.get(decision.item): decision for decision in decisions}
    applied = Counter(row["item_id"] for row in results.rows("SELECT item_id FROM decisions"))
    pending = Counter(current.get(decision.item) for decision in decisions) - applied
    reasons = _flag_reasons(project)
    doubts = []
    for row in results.rows("SELECT item_id FROM items WHERE status = 'flagged' ORDER BY item_id"):
        given = reasons[row["item_id"]]
        flags = "1 flag" if len(given) == 1 else f"{len(given)} flags"
        doubts.append((row["item_id"], "flagged", f"{flags}: {'; '.join(filter(None, given)) or 'no reason given'}"))
    query = """
        SELECT item_id, string_agg(printed_answer || ' in ' || path || ' p.' || page || ' l.' || line, '; '
            ORDER BY path, page, line) AS keys
        FROM items JOIN item_sources USING (item_id) JOIN documents USING (document_id)
            WHERE items.status = 'conflict' GROUP BY ALL ORDER BY ALL
    """
    doubts += [(row["item_id"], "conflict", f"its copies print {row['keys']}") for row in results.rows(query)]
    query = f"""
        SELECT item_id, items.doubts
        FROM {ITEMS} items JOIN item_sources USING (item_id) JOIN documents USING (document_id)
        WHERE len(items.doubts) > 0 AND merged IS NULL ORDER BY path, page, line, item_id
    """
    doubts += [(row["item_id"], "held", "; ".join(row["doubts"])) for row in results.rows(query)]
    doubts += [(suspect.item_id, "suspect key", why_suspect(suspect)) for suspect in top_suspects(results)]
    query = "SELECT item_id, warnings FROM items WHERE len(warnings) > 0 ORDER BY item_id"
    doubts += [(row["item_id"], "warning", "; ".join(row["warnings"])) for row in results.rows(query)]

    def is_open(item_id: str, kind: str) -> bool:
        decision = decided.get(item_id)
        if not decision:
            return True
        if kind not in ("flagged", "conflict", "held") or decision.action == "exclude":
            return False
        has_new_flag = kind == "flagged" and decision.flags is not None and len(reasons[item_id]) > decision.flags
        return item_id not in pending or has_new_flag

    doubts = [doubt for doubt in doubts if is_open(*doubt[:2])]
    items = _placed(results, [item_id for item_id, _, _ in doubts])
    return [{"item_id": item_id, "kind": kind, "why": why} | items[item_id] for item_id, kind, why in doubts]


def _flag_reasons(project: Project) -> dict[str, list[str | None]]:
    """From the project, not the release, which holds no free text of practitioners. By every id of an item, since
    the release may know it by an earlier one."""
    reasons = defaultdict(list)
    for item_id, is_flagged, reason in responses(project).columns(Response, "item_id", "flagged", "reason"):
        if is_flagged:
            reasons[item_id].append(reason)
    for alias_id, item_id in current_ids(corpus(project)).items():
        if item_id in reasons:
            reasons[alias_id] = reasons[item_id]
    return reasons


def _placed(results: Results, item_ids: list[str]) -> dict[str, dict[str, Any]]:
    query = """
        SELECT item_id, question, options, answer, path, page, line
        FROM items JOIN item_sources USING (item_id) JOIN documents USING (document_id)
        WHERE merged IS NULL AND item_id IN (SELECT unnest(?::TEXT[]))
    """
    return {row["item_id"]: row for row in results.rows(query, item_ids)}


def decide(project: Project, results: Results, reference: str, action: str, reason: str, **correction: Any) -> str:
    """Append a decision, which the next run applies. Letters are those that the item shows."""
    item_id = find_item(results, reference)
    (item,) = as_records(Item, results.arrow(f"FROM {ITEMS} WHERE item_id = ?", item_id))
    correction = {name: value for name, value in correction.items() if value}
    letters = LETTERS[: len(item.options)]
    if "answer" in correction and not corrected_answer(item, correction["answer"], letters):
        options = ", ".join(letters)
        raise UsageError(f'"{correction["answer"]}" cannot be the answer of an item with the options {options}')
    if unknown := set(correction.get("options", ())) - set(letters):
        raise UsageError(f"item {item_id} has no option {min(unknown)}")
    if action == "correct" and not correction:
        raise UsageError("say what to correct: --answer, --question or --option")
    if item.derived_from and action == "correct":
        raise UsageError(
            f"item {item_id} is built from item {item.derived_from}; correct that one, or exclude this one"
        )
    if action == "keep" and (item.status == "conflict" or KEYS_DIFFER in item.doubts):
        action, correction = "correct", {"answer": item.answer}  # so that the file says which key was chosen
    if not reason.strip():
        raise UsageError("a decision needs a --reason")
    flags = len(_flag_reasons(project)[item_id])
    entry = tomlkit.table()
    entry.update({"item": item_id, "action": action, **correction, "reason": reason, "flags": flags})
    if action != "exclude":
        (known,) = results.rows(f"SELECT keys, doubts FROM {EVIDENCE} WHERE item_id = ?", item_id)
        entry.update({name: listed for name, listed in known.items() if listed})
    with editing_decisions(project, "decision") as entries:
        entries.append(entry)
    return item_id


def draw_checks(project: Project, results: Results, size: int, seed: int) -> list[dict[str, Any]]:
    """Add a random sample of scored items to check against their pages. Returns all that are pending."""
    drawn = {check.item for check in load_decisions(project).check}
    scored = results.rows("SELECT item_id FROM items WHERE scored AND derived_from IS NULL ORDER BY item_id")
    pool = [row["item_id"] for row in scored if row["item_id"] not in drawn]
    with editing_decisions(project, "check") as entries:
        for item_id in random.Random(seed).sample(pool, min(size, len(pool))):
            entries.append({"item": item_id, "verdict": "pending"})
        pending = [entry["item"] for entry in entries if entry.get("verdict", "pending") == "pending"]
    return list(_placed(results, [str(item_id) for item_id in pending]).values())


def record_check(project: Project, reference: str, verdict: str, note: str | None) -> Counter[str]:
    """Only a drawn item takes a verdict: hand-picked ones would bias the error rate. Returns the tally."""
    with editing_decisions(project, "check") as entries:
        named = [entry for entry in entries if entry["item"].startswith(reference)]
        if len(named) != 1:
            raise UsageError(f'"{reference}" is not one item of the sample; draw one with `tcmqa review sample`')
        named[0].update({"verdict": verdict} | ({"note": note} if note else {}))
        return Counter(str(entry.get("verdict", "pending")) for entry in entries)
