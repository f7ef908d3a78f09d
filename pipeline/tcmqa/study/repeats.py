"""Runs of identical responses, which may not be what the person thought of each item.

Version 0.1.0 of the form ticked the last item's entries on an item that was loaded a second time. Someone who
taps through without reading leaves such runs too.
"""

import json
import sqlite3
import time
from dataclasses import dataclass
from itertools import groupby

from tcmqa.core.text.letters import LETTERS
from tcmqa.study.database import has_withdrawals, log_event
from tcmqa_schemas import load_sql

# Two in a row happen by chance, so a pair needs the further sign of a second load.
_SHORTEST_SUSPECT_RUN = 3


@dataclass(frozen=True)
class Run:
    name: str
    first: int  # its first and last response, counted among the person's own
    last: int
    items: list[str]
    answer: str
    domains: list[str]
    difficulty: int
    reloaded: int  # how many of its repeats were given on an item that was loaded more than once

    @property
    def repeats(self) -> list[str]:
        """The first response of a run is the person's own."""
        return self.items[1:]


def identical_runs(db: sqlite3.Connection) -> list[Run]:
    runs = []
    for _, own in groupby(_answers(db), lambda row: row["practitioner_id"]):
        runs += [_as_run(stretch) for stretch in _stretches(list(own))]
    return [run for run in runs if run.reloaded or len(run.items) >= _SHORTEST_SUSPECT_RUN]


def withdraw_repeats(db: sqlite3.Connection, person: int, name: str) -> int:
    """Set this person's repeats aside, so that the items are asked again. Returns how many."""
    repeats = [item_id for run in identical_runs(db) if run.name == name for item_id in run.repeats]
    if repeats:
        db.execute(load_sql("study_withdrawals"))
    for item_id in repeats:
        _withdraw(db, person, item_id)
    return len(repeats)


def _withdraw(db: sqlite3.Connection, person: int, item_id: str) -> None:
    which = "practitioner_id = :person AND item_id = :item"
    named = {"person": person, "item": item_id, "now": time.time()}
    db.execute(f"INSERT INTO withdrawals SELECT *, :now FROM responses WHERE {which}", named)
    db.execute(f"DELETE FROM responses WHERE {which} AND NOT flagged", named)
    # A flag was the person's own act, so it stays, without its answer.
    db.execute(f"UPDATE responses SET answer = NULL, domains = '[]', difficulty = NULL WHERE {which}", named)
    db.execute(f"UPDATE assignments SET seconds = 0, shown_at = NULL, is_paused = 0 WHERE {which}", named)
    log_event(db, person, item_id, "withdrawn")


def _answers(db: sqlite3.Connection) -> list[sqlite3.Row]:
    """Person by person, in the order given. What someone was asked again is settled, whatever they answered."""
    query = """
        WITH loads AS (
            SELECT practitioner_id, item_id, count(*) AS loads FROM events WHERE kind = 'shown' GROUP BY 1, 2
        )
        SELECT practitioner_id, name, item_id, answer, domains, difficulty, is_multi, options,
            coalesce(loads, 0) > 1 AS is_reloaded,
            row_number() OVER (PARTITION BY practitioner_id ORDER BY responses.rowid) AS place
        FROM responses JOIN practitioners USING (practitioner_id) JOIN items USING (item_id)
            LEFT JOIN loads USING (practitioner_id, item_id)
        ORDER BY practitioner_id, place
    """
    settled = set()
    if has_withdrawals(db):
        settled = {tuple(row) for row in db.execute("SELECT practitioner_id, item_id FROM withdrawals")}
    answers = [row for row in db.execute(query) if row["answer"]]
    return [row for row in answers if (row["practitioner_id"], row["item_id"]) not in settled]


def _stretches(answers: list[sqlite3.Row]) -> list[list[sqlite3.Row]]:
    stretches: list[list[sqlite3.Row]] = []
    for answer in answers:
        if stretches and _repeats(answer, stretches[-1][0]):
            stretches[-1].append(answer)
        else:
            stretches.append([answer])
    return stretches


def _repeats(later: sqlite3.Row, first: sqlite3.Row) -> bool:
    if later["difficulty"] != first["difficulty"]:
        return False
    if set(json.loads(later["domains"])) != set(json.loads(first["domains"])):
        return False
    if later["answer"] == first["answer"]:
        return True
    return bool(later["is_reloaded"]) and later["answer"] == _as_ticked_on(later, first["answer"])


def _as_ticked_on(item: sqlite3.Row, letters: str) -> str:
    """Of ACE, an item with four options shows AC, and one with a single answer only the last: C."""
    offered = LETTERS[: len(json.loads(item["options"]))]
    shown = "".join(letter for letter in letters if letter in offered)
    return shown if item["is_multi"] else shown[-1:]


def _as_run(stretch: list[sqlite3.Row]) -> Run:
    first = stretch[0]
    return Run(
        name=first["name"],
        first=first["place"],
        last=stretch[-1]["place"],
        items=[row["item_id"] for row in stretch],
        answer=first["answer"],
        domains=json.loads(first["domains"]),
        difficulty=first["difficulty"],
        reloaded=sum(row["is_reloaded"] for row in stretch[1:]),
    )
