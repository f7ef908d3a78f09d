"""Who is asked which item. A person gets an item once."""

import sqlite3

from tcmqa.errors import UsageError
from tcmqa.study.database import log_event
from tcmqa.study.gaps import find_gaps, usual_load
from tcmqa.study.item_standings import Standing


def give_block(db: sqlite3.Connection, person: int, block: int) -> int:
    query = """
        INSERT INTO assignments (practitioner_id, item_id, position)
        SELECT ?, item_id, position FROM items WHERE block = ?
    """
    return db.execute(query, (person, block)).rowcount


def hand_over(db: sqlite3.Connection, leaver: int, taker: int) -> int:
    """Move the leaver's unanswered items. Those that the taker has already stay behind."""
    held, taken = unanswered_items(db, leaver), items_of(db, taker)
    movable = [item_id for item_id in held if item_id not in taken]
    if not held:
        raise UsageError("there is no unanswered item to hand on; `tcmqa study status` says what is short")
    if not movable:
        raise UsageError(
            "the other person has all of these items already; `tcmqa study invite NEW --replaces OLD` "
            "gives them to someone new"
        )
    query = "DELETE FROM assignments WHERE practitioner_id = ? AND item_id = ?"
    db.executemany(query, [(leaver, item_id) for item_id in movable])
    _append(db, taker, movable)
    log_event(db, leaver, None, "handed over")
    return len(movable)


def short_items(db: sqlite3.Connection, standing: Standing, pseudonym: str) -> list[str]:
    """Up to a block of the items that lack a rater and are new to this person, those that lack most first."""
    query = "SELECT item_id FROM assignments JOIN practitioners USING (practitioner_id) WHERE pseudonym = ?"
    taken = {item_id for (item_id,) in db.execute(query, (pseudonym,))}
    short = [item_id for item_id, _ in find_gaps(db, standing).unassigned.most_common()]
    new = [item_id for item_id in short if item_id not in taken and pseudonym not in standing.items[item_id].voters]
    return new[: usual_load(db)]


def give_short_items(db: sqlite3.Connection, standing: Standing, person: int, item_ids: list[str]) -> None:
    _release_revoked(db, standing, item_ids)
    _append(db, person, item_ids)
    log_event(db, person, None, "given short items")


def unanswered_items(db: sqlite3.Connection, person: int) -> list[str]:
    query = """
        SELECT item_id FROM assignments LEFT JOIN responses r USING (practitioner_id, item_id)
        WHERE practitioner_id = ? AND r.at IS NULL ORDER BY position
    """
    return [item_id for (item_id,) in db.execute(query, (person,))]


def items_of(db: sqlite3.Connection, person: int) -> set[str]:
    query = "SELECT item_id FROM assignments WHERE practitioner_id = ?"
    return {item_id for (item_id,) in db.execute(query, (person,))}


def _append(db: sqlite3.Connection, person: int, item_ids: list[str]) -> None:
    query = "SELECT coalesce(max(position), 0) FROM assignments WHERE practitioner_id = ?"
    last = db.execute(query, (person,)).fetchone()[0]
    rows = [(person, item_id, position) for position, item_id in enumerate(item_ids, last + 1)]
    db.executemany("INSERT INTO assignments (practitioner_id, item_id, position) VALUES (?, ?, ?)", rows)


def _release_revoked(db: sqlite3.Connection, standing: Standing, item_ids: list[str]) -> None:
    """Take each item from a revoked person who gets no stand-in: with a new link they would give it a surplus."""
    replaceable = find_gaps(db, standing).stranded
    query = """
        SELECT a.rowid, name FROM assignments a JOIN practitioners USING (practitioner_id)
            LEFT JOIN responses r USING (practitioner_id, item_id)
        WHERE item_id = ? AND r.at IS NULL AND code_hash IS NULL
    """
    for item_id in item_ids:
        holders = [rowid for rowid, name in db.execute(query, (item_id,)) if name not in replaceable]
        if holders:
            db.execute("DELETE FROM assignments WHERE rowid = ?", (holders[0],))
