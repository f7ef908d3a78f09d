"""Invite practitioners, end their access, and hand on their items."""

import hashlib
import ipaddress
import itertools
import secrets
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from tcmqa.core.project import Project
from tcmqa.core.text.normal_forms import narrow
from tcmqa.errors import UsageError
from tcmqa.study import assignments
from tcmqa.study.database import log_event, opened
from tcmqa.study.gaps import open_places
from tcmqa.study.item_standings import Standing
from tcmqa.study.pseudonyms import pseudonym
from tcmqa.study.repeats import withdraw_repeats

# Without look-alikes, so that a code can be read out. 20 of them are 99 bits.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_LONGEST_URL = 500


@dataclass(frozen=True)
class _Seat:
    person: int
    block: int
    items: int


@dataclass(frozen=True)
class Unanswered:
    items: int  # that someone has not answered
    taker: str | None  # a practitioner who could take them all


def secret_hash(secret: str) -> str:
    """Secrets are random and long, so a fast hash protects them."""
    return hashlib.sha256("".join(filter(str.isalnum, narrow(secret).lower())).encode(errors="replace")).hexdigest()


def check_url(url: str) -> None:
    """Call before making a code: it is shown once, so a link that does not open would waste it."""
    if len(url.encode(errors="replace")) > _LONGEST_URL:
        raise UsageError(f"--url is too long for a QR code that phones can read; keep it within {_LONGEST_URL} bytes")
    if not _is_web_address(url):
        raise UsageError(
            f'--url "{url}" would give links that do not open. Start it with https:// or http://, '
            "as in https://study.example.org, and leave out any ? or #"
        )


