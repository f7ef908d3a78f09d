"""All that needs a person, the most consequential first."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from tcmqa.core.project import Project
from tcmqa.core.storage.files import digest
from tcmqa.corpus.decisions import Decisions, LeftOutDecision, load_decisions
from tcmqa.corpus.left_out import place_name
from tcmqa.errors import UsageError
from tcmqa.release.key_findings import alarms_of, top_suspects, why_suspect
from tcmqa.release.lineage import find_item
from tcmqa.release.results import Results
from tcmqa.release.review.duplicates import possible_duplicates
from tcmqa.release.review.names import KIND_NAMES
from tcmqa.release.review.standing import Standing, applied_in
from tcmqa.release.review.subjects import LeftOut, Subjects

ITEM, PAIR, CHECK, LEFT_OUT = "item", "pair", "check", "left out"
_CHECK_START = "check-"
_RANKS = {kind: rank for rank, kind in enumerate(KIND_NAMES)}
_PRINTED_KEYS = """
    SELECT item_id, string_agg(printed_answer || ' in ' || path || ' p.' || page || ' l.' || line, '; '
        ORDER BY path, page, line) AS keys
    FROM items JOIN item_sources USING (item_id) JOIN documents USING (document_id)
        WHERE items.status = 'conflict' GROUP BY ALL ORDER BY ALL
