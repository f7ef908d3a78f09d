"""One practitioner's way through their items, and the clock on each."""

import json
import sqlite3
import time
from dataclasses import dataclass, field

from tcmqa.study.database import log_event
from tcmqa.study.domains import DOMAINS, MOST_DOMAINS, RATINGS
from tcmqa.text.letters import LETTERS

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


@dataclass
class Entered:
    letters: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    difficulty: str = ""
    reason: str = ""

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
            SELECT i.*, a.is_paused,
                (SELECT count(*) FROM responses WHERE practitioner_id = :person) + 1 AS place,
                (SELECT count(*) FROM assignments WHERE practitioner_id = :person) AS total
            FROM assignments a JOIN items i USING (item_id) LEFT JOIN responses r USING (practitioner_id, item_id)
            WHERE a.practitioner_id = :person AND r.at IS NULL AND (:item IS NULL OR item_id = :item)
            ORDER BY a.position LIMIT 1
        """
        row = self._db.execute(query, {"person": self._person, "item": item_id}).fetchone()
        if not row:
            return None
        return Shown(
            row["item_id"],
            row["question"],
            json.loads(row["options"]),
            row["is_multi"],
            row["is_paused"],
            row["place"],
            row["total"],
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
        """Store the answer if it is whole; else return what it lacks."""
        if lacking := entered.lacking(item):
            log_event(self._db, self._person, item.item_id, "incomplete")
        else:
            domains = [domain for domain in DOMAINS if domain in entered.domains]
            self._store(item, "".join(sorted(set(entered.letters))), domains, int(entered.difficulty), None)
        return lacking

    def flag(self, item: Shown, entered: Entered) -> None:
        """With the answer, if a whole one was entered: it counts should the flag be dismissed."""
        reason = entered.reason.strip()[:_LONGEST_REASON]
        if entered.lacking(item):
            self._store(item, None, [], None, reason)
        else:
            self._store(
                item,
                "".join(sorted(set(entered.letters))),
                sorted(set(entered.domains)),
                int(entered.difficulty),
                reason,
            )

    def _store(
        self, item: Shown, letters: str | None, domains: list[str], difficulty: int | None, flag: str | None
    ) -> None:
        seconds = self._clock(item, "answered" if flag is None else "flagged", running=False)
        row = (
            letters,
            json.dumps(domains, ensure_ascii=False),
            difficulty,
            round(seconds, 2),
            flag is not None,
            flag or None,
            time.time(),
        )
        self._db.execute("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (self._person, item.item_id, *row))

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
