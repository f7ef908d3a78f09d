"""What the desk shows: the queue, one entry, and what a decision for many would cover."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tcmqa.core.language import joined, stored
from tcmqa.core.text.letters import LETTERS
from tcmqa.corpus.merges import matching_letters
from tcmqa.release.results import ResultRow
from tcmqa.release.review.bulk import BulkPlan
from tcmqa.release.review.drafts import Draft, draft_of
from tcmqa.release.review.names import KIND_NAMES
from tcmqa.release.review.queue import LEFT_OUT, PAIR, Concern, Queue, QueueEntry, decisions_on
from tcmqa.release.review.votes import Votes, votes_on
from tcmqa.web.site.data_files import Said, in_all, said
from tcmqa.web.site.item_details import ShownItem
from tcmqa.web.site.shown_sheets import ShownSheet
from tcmqa.web.site.site_files import SiteFiles

_MOST_COPIES_SHOWN = 4


@dataclass
class Side:
    item: ShownItem
    sheets: list[list[ShownSheet]]  # of each copy
    votes: Votes
    merged_ids: list[str]


@dataclass
class Screen:
    entry: str
    subject: str
    state: str
    stamp: str
    concerns: list[Said]
    path: str
    reason: str | None  # of its first concern
    is_decided: bool = False  # since this release
    sides: list[Side] = field(default_factory=list)
    can_merge: bool = False
    draft: Draft | None = None
    text: str | None = None
    place: dict[str, int] | None = None
    sheets: list[ShownSheet] = field(default_factory=list)
    remedy: str | None = None


def concern_text(concern: Concern) -> str:
    return joined(": ", [KIND_NAMES[concern.kind], stored(concern.why)])


def listing(queue: Queue, reason: str, path: str) -> dict[str, Any]:
    """Each filter's choices are counted under the other filter."""
    standing = queue.standing()
    in_file = queue.open_entries(standing, "", path) + queue.open_entries(standing, "leftover", path)
    reasons = Counter(name for entry in in_file for name in {n for c in entry.concerns for n in (c.kind, c.reason)})
    files = Counter(entry.path for entry in queue.open_entries(standing, reason))
    ordered = sorted(
        reasons, key=lambda name: (list(KIND_NAMES).index(name.partition(": ")[0]), ": " in name, -reasons[name])
    )
    return {
        "entries": [entry.entry_id for entry in queue.open_entries(standing, reason, path)],
        "reasons": [(name, in_all(_reason_name(name)), reasons[name]) for name in ordered],
        "files": sorted(files.items()),
    }


def _reason_name(reason: str) -> str:
    kind, _colon, wording = reason.partition(": ")
    return "\u3000" + stored(wording) if wording else KIND_NAMES[kind]


def screen(site: SiteFiles, queue: Queue, reference: str) -> Screen:
    entry, standing = queue.entry(reference), queue.standing()
    concerns = [in_all(concern_text(concern)) for concern in entry.concerns]
    reason = next((concern.reason for concern in entry.concerns), None)
    shown = Screen(
        entry.entry_id, entry.subject, queue.state_of(entry, standing), site.stamp, concerns, entry.path, reason
    )
    if entry.subject == LEFT_OUT:
        left_out = queue.subjects.left_out[entry.entry_id]
        shown.draft, shown.text, shown.remedy = draft_of(left_out), left_out.text, left_out.remedy
        shown.is_decided = bool(decisions_on(left_out, standing))
        document = site.contents.document_number[left_out.document_id]
        shown.place = {"document": document, "page": left_out.page, "line": left_out.line}
        shown.sheets = list(map(site.sheets.shown, left_out.sheets(site.sheets.source)))
        return shown
    items = [queue.subjects.items[item_id] for item_id in entry.item_ids]
    votes = votes_on(site.results, list(entry.item_ids))
    for item in site.details.of(items, with_replies=False):
        copies = site.contents.copies_of([item.item_id])[:_MOST_COPIES_SHOWN]
        sheets_of_copies = [list(map(site.sheets.shown, site.sheets.source.of_copy(copy))) for copy in copies]
        aliases = site.results.rows("FROM aliases WHERE item_id = ? ORDER BY alias_id", item.item_id)
        shown.sides.append(
            Side(item, sheets_of_copies, votes[item.item_id], [a["alias_id"] for a in aliases if a.get("merged")])
        )
    shown.can_merge = entry.subject == PAIR and _can_merge(queue, entry)
    shown.is_decided = any(standing.pending[item_id] for item_id in entry.item_ids)
    return shown


def _can_merge(queue: Queue, pair: QueueEntry) -> bool:
    first, second = (queue.subjects.items[item_id]["options"] for item_id in pair.item_ids)
    return matching_letters(second, first) is not None


def preview(queue: Queue, plan: BulkPlan) -> dict[str, Any]:
    kinds = Counter(kind for entry in plan.entries for kind in {concern.kind for concern in entry.concerns})
    merges = [entry for entry, ruling in zip(plan.entries, plan.rulings, strict=True) if ruling.action == "merge"]
    return {
        "state": plan.state,
        "unmergeable": sum(not _can_merge(queue, entry) for entry in merges),
        "count": len(plan.entries),
        "passed_over": plan.passed_over,
        "kinds": [(in_all(KIND_NAMES[kind]), count) for kind, count in kinds.most_common()],
        "sample": [_in_brief(queue, entry) for entry in plan.sample],
    }


def _in_brief(queue: Queue, entry: QueueEntry) -> dict[str, Any]:
    brief = {"entry": entry.entry_id, "path": entry.path, "why": [said(concern.why) for concern in entry.concerns]}
    if entry.subject == LEFT_OUT:
        return brief | {"texts": [queue.subjects.left_out[entry.entry_id].text]}
    return brief | {"texts": [in_one_line(queue.subjects.items[item_id]) for item_id in entry.item_ids]}


def in_one_line(item: ResultRow) -> str:
    options = [f"{letter}. {text}" for letter, text in zip(LETTERS, item["options"], strict=False)]
    return " ".join([item["question"], *options, "→", item["answer"]])
