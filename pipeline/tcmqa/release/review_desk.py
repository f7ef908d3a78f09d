"""What the review commands do."""

import random
from collections import Counter
from typing import Any

from tcmqa.core.project import Project
from tcmqa.core.text.letters import LETTERS
from tcmqa.corpus.decision_batches import add_batch
from tcmqa.corpus.decisions import Decisions, PageCheck, load_decisions
from tcmqa.errors import UsageError
from tcmqa.release.lineage import find_item
from tcmqa.release.results import Results
from tcmqa.release.review.drafts import Draft, draft_of
from tcmqa.release.review.queue import ITEM, LEFT_OUT, Queue
from tcmqa.release.review.rulings import Action, Ruling, record

_KINDS_ON_ITEMS = ("flagged", "conflict", "held", "suspect key", "warning")
_SHOWN = ("item_id", "question", "options", "answer", "path", "page", "line")


def review_queue(project: Project, results: Results, everything: bool = False) -> list[dict[str, Any]]:
    """A row for each kind of concern on an item. `everything` adds alarms, pairs, rejections and the audit sample."""
    queue, rows = Queue(project, results), []
    for entry in queue.open_entries(queue.standing()):
        if entry.subject == LEFT_OUT:
            left_out = queue.subjects.left_out[entry.entry_id]
            shown: dict[str, Any] = {
                "question": left_out.text,
                "options": [],
                "answer": left_out.answer or "",
                "item_id": None,
            }
            shown |= {"path": left_out.path, "page": left_out.page, "line": left_out.line}
        else:
            shown = {name: queue.subjects.items[entry.item_ids[-1]][name] for name in _SHOWN}
        for kind in dict.fromkeys(concern.kind for concern in entry.concerns):
            why = "; ".join(concern.why for concern in entry.concerns if concern.kind == kind)
            rows.append({"id": entry.entry_id, "kind": kind, "why": why} | shown)
    if everything:
        return rows
    return [row for kind in _KINDS_ON_ITEMS for row in rows if row["kind"] == kind]


def decide_all(
    project: Project, results: Results, references: list[str], action: Action, reason: str, **given: Any
) -> list[str]:
    """As one batch, which the next run applies. `options` are by letter. Returns the ids."""
    if not reason.strip():
        raise UsageError("a decision needs a --reason")
    queue, texts = Queue(project, results), given.pop("options", None) or {}
    rulings = []
    for entry in {entry.entry_id: entry for entry in map(queue.entry, references)}.values():
        ruling = Ruling(entry=entry.entry_id, action=action, reason=reason, **given)
        if entry.subject == LEFT_OUT:
            ruling = _completed(ruling, draft_of(queue.subjects.left_out[entry.entry_id]), texts)
        elif texts and entry.subject == ITEM:
            options = _edited(queue.subjects.items[entry.entry_id]["options"], texts, entry.entry_id, may_add=False)
            ruling = ruling.model_copy(update={"options": options})
        rulings.append(ruling)
    record(queue, rulings)
    return [ruling.entry for ruling in rulings]


def _completed(ruling: Ruling, draft: Draft, texts: dict[str, str]) -> Ruling:
    if ruling.action == "exclude":
        return ruling.model_copy(update={"action": "dismiss"})
    options = _edited(draft.options, texts, ruling.entry, may_add=True)
    read = {"question": ruling.question or draft.question, "answer": ruling.answer or draft.answer, "options": options}
    return ruling.model_copy(update=read)


def _edited(options: list[str], texts: dict[str, str], entry_id: str, may_add: bool) -> list[str]:
    edited = dict(zip(LETTERS, options, strict=False)) | texts
    if unknown := set(edited) - set(LETTERS[: len(edited) if may_add else len(options)]):
        raise UsageError(f"item {entry_id} has no option {min(unknown)}")
    return [edited[letter] for letter in sorted(edited)]


def decide(project: Project, results: Results, reference: str, action: Action, reason: str, **given: Any) -> str:
    return decide_all(project, results, [reference], action, reason, **given)[0]


def merge(project: Project, results: Results, references: list[str], reason: str) -> list[str]:
    """Into the first."""
    first = find_item(results, references[0])
    return decide_all(project, results, [f"{first}+{other}" for other in references[1:]], "merge", reason, other=first)


def separate(project: Project, results: Results, first: str, second: str, reason: str) -> str:
    """Two items, or an item and an id that was merged into it."""
    item_id, other_id = find_item(results, first), find_item(results, second)
    if item_id != other_id:
        return decide(project, results, f"{item_id}+{other_id}", "separate", reason)
    merged = [row["alias_id"] for row in results.rows("FROM aliases WHERE item_id = ?", item_id) if row.get("merged")]
    named = [alias for alias in merged if alias.startswith((first, second))]
    if len(named) != 1:
        ids = ", ".join(merged) or "none; exact copies cannot be parted"
        raise UsageError(f"give item {item_id} and one of the ids that were merged into it: {ids}")
    return f"{decide(project, results, item_id, 'separate', reason, other=named[0])}+{named[0]}"


def draw_checks(project: Project, results: Results, size: int, seed: int) -> list[dict[str, Any]]:
    """Add a random sample of scored items to check against their pages. Returns all that are pending."""
    queue = Queue(project, results)
    scored = sorted(
        item_id for item_id, item in queue.subjects.items.items() if item["scored"] and not item["derived_from"]
    )

    def drawn(decisions: Decisions) -> list[PageCheck]:
        earlier = queue.standing(decisions).checks
        pool = [item_id for item_id in scored if item_id not in earlier]
        return [PageCheck(item=item_id) for item_id in random.Random(seed).sample(pool, min(size, len(pool)))]

    add_batch(project, drawn)
    pending = queue.open_entries(queue.standing(), "check")
    return [{name: queue.subjects.items[entry.item_ids[0]][name] for name in _SHOWN} for entry in pending]


def record_check(project: Project, references: str | list[str], verdict: Any, note: str | None) -> Counter[str]:
    """Only a drawn item takes a verdict: hand-picked ones would bias the error rate. Returns the tally."""

    def checked(decisions: Decisions, reference: str) -> PageCheck:
        named = [check for check in decisions.check if check.item.startswith(reference.removeprefix("check-"))]
        if len(named) != 1:
            raise UsageError(f'"{reference}" is not one item of the sample; draw one with `tcmqa review sample`')
        return PageCheck(item=named[0].item, verdict=verdict, note=note or named[0].note)

    listed = [references] if isinstance(references, str) else references
    add_batch(project, lambda decisions: [checked(decisions, reference) for reference in listed])
    return Counter(check.verdict for check in load_decisions(project).check)
