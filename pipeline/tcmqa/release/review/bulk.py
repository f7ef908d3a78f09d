"""One decision for all of a reason, of a file, or of both."""

import random
from dataclasses import dataclass

from tcmqa.core.storage.files import digest
from tcmqa.corpus.decisions import Defect
from tcmqa.corpus.distinct import KEYS_DIFFER
from tcmqa.errors import UsageError
from tcmqa.release.review.queue import ITEM, LEFT_OUT, PAIR, Queue, QueueEntry
from tcmqa.release.review.rulings import Action, Ruling

_SAMPLE_SIZE = 6
_ACTIONS: dict[tuple[str, str], Action] = {
    ("keep", ITEM): "keep",
    ("keep", PAIR): "separate",
    ("exclude", ITEM): "exclude",
    ("exclude", LEFT_OUT): "dismiss",
    ("merge", PAIR): "merge",
}


@dataclass(frozen=True)
class BulkPlan:
    entries: list[QueueEntry]
    rulings: list[Ruling]
    passed_over: int  # those that need a look of their own

    @property
    def state(self) -> str:
        return digest([(ruling.entry, ruling.action, ruling.state) for ruling in self.rulings])

    @property
    def sample(self) -> list[QueueEntry]:
        return random.Random(self.state).sample(self.entries, min(_SAMPLE_SIZE, len(self.entries)))

    def given(self, reason: str, defect: Defect | None) -> list[Ruling]:
        return [ruling.model_copy(update={"reason": reason, "defect": defect}) for ruling in self.rulings]


def plan_for_all(queue: Queue, action: str, reason: str, path: str) -> BulkPlan:
    """`action` is keep, exclude or merge for what is in the queue; or `exclude file`, for all of a file's items."""
    standing = queue.standing()
    if not (path if action == "exclude file" else reason or path):
        raise UsageError("choose a reason or a file first")
    matching = queue.open_entries(standing, reason, path)
    if action == "exclude file":
        own = [item_id for item_id, item in queue.subjects.items.items() if item["path"] == path]
        elsewhere = (
            "SELECT item_id FROM item_sources JOIN documents USING (document_id) WHERE path != ? AND len(doubts) = 0"
        )
        printed_elsewhere = {row["item_id"] for row in queue.results.rows(elsewhere, path)}
        matching = [queue.entry(item_id) for item_id in own if not standing.is_excluded(item_id)]
        entries, action = [entry for entry in matching if entry.entry_id not in printed_elsewhere], "exclude"
    else:
        entries = [
            e for e in matching if (action, e.subject) in _ACTIONS and (action != "keep" or _may_keep(e, reason))
        ]
    rulings = [
        Ruling(entry=e.entry_id, action=_ACTIONS[action, e.subject], state=queue.state_of(e, standing)) for e in entries
    ]
    return BulkPlan(entries, rulings, len(matching) - len(entries))


def _may_keep(entry: QueueEntry, reason: str) -> bool:
    """Keeping dismisses every concern, also one that was not chosen. Nobody has picked a key for a conflict."""
    is_disputed = any(concern.kind == "conflict" or concern.why == KEYS_DIFFER for concern in entry.concerns)
    return not is_disputed and all(concern.is_of(reason) for concern in entry.concerns if reason)
