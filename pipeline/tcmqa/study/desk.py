"""One practitioner's way through their items, and the clock on each."""

import hashlib
import json
import sqlite3
import time
from dataclasses import dataclass, field

from tcmqa.core.text.letters import LETTERS
from tcmqa.study.database import log_event
from tcmqa.study.domains import DOMAINS, MOST_DOMAINS, RATINGS

# Someone who closed the page without pausing was not thinking all that time.
LONGEST_STRETCH_SECONDS = 600
_LONGEST_REASON = 1000


@dataclass(frozen=True)
class Shown:
    item_id: str
    question: str
    options: list[str]
    is_multi: bool
    is_paused: bool
    position: int
    total: int
    draft_key: str  # under which the browser keeps this person's unsent entries for this item


@dataclass
class Entered:
    letters: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    difficulty: str = ""
    reason: str = ""

    @property
    def report(self) -> str:
        return self.reason.strip()[:_LONGEST_REASON]

    @property
    def is_only_a_report(self) -> bool:
        return bool(self.report) and not (self.letters or self.domains or self.difficulty)

    def lacking(self, item: Shown) -> list[str]:
        """The fields that keep this from being a whole answer."""
        letters, domains = set(self.letters), set(self.domains)
        is_whole = {
            "answer": 0 < len(letters) <= (len(item.options) if item.is_multi else 1)
            and letters <= set(LETTERS[: len(item.options)]),
            "domains": 0 < len(domains) <= MOST_DOMAINS and domains <= set(DOMAINS),
            "difficulty": self.difficulty in map(str, RATINGS),
        }
        return [name for name, holds in is_whole.items() if not holds]


class Desk:
    """Use within one transaction."""

    def __init__(self, db: sqlite3.Connection, person: int) -> None:
        self._db, self._person = db, person

    def open_item(self, item_id: str | None = None) -> Shown | None:
        """The next unanswered item; or the named one, if it is this person's and unanswered."""
        query = """
            SELECT i.*, a.is_paused, (SELECT created FROM study) AS created,
                (SELECT count(*) FROM responses WHERE practitioner_id = :person) + 1 AS place,
                (SELECT count(*) FROM assignments WHERE practitioner_id = :person) AS total
            FROM assignments a JOIN items i USING (item_id) LEFT JOIN responses r USING (practitioner_id, item_id)
            WHERE a.practitioner_id = :person AND r.at IS NULL AND (:item IS NULL OR item_id = :item)
            ORDER BY a.position LIMIT 1
        """
        row = self._db.execute(query, {"person": self._person, "item": item_id}).fetchone()
        if not row:
            return None
        # Another study served later at the same address numbers its people from 1 too.
        draft = f"{row['created']} {self._person} {row['item_id']}"
        return Shown(
            item_id=row["item_id"],
            question=row["question"],
            options=json.loads(row["options"]),
            is_multi=row["is_multi"],
            is_paused=row["is_paused"],
            position=row["place"],
            total=row["total"],
            draft_key=hashlib.sha256(draft.encode()).hexdigest()[:16],
        )

    def has_answered(self, item_id: str) -> bool:
        query = "SELECT 1 FROM responses WHERE practitioner_id = ? AND item_id = ?"
        return self._db.execute(query, (self._person, item_id)).fetchone() is not None

    def show(self, item: Shown) -> None:
        self._clock(item, "shown", running=True)

    def pause(self, item: Shown) -> None:
        self._clock(item, "paused", running=False, paused=True)

    def resume(self, item: Shown) -> None:
        self._clock(item, "resumed", running=False)

    def answer(self, item: Shown, entered: Entered) -> list[str]:
        """Store all that was entered, a typed report too; or store nothing, and return what the answer lacks."""
        lacking = entered.lacking(item)
        if lacking and not entered.is_only_a_report:
            log_event(self._db, self._person, item.item_id, "incomplete")
            return lacking
        self._store(item, entered, flagged=bool(entered.report))
        return []

    def flag(self, item: Shown, entered: Entered) -> None:
        """With the answer, if a whole one was entered: it counts should the flag be dismissed."""
        self._store(item, entered, flagged=True)

    def _store(self, item: Shown, entered: Entered, flagged: bool) -> None:
        vote = Entered() if entered.lacking(item) else entered
        seconds = self._clock(item, "flagged" if flagged else "answered", running=False)
        row = (
            self._person,
            item.item_id,
            "".join(sorted(set(vote.letters))) or None,
            json.dumps([domain for domain in DOMAINS if domain in vote.domains], ensure_ascii=False),
            int(vote.difficulty) if vote.difficulty else None,
            round(seconds, 2),
            flagged,
            entered.report or None,
            time.time(),
        )
        self._db.execute("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _clock(self, item: Shown, event: str, running: bool, paused: bool = False) -> float:
        """Add the stretch since the item was last shown, and return its time so far."""
        query = """
            UPDATE assignments SET seconds = seconds + coalesce(max(min(:now - shown_at, :longest), 0), 0),
                shown_at = CASE WHEN :running THEN :now END, is_paused = :paused
            WHERE practitioner_id = :person AND item_id = :item RETURNING seconds
        """
        named = {"now": time.time(), "longest": LONGEST_STRETCH_SECONDS, "running": running, "paused": paused}
        log_event(self._db, self._person, item.item_id, event)
        return self._db.execute(query, named | {"person": self._person, "item": item.item_id}).fetchall()[0][0]
