"""One practitioner's way through their items, and the clock on each."""

import hashlib
import json
import sqlite3
import time
from dataclasses import dataclass, field

from tcmqa.core.text.letters import LETTERS
from tcmqa.study.database import log_event
from tcmqa.study.domains import DOMAINS, MOST_DOMAINS, RATINGS
from tcmqa.study.text_answers import LONGEST_TEXT, TextItem, answer_text, text_item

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
    as_text: TextItem | None = None  # None for a choice item


@dataclass
class Entered:
    letters: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    difficulty: str = ""
    reason: str = ""
    text: str = ""
    confirmed: str = ""  # the `mark` of the text whose reading the person has seen

    @property
    def written(self) -> str:
        return answer_text(self.text)

    @property
    def mark(self) -> str:
        return hashlib.sha256(self.written.encode(errors="replace")).hexdigest()[:16]

    @property
    def report(self) -> str:
        return self.reason.strip()[:_LONGEST_REASON]

    @property
    def is_only_a_report(self) -> bool:
        return bool(self.report) and not (self.letters or self.written or self.domains or self.difficulty)

    def lacking(self, item: Shown) -> list[str]:
        """The fields that keep this from being a whole answer."""
        domains = set(self.domains)
        is_whole = {
            **(self._text_checks(item.as_text) if item.as_text else {"answer": self._has_letters(item)}),
            "domains": 0 < len(domains) <= MOST_DOMAINS and domains <= set(DOMAINS),
            "difficulty": self.difficulty in map(str, RATINGS),
        }
        return [name for name, holds in is_whole.items() if not holds]

    def is_unconfirmed(self, item: Shown) -> bool:
        """A text counts only once its writer has seen how it is read, unless it is taken just as it is."""
        understood = item.as_text and item.as_text.understand(self.written)
        return bool(understood and understood.reading != self.written and self.confirmed != self.mark)

    def _has_letters(self, item: Shown) -> bool:
        letters, most = set(self.letters), len(item.options) if item.is_multi else 1
        return 0 < len(letters) <= most and letters <= set(LETTERS[: len(item.options)])

    def _text_checks(self, item: TextItem) -> dict[str, bool]:
        if not self.written:
            return {"text": False}
        if len(self.written) > LONGEST_TEXT:
            return {"brevity": False}
        if not (understood := item.understand(self.written)):
            return {"reading": False}
        return {"types": not understood.unasked_types}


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
        format_name = dict(row).get("format")
        return Shown(
            item_id=row["item_id"],
            question=row["question"],
            options=json.loads(row["options"]),
            is_multi=row["is_multi"],
            is_paused=row["is_paused"],
            position=row["place"],
            total=row["total"],
            draft_key=hashlib.sha256(draft.encode()).hexdigest()[:16],
            as_text=text_item(format_name, row["question"], row["hints"]) if format_name else None,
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
        return self._store(item, entered, flagged=bool(entered.report))

    def flag(self, item: Shown, entered: Entered) -> list[str]:
        """With the answer, if a whole one was entered: it counts should the flag be dismissed."""
        return self._store(item, entered, flagged=True)

    def _store(self, item: Shown, entered: Entered, flagged: bool) -> list[str]:
        vote = Entered() if entered.lacking(item) else entered
        if vote.is_unconfirmed(item):
            log_event(self._db, self._person, item.item_id, "read back")
            return ["confirmation"]
        answer = vote.written if item.as_text else "".join(sorted(set(vote.letters)))
        seconds = self._clock(item, "flagged" if flagged else "answered", running=False)
        row = (
            self._person,
            item.item_id,
            answer or None,
            json.dumps([domain for domain in DOMAINS if domain in vote.domains], ensure_ascii=False),
            int(vote.difficulty) if vote.difficulty else None,
            round(seconds, 2),
            flagged,
            entered.report or None,
            time.time(),
        )
        self._db.execute("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        return []

    def _clock(self, item: Shown, event: str, running: bool, paused: bool = False) -> float:
        """Add the stretch since the item was last shown, and return its time so far."""
        query = """
            UPDATE assignments SET seconds = seconds + coalesce(max(min(:now - shown_at, :longest), 0), 0),
                shown_at = CASE WHEN :running THEN :now END, is_paused = :paused
            WHERE practitioner_id = :person AND item_id = :item RETURNING seconds
        """
        named = {"now": time.time(), "longest": LONGEST_STRETCH_SECONDS, "running": running, "paused": paused}
        log_event(self._db, self._person, item.item_id, event)
        return float(self._db.execute(query, named | {"person": self._person, "item": item.item_id}).fetchall()[0][0])