"""


@dataclass(frozen=True)
class Concern:
    kind: str
    why: str

    @property
    def reason(self) -> str:
        """What it is filtered by: its kind, and the fixed part of its words where those tell causes apart."""
        has_causes = self.kind in ("held", "rejected", "warning", "duplicate", "alarm")
        return f"{self.kind}: {self.why.partition(': ')[0]}" if has_causes else self.kind

    def is_of(self, reason: str) -> bool:
        return reason in (self.kind, self.reason)


@dataclass(frozen=True)
class QueueEntry:
    entry_id: str
    subject: str  # item, pair, check or left out
    path: str
    item_ids: tuple[str, ...] = ()
    concerns: list[Concern] = field(default_factory=list)


class Queue:
    """What the release doubts is found once. What is still open is asked of decisions.toml each time."""

    def __init__(self, project: Project, results: Results) -> None:
        self.subjects, self.results = Subjects(project, results), results
        self._applied = applied_in(self.subjects)

    def standing(self, decisions: Decisions | None = None) -> Standing:
        return Standing(self.subjects, self._applied, decisions or load_decisions(self.subjects.project))

    def open_entries(self, standing: Standing, reason: str = "", path: str = "") -> list[QueueEntry]:
        """Leftover text is mostly no question, so it comes only when it is asked for."""
        pending = [item_id for item_id, check in standing.checks.items() if check.verdict == "pending"]
        checks = [self._check(item_id) for item_id in pending if item_id in self.subjects.items]
        found = []
        for entry in (*self._doubted.values(), *checks):
            concerns = [concern for concern in entry.concerns if self._is_open(entry, concern, standing)]
            is_wanted = any(c.is_of(reason) if reason else c.kind != "leftover" for c in concerns)
            if is_wanted and path in ("", entry.path):
                found.append(replace(entry, concerns=concerns))
        return sorted(found, key=lambda entry: _RANKS[entry.concerns[0].kind])

    def entry(self, reference: str) -> QueueEntry:
        """Any item or two, as `ID+ID`, can be decided on, although nothing doubts them."""
        if reference in self._doubted:
            return self._doubted[reference]
        if reference.startswith(_CHECK_START) and reference.removeprefix(_CHECK_START) in self.subjects.items:
            return self._check(reference.removeprefix(_CHECK_START))
        first, _, second = reference.partition("+")
        if first in self.subjects.items and second:
            if (other := find_item(self.results, second.strip())) == first:
                raise UsageError("these are already one item")
            return self._doubted.get(f"{first}+{other}") or self._about(PAIR, first, other)
        item_id = reference if reference in self.subjects.items else find_item(self.results, reference)
        return self._doubted.get(item_id) or self._about(ITEM, item_id)

    def state_of(self, entry: QueueEntry, standing: Standing) -> str:
        """Changes with all that a decision on it would rest on, and with any other decision on it."""
        if entry.subject == LEFT_OUT:
            left_out = self.subjects.left_out[entry.entry_id]
            return digest(left_out.text, left_out.answer, len(decisions_on(left_out, standing)))[:10]
        items = [self.subjects.items[item_id] for item_id in entry.item_ids]
        shown = [[item[name] for name in ("question", "options", "answer", "also_right")] for item in items]
        first = entry.item_ids[0]
        if entry.subject == CHECK:
            return digest(shown, first in standing.checks and standing.checks[first].verdict)[:10]
        if entry.subject == PAIR:
            return digest(shown, len(standing.on_pair[frozenset(entry.item_ids)]))[:10]
        known = items[0]["printed_keys"], items[0]["printed_doubts"], len(self.subjects.flags[first])
        return digest(shown, known, len(standing.on_item[first]))[:10]

    def _about(self, subject: str, *item_ids: str) -> QueueEntry:
        return QueueEntry("+".join(item_ids), subject, self.subjects.items[item_ids[-1]]["path"], item_ids)

    def _check(self, item_id: str) -> QueueEntry:
        concern = Concern("check", "it was drawn at random, to be checked against its page")
        return replace(self._about(CHECK, item_id), entry_id=_CHECK_START + item_id, concerns=[concern])

    @cached_property
    def _doubted(self) -> dict[str, QueueEntry]:
        entries: dict[str, QueueEntry] = {}
        for item_id, concern in self._concerns_on_items():
            entries.setdefault(item_id, self._about(ITEM, item_id)).concerns.append(concern)
        for twins in possible_duplicates(list(self.subjects.items.values())):
            entry = replace(self._about(PAIR, twins.first, twins.second), concerns=[Concern("duplicate", twins.why)])
            entries[entry.entry_id] = entry
        for left_out_id, left_out in self.subjects.left_out.items():
            concern = (
                Concern("rejected", left_out.reason)
                if left_out.reason
                else Concern("leftover", "it is part of no item")
            )
            entries[left_out_id] = QueueEntry(left_out_id, LEFT_OUT, left_out.path, concerns=[concern])
        return entries

    def _concerns_on_items(self) -> Iterator[tuple[str, Concern]]:
        items = self.subjects.items
        for found in alarms_of(self.results):
            members = self.results.rows("SELECT item_id FROM slices WHERE slice = ?", found.alarm.slice)
            alarmed = {row["item_id"] for row in members}
            yield from ((item_id, Concern("alarm", found.text)) for item_id in items if item_id in alarmed)
        for suspect in top_suspects(self.results):
            yield suspect.item_id, Concern("suspect key", why_suspect(suspect))
        for item_id in (item_id for item_id, item in items.items() if item["status"] == "flagged"):
            given = self.subjects.flags[item_id]
            flags = "1 flag" if len(given) == 1 else f"{len(given)} flags"
            yield item_id, Concern("flagged", f"{flags}: {'; '.join(filter(None, given)) or 'no reason given'}")
        for row in self.results.rows(_PRINTED_KEYS):
            yield row["item_id"], Concern("conflict", f"its copies print {row['keys']} (in this item's letters)")
        for kind, column in (("held", "doubts"), ("warning", "warnings")):
            yield from ((item_id, Concern(kind, why)) for item_id, item in items.items() for why in item[column])

    def _is_open(self, entry: QueueEntry, concern: Concern, standing: Standing) -> bool:
        """An item that has a decision comes back only with a new flag, key or doubt."""
        if entry.subject == LEFT_OUT:
            return not decisions_on(self.subjects.left_out[entry.entry_id], standing)
        if entry.subject == CHECK:
            return True
        if any(map(standing.is_excluded, entry.item_ids)):
            return False
        if entry.subject == PAIR:
            return not standing.on_pair[frozenset(entry.item_ids)]
        if not (decisions := standing.on_item[entry.entry_id]):
            return True
        if concern.kind not in ("flagged", "conflict", "held"):
            return False
        flags_then = decisions[-1].flags
        has_new_flag = (
            concern.kind == "flagged"
            and flags_then is not None
            and len(self.subjects.flags[entry.entry_id]) > flags_then
        )
        return has_new_flag or not standing.pending[entry.entry_id]


def place_of(left_out: LeftOut) -> str:
    return place_name(left_out.document_id, left_out.page, left_out.line, left_out.text)


def decisions_on(left_out: LeftOut, standing: Standing) -> list[LeftOutDecision]:
    return standing.on_left_out[left_out.left_out_id] or standing.on_left_out[place_of(left_out)]
