"""Hashes, locks and all-or-nothing writes."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout

from tcmqa.core.progress import notice
from tcmqa.errors import NewerFormatError, StorageError

FORMAT_VERSION = 1
TEMPORARY = ".tmp-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def digest(*parts: Any) -> str:
    """A short hash of JSON-like values."""
    text = json.dumps(parts, sort_keys=True, ensure_ascii=False, default=str)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def file_hash(path: Path) -> str:
    status = path.stat()
    return _file_hash(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def has_hash(path: Path, sha256: str) -> bool:
    return path.is_file() and file_hash(path) == sha256


@lru_cache(maxsize=100_000)
def _file_hash(path: Path, *unchanged_while: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_files(folder: Path) -> list[Path]:
    """Files at any depth, without hidden ones and the litter of editors and archivers."""
    found = []
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:  # a link that leads in a circle
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$", "Thumbs.db", "desktop.ini"))]
    return sorted(found)


def stat_signature(paths: list[Path], root: Path) -> str:
    """Changes when a file does, without reading any."""
    states = [(path, path.stat()) for path in paths if path.is_file()]
    return digest([(os.path.relpath(path, root), status.st_size, status.st_mtime_ns) for path, status in states])


@contextmanager
def locked(path: Path, waiting_for: str | None = None) -> Iterator[None]:
    """An OS lock, which a killed process releases."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(path.name + ".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if waiting_for:
            notice(f"Waiting for {waiting_for}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path; the file or folder made there takes the place of `path`, or leaves no trace."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{TEMPORARY}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        if temporary.is_file() and not temporary.is_symlink():
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        temporary.replace(path)
    finally:
        remove(temporary)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def sweep_temporary(folder: Path, *, we_hold_its_lock: bool = False) -> None:
    """Remove what killed runs left. Without the folder's lock, a recent file may be another run's."""
    for path in folder.glob(f"{TEMPORARY}*"):
        with suppress(OSError):
            if we_hold_its_lock or time.time() - path.lstat().st_mtime > _ABANDONED_AFTER_SECONDS:
                remove(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, data: dict[str, Any]) -> None:
    write_text(path, json.dumps({"version": FORMAT_VERSION, **data}, ensure_ascii=False, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any] | None:
    """What `write_json` wrote, or None if there is no such file."""
    try:
        data = json.loads(path.read_text(encoding="utf-8"))
        version = data.pop("version")
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise StorageError(f"{path} is damaged. Restore it from a backup, or delete it to have it made anew") from None
    check_version(version, path)
    return cast("dict[str, Any] | None", data)


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormatError(f"{path} has format version {version}, from a newer tcmqa; upgrade tcmqa to read it")
