"""A study's SQLite file."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tcmqa.core.config.sections import SLUG
from tcmqa.core.project import Project
from tcmqa.core.storage.files import check_version
from tcmqa.errors import StorageError, UsageError

DEFAULT_STUDY = "main"


def study_path(project: Project, name: str) -> Path:
    if not SLUG.fullmatch(name):
        raise UsageError(f'"{name}" cannot name a study: use letters, digits, "-", "_" and "."')
    return project.studies / f"{name}.sqlite"


def existing_study(project: Project, name: str | None) -> Path:
    """Without a name: the only study, or else the default one."""
    studies = study_paths(project)
    path = studies[0] if name is None and len(studies) == 1 else study_path(project, name or DEFAULT_STUDY)
    if not path.exists():
        names = ", ".join(study.stem for study in studies)
        known = f"choose one with --study: {names}" if studies else "run `tcmqa study create`"
        raise UsageError(f'there is no study "{path.stem}"; {known}')
    return path


def study_paths(project: Project) -> list[Path]:
    return study_paths_in(project.studies)


def study_paths_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.sqlite") if not path.name.startswith("."))


def connect(path: Path) -> sqlite3.Connection:
    try:
        db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        check_version(db.execute("PRAGMA user_version").fetchone()[0], path)
        db.execute("PRAGMA synchronous = FULL")  # an acknowledged response survives a power cut
        db.execute("PRAGMA foreign_keys = ON")
    except sqlite3.DatabaseError as error:
        raise StorageError(f"{path} cannot be opened ({error}); restore it from a backup") from None
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield db


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(connect(path)) as db, transaction(db):
        yield db


def log_event(db: sqlite3.Connection, person: int | None, item_id: str | None, kind: str) -> None:
    db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (time.time(), person, item_id, kind))


def has_withdrawals(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = 'withdrawals'").fetchone() is not None


def raters_per_item(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT raters FROM study").fetchone()["raters"])


def response_count(path: Path) -> int:
    """Responses stored, plus withdrawals made. It only grows, so it tells whether anything is new; mtime does not."""
    with closing(connect(path)) as db:
        db.execute("BEGIN")
        present = db.execute("SELECT count(*) FROM responses").fetchone()[0]
        withdrawn = db.execute("SELECT count(*) FROM withdrawals").fetchone()[0] if has_withdrawals(db) else 0
    return int(present + 2 * withdrawn)  # each was once stored, and once withdrawn


def study_items(path: Path) -> list[str]:
    with closing(connect(path)) as db:
        return [item_id for (item_id,) in db.execute("SELECT item_id FROM items ORDER BY block, position")]


def text_formats(db: sqlite3.Connection) -> set[str]:
    return {name for row in db.execute("SELECT * FROM items") if (name := dict(row).get("format"))}


def response_rows(path: Path) -> list[dict[str, Any]]:
    """In the format of responses/, under pseudonyms."""
    query = """
        SELECT pseudonym AS practitioner, item_id AS item, answer, domains, difficulty, seconds, flagged, reason
        FROM responses JOIN practitioners USING (practitioner_id) ORDER BY responses.rowid
    """
    with closing(connect(path)) as db:
        rows = db.execute(query).fetchall()
    return [dict(row) | {"domains": json.loads(row["domains"]), "flagged": bool(row["flagged"])} for row in rows]
