"""Signing in, sessions, and the limit on guessing."""

import hmac
import secrets
import sqlite3
import time
from collections import OrderedDict

from tcmqa.study.database import log_event
from tcmqa.study.people import secret_hash

SESSION_SECONDS = 60 * 24 * 3600
_MOST_GUESSES, _GUESS_WINDOW_SECONDS = 10, 600
_MOST_ADDRESSES = 10_000


def new_token() -> str:
    return secrets.token_hex(32)


def sign_in(db: sqlite3.Connection, code: str, held_token: str = "") -> str | None:
    """A session's token. The code may come as the whole link.

    A browser that holds this person's session keeps it: the forms in its other tabs are bound to that token.
    """
    found = db.execute(
        "SELECT practitioner_id FROM practitioners WHERE code_hash = ?", (secret_hash(code.rpartition("#")[2]),)
    ).fetchone()
    if not found:
        return None
    person = found["practitioner_id"]
    token = held_token if signed_in(db, held_token) == person else new_token()
    expires = time.time() + SESSION_SECONDS
    db.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?)", (secret_hash(token), person, expires))
    log_event(db, person, None, "signed in")
    return token


def sign_out(db: sqlite3.Connection, token: str) -> None:
    db.execute("DELETE FROM sessions WHERE token_hash = ?", (secret_hash(token),))


def signed_in(db: sqlite3.Connection, token: str) -> int | None:
    found = db.execute(
        "SELECT practitioner_id FROM sessions WHERE token_hash = ? AND expires > ?", (secret_hash(token), time.time())
    ).fetchone()
    return found[0] if found else None


def form_token(token: str) -> str:
    """Goes into every form. Another site can make the browser send the cookie, but cannot know this."""
    return hmac.new(token.encode(errors="replace"), b"form", "sha256").hexdigest()


def is_own_form(token: str, sent: str) -> bool:
    return bool(token) and hmac.compare_digest(form_token(token).encode(), sent.encode(errors="replace"))


class GuessLimit:
    """Counts wrong codes per address. People who are signed in are never affected."""

    def __init__(self) -> None:
        self._failures: OrderedDict[str, list[float]] = OrderedDict()

    def allows(self, address: str) -> bool:
        return len(self._recent(address)) < _MOST_GUESSES

    def note_failure(self, address: str) -> None:
        self._failures[address] = [*self._recent(address), time.monotonic()]
        self._failures.move_to_end(address)
        if len(self._failures) > _MOST_ADDRESSES:
            self._failures.popitem(last=False)

    def _recent(self, address: str) -> list[float]:
        return [at for at in self._failures.get(address, ()) if time.monotonic() - at < _GUESS_WINDOW_SECONDS]
