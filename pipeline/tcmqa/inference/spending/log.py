"""The spending log: a file of JSON lines for each time that a model is asked, kept beside the replies.

A request is written down before it is sent, and again when it ends, so one that a kill cuts short still shows:

    {"version": 1, "key": "hosted", "model": "9c1f…", "folder": "52ab…"}
    {"sent": 1, "bytes": 214, "limit": 16}
    {"ended": 1, "tokens": [71, 2]}

A count that is unknown is null. `"tokens": null` is a request that was turned away, and so not billed.
"""

import json
import os
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

from tcmqa.core.project import Folders
from tcmqa.core.storage.files import FORMAT_VERSION, check_version, locked, write_text
from tcmqa.errors import StorageError
from tcmqa.inference.spending.tally import Counts, Demand

_FAULTS = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Spender:
    key: str  # of its entry in the config, at the time
    model: str | None  # a hash of its name and server; None if it runs here
    folder: str  # of its replies


def log_folder(project: Folders) -> Path:
    return project.replies / "spending"


def log_files(project: Folders) -> list[Path]:
    """Oldest first."""
    return sorted(log_folder(project).glob("[0-9]" * 8 + "-*.jsonl"))


class LogWriter:
    """The file is made for the first request, and is not kept if none was billed."""

    def __init__(self, project: Folders, spender: Spender) -> None:
        self._project, self._spender = project, spender
        self._file: BinaryIO | None = None
        self._size = self._maybe_billed = 0
        self.name: str | None = None

    def sent(self, number: int, demand: Demand) -> None:
        self._write({"sent": number, "bytes": demand.size, "limit": demand.limit})
        self._maybe_billed += 1

    def ended(self, number: int, counts: Counts | None) -> None:
        self._write({"ended": number, "tokens": counts})
        if counts is None:
            self._maybe_billed -= 1

    def sync(self) -> None:
        """Against a loss of power. A kill loses nothing without it."""
        if self._file:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        if not self._file:
            return
        with self._file:
            self.sync()
        if not self._maybe_billed:
            (log_folder(self._project) / str(self.name)).unlink(missing_ok=True)

    def _write(self, entry: dict[str, Any]) -> None:
        file = self._file = self._file or self._create()
        line = rest = (json.dumps(entry) + "\n").encode()
        file.seek(self._size)  # over a line that a full disk has torn
        while rest:
            rest = rest[file.write(rest) :]
        self._size += len(line)

    def _create(self) -> BinaryIO:
        with locked(self._project.lock("spending")):
            sequence = 1 + max((int(path.name[:8]) for path in log_files(self._project)), default=0)
            path = log_folder(self._project) / f"{sequence:08d}-{self._spender.key}-{uuid.uuid4().hex[:6]}.jsonl"
            write_text(path, json.dumps({"version": FORMAT_VERSION, **asdict(self._spender)}) + "\n")
        self.name, self._size = path.name, path.stat().st_size
        return path.open("rb+", buffering=0)


def read_spender(path: Path) -> Spender:
    with path.open("rb") as file:
        first = file.readline()
    try:
        header = json.loads(first)
        check_version(header["version"], path)
        return Spender(header["key"], header["model"], header["folder"])
    except _FAULTS:
        raise _damaged(path, 1) from None


def read_requests(path: Path, size: int) -> Iterator[tuple[Demand, Counts]]:
    """Those in its first `size` bytes that may have been billed."""
    unended: dict[int, Demand] = {}
    # What follows the last line break was being written when its run was killed.
    lines = path.read_bytes()[:size].split(b"\n")[1:-1]
    for number, line in enumerate(lines, 2):
        try:
            entry = json.loads(line)
            if "sent" in entry:
                unended[entry["sent"]] = Demand(int(entry["bytes"]), int(entry["limit"]))
                continue
            demand, tokens = unended.pop(entry["ended"]), entry["tokens"]
            if tokens is not None:
                yield demand, Counts(*(None if count is None else int(count) for count in tokens))
        except _FAULTS:
            raise _damaged(path, number) from None
    yield from ((demand, Counts()) for demand in unended.values())


def _damaged(path: Path, line: int) -> StorageError:
    return StorageError(
        f"{path} is damaged at line {line}, so what was spent is unknown. Restore it from a backup, or delete it: "
        "then only the replies that it stored count as spent"
    )