def _is_web_address(url: str) -> bool:
    if any(character.isspace() or character in "?#" for character in url):
        return False
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_local(url: str) -> bool:
    """Whether on someone else's device the address would mean that device."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def link(url: str, code: str) -> str:
    """The code is in the fragment, which browsers send to no server, so it reaches no log."""
    return f"{url.rstrip('/')}/signin#{code}"


def invite(
    project: Project, path: Path, names: list[str], count: int, replaces: str | None, fill: Standing | None = None
) -> list[dict[str, Any]]:
    """Each gets the next open place; or the items of the person they replace; or, with `fill`, the short items."""
    if replaces and len(names) + count != 1:
        raise UsageError("one person takes another's place; name exactly one")
    invited = []
    with opened(path) as db:
        names = [name.strip() for name in names]
        for name in [*names, *_unused_names(db, path.stem, names, count)]:
            alias = pseudonym(project, name)
            _check_is_new(db, name, alias)
            if replaces:
                seat = _stand_in(db, name, alias, _named(db, replaces))
            elif fill:
                seat = _fill_in(db, name, alias, fill)
            else:
                seat = _take_place(db, name, alias)
            code = _new_code(db, seat.person)
            invited.append({"name": name, "pseudonym": alias, "block": seat.block, "items": seat.items, "code": code})
    return invited


def _unused_names(db: sqlite3.Connection, study: str, given: list[str], count: int) -> list[str]:
    used = [*given, *(name for (name,) in db.execute("SELECT name FROM practitioners"))]
    taken = {name.casefold() for name in used}
    numbered = (f"{study}-{number:03d}" for number in itertools.count(len(used) + 1))
    return list(itertools.islice((name for name in numbered if name.casefold() not in taken), count))


def _check_is_new(db: sqlite3.Connection, name: str, alias: str) -> None:
    if not name:
        raise UsageError("a name is empty")
    if db.execute("SELECT 1 FROM practitioners WHERE name = ? OR pseudonym = ?", (name, alias)).fetchone():
        raise UsageError(f'"{name}" is already invited; `tcmqa study reissue` gives a new link')


def _take_place(db: sqlite3.Connection, name: str, alias: str) -> _Seat:
    places = open_places(db)
    if not places:
        placed = db.execute("SELECT count(*) FROM practitioners WHERE has_place").fetchone()[0]
        raise UsageError(
            f"the study has {placed} places, and too few of them are open; nobody was invited. To stand in for "
            "someone, use --replaces; for items that lack a rater, --fill; for another study, --study"
        )
    block = min(places)
    person = _add(db, name, alias, block, has_place=True)
    return _Seat(person, block, assignments.give_block(db, person, block))


def _stand_in(db: sqlite3.Connection, name: str, alias: str, leaver: sqlite3.Row) -> _Seat:
    person = _add(db, name, alias, leaver["block"], has_place=False)
    moved = assignments.hand_over(db, leaver["practitioner_id"], person)
    _set_code(db, leaver["practitioner_id"], None)
    return _Seat(person, leaver["block"], moved)


def _fill_in(db: sqlite3.Connection, name: str, alias: str, standing: Standing) -> _Seat:
    items = assignments.short_items(db, standing, alias)
    if not items:
        raise UsageError(
            f'no item that lacks a rater is left for "{name}", so nobody was invited; '
            "`tcmqa study status` says what is short"
        )
    block = db.execute("SELECT block FROM items WHERE item_id = ?", (items[0],)).fetchone()["block"]
    person = _add(db, name, alias, block, has_place=False)
    assignments.give_short_items(db, standing, person, items)
    return _Seat(person, block, len(items))


def _add(db: sqlite3.Connection, name: str, alias: str, block: int, has_place: bool) -> int:
    query = "INSERT INTO practitioners VALUES (NULL, ?, ?, ?, ?, NULL)"
    person = db.execute(query, (name, alias, block, has_place)).lastrowid
    assert person
    return person


def reissue(path: Path, name: str) -> str:
    with opened(path) as db:
        return _new_code(db, _named(db, name)["practitioner_id"])


def revoke(path: Path, name: str) -> None:
    with opened(path) as db:
        _set_code(db, _named(db, name)["practitioner_id"], None)


def reassign(path: Path, name: str, other: str) -> int:
    """Returns how many items moved; `leftover` tells of the rest."""
    with opened(path) as db:
        leaver, taker = _named(db, name), _able_to_sign_in(db, other)
        return assignments.hand_over(db, leaver["practitioner_id"], taker["practitioner_id"])


def leftover(path: Path, name: str) -> Unanswered:
    query = """
        SELECT practitioner_id, name FROM practitioners LEFT JOIN assignments USING (practitioner_id)
        WHERE code_hash IS NOT NULL GROUP BY practitioner_id ORDER BY count(item_id), practitioner_id
    """
    with opened(path) as db:
        held = assignments.unanswered_items(db, _named(db, name)["practitioner_id"])
        for person, taker in db.execute(query).fetchall():
            if held and assignments.items_of(db, person).isdisjoint(held):
                return Unanswered(len(held), taker)
    return Unanswered(len(held), None)


def fill(path: Path, name: str, standing: Standing) -> int:
    """Give a practitioner short items. Returns how many."""
    with opened(path) as db:
        person = _able_to_sign_in(db, name)
        items = assignments.short_items(db, standing, person["pseudonym"])
        if not items:
            raise UsageError(f"no item that lacks a rater is new to {name}; `tcmqa study status` says what is short")
        assignments.give_short_items(db, standing, person["practitioner_id"], items)
    return len(items)


def redo(path: Path, names: list[str]) -> dict[str, int]:
    """Withdraw these people's repeats. Returns how many, by name."""
    withdrawn = {}
    with opened(path) as db:
        for name in dict.fromkeys(names):
            person = _named(db, name)
            withdrawn[name] = withdraw_repeats(db, person["practitioner_id"], person["name"])
            if not withdrawn[name]:
                raise UsageError(f"{name} has no run of identical responses; nothing was changed")
    return withdrawn


def _able_to_sign_in(db: sqlite3.Connection, name: str) -> sqlite3.Row:
    person = _named(db, name)
    if person["code_hash"] is None:
        raise UsageError(f"{name} cannot sign in; reissue their link first")
    return person


def _named(db: sqlite3.Connection, name: str) -> sqlite3.Row:
    query = "SELECT * FROM practitioners WHERE ? IN (name, pseudonym) OR name = ?"
    if not (person := db.execute(query, (name, name)).fetchone()):
        raise UsageError(f'"{name}" is not in this study; `tcmqa study status` lists who is')
    return cast("sqlite3.Row", person)


def _new_code(db: sqlite3.Connection, person: int) -> str:
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(5)) for _ in range(4))
    _set_code(db, person, secret_hash(code))
    return code


def _set_code(db: sqlite3.Connection, person: int, code_hash: str | None) -> None:
    db.execute("UPDATE practitioners SET code_hash = ? WHERE practitioner_id = ?", (code_hash, person))
    db.execute("DELETE FROM sessions WHERE practitioner_id = ?", (person,))
    log_event(db, person, None, "link issued" if code_hash else "revoked")
