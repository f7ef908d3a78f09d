"""Invite practitioners, end their access, and hand on their items."""

import hashlib
import secrets
import sqlite3
from pathlib import Path
from typing import Any

from tcmqa.errors import UsageError
from tcmqa.project import Project
from tcmqa.study.database import log_event, opened
from tcmqa.study.pseudonyms import pseudonym
from tcmqa.text.normalise import narrow

# Without look-alikes, so that a code can be read out. 20 of them are 99 bits.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def secret_hash(secret: str) -> str:
    """Secrets are random and long, so a fast hash protects them."""
    return hashlib.sha256("".join(filter(str.isalnum, narrow(secret).lower())).encode(errors="replace")).hexdigest()


def link(url: str, code: str) -> str:
    """The code is in the fragment, which browsers send to no server, so it reaches no log."""
    return f"{url.rstrip('/')}/signin#{code}"


def invite(project: Project, path: Path, names: list[str], count: int, replaces: str | None) -> list[dict[str, Any]]:
    with opened(path) as db:
        people = db.execute("SELECT count(*) FROM practitioners").fetchone()[0]
        names = [*names, *(f"{path.stem}-{people + len(names) + at:03d}" for at in range(1, count + 1))]
        if replaces and len(names) != 1:
            raise UsageError("one person takes another's place; name exactly one")
        return [_invite_one(db, name.strip(), pseudonym(project, name.strip()), replaces) for name in names]


def _invite_one(db: sqlite3.Connection, name: str, alias: str, replaces: str | None) -> dict[str, Any]:
    if not name or db.execute("SELECT 1 FROM practitioners WHERE name = ? OR pseudonym = ?", (name, alias)).fetchone():
        raise UsageError(
            f'"{name}" is already invited; `tcmqa study reissue` gives a new link' if name else "a name is empty"
        )
    raters, blocks = db.execute("SELECT raters, (SELECT max(block) + 1 FROM items) FROM study").fetchone()
    placed = db.execute("SELECT count(*) FROM practitioners WHERE has_place").fetchone()[0]
    leaver = _named(db, replaces) if replaces else None
    if not leaver and placed >= raters * blocks:
        raise UsageError(
            f"the study has {raters * blocks} places, and that is too few; nobody "
            "was invited. To stand in for someone, use --replaces"
        )
    block = leaver["block"] if leaver else placed // raters
    person = db.execute(
        "INSERT INTO practitioners VALUES (NULL, ?, ?, ?, ?, NULL)", (name, alias, block, not leaver)
    ).lastrowid
    assert person
    if leaver:
        items = _hand_over(db, leaver["practitioner_id"], person)
        _set_code(db, leaver["practitioner_id"], None)
    else:
        query = (
            "INSERT INTO assignments (practitioner_id, item_id, position) "
            "SELECT ?, item_id, position FROM items WHERE block = ?"
        )
        items = db.execute(query, (person, block)).rowcount
    return {"name": name, "pseudonym": alias, "block": block, "items": items, "code": _new_code(db, person)}


def reissue(path: Path, name: str) -> str:
    with opened(path) as db:
        return _new_code(db, _named(db, name)["practitioner_id"])


def revoke(path: Path, name: str) -> None:
    with opened(path) as db:
        _set_code(db, _named(db, name)["practitioner_id"], None)


def reassign(path: Path, name: str, other: str) -> int:
    with opened(path) as db:
        leaver, taker = _named(db, name), _named(db, other)
        if taker["code_hash"] is None:
            raise UsageError(f"{other} cannot sign in; reissue their link first")
        return _hand_over(db, leaver["practitioner_id"], taker["practitioner_id"])


def _hand_over(db: sqlite3.Connection, leaver: int, taker: int) -> int:
    """Items that the taker has already stay behind: a person answers an item once."""
    query = """
        UPDATE assignments SET practitioner_id = :taker, seconds = 0, shown_at = NULL, is_paused = 0,
            position = position + :after
        WHERE practitioner_id = :leaver
            AND item_id NOT IN (SELECT item_id FROM responses WHERE practitioner_id = :leaver)
            AND item_id NOT IN (SELECT item_id FROM assignments WHERE practitioner_id = :taker)
    """
    after = db.execute(
        "SELECT coalesce(max(position), 0) FROM assignments WHERE practitioner_id = ?", (taker,)
    ).fetchone()[0]
    moved = db.execute(query, {"leaver": leaver, "taker": taker, "after": after}).rowcount
    if not moved:
        raise UsageError("there is no unanswered item that the other person could take over")
    log_event(db, leaver, None, "handed over")
    return moved


def _named(db: sqlite3.Connection, name: str) -> sqlite3.Row:
    if not (
        person := db.execute(
            "SELECT * FROM practitioners WHERE ? IN (name, pseudonym) OR name = ?", (name, name)
        ).fetchone()
    ):
        raise UsageError(f'"{name}" is not in this study; `tcmqa study status` lists who is')
    return person


def _new_code(db: sqlite3.Connection, person: int) -> str:
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(5)) for _ in range(4))
    _set_code(db, person, secret_hash(code))
    return code


def _set_code(db: sqlite3.Connection, person: int, code_hash: str | None) -> None:
    db.execute("UPDATE practitioners SET code_hash = ? WHERE practitioner_id = ?", (code_hash, person))
    db.execute("DELETE FROM sessions WHERE practitioner_id = ?", (person,))
    log_event(db, person, None, "link issued" if code_hash else "revoked")
