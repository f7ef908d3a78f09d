"""What a stage has built: immutable Parquet, with a manifest."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from tcmqa.core.storage.files import (
    digest,
    file_hash,
    locked,
    read_json,
    remove,
    replacing,
    sweep_temporary,
    write_json,
)
from tcmqa.core.storage.parquet import read_parquet, write_parquet
from tcmqa.errors import StorageError
from tcmqa_schemas.tables import R, TableRow, as_records, as_table

# The previous output stays, since another run may still be reading it.
_OUTPUTS_KEPT = 2
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Built:
    folder: Path  # named by its key
    hashes: dict[str, str]  # by table
    counts: dict[str, int]
    facts: dict[str, Any]
    parts: dict[str, "Built"]
    is_provisional: bool
    pinned: dict[str, str | None]  # by path from the folder
    violations: dict[str, list[str]]  # by check

    @property
    def key(self) -> str:
        return self.folder.name

    @cached_property
    def fingerprint(self) -> str:
        """Of the output, not the input: a change that alters nothing stops here."""
        return digest(self.hashes, self.facts, {name: part.fingerprint for name, part in self.parts.items()})

    def paths(self, record: type[TableRow]) -> list[Path]:
        holders = [built for built in (self, *self.parts.values()) if record.table_name in built.hashes]
        return [built.folder / f"{record.table_name}.parquet" for built in holders]

    def count(self, record: type[TableRow]) -> int:
        return sum(built.counts.get(record.table_name, 0) for built in (self, *self.parts.values()))

    def size(self, record: type[TableRow]) -> int:
        """In bytes."""
        return sum(path.stat().st_size for path in self.paths(record))

    def table(self, record: type[TableRow], *columns: str) -> pa.Table:
        tables = [read_parquet(path, list(columns) or None) for path in self.paths(record)]
        return pa.concat_tables(tables, promote_options="default")

    def rows(self, record: type[R]) -> list[R]:
        return as_records(record, self.table(record))

    def columns(self, record: type[TableRow], *names: str) -> list[tuple[Any, ...]]:
        """Some columns of each row, where whole records would be slow."""
        return list(zip(*self.table(record, *names).select(names).to_pydict().values(), strict=True))


@dataclass
class Output:
    tables: dict[type[TableRow], pa.Table | Sequence[Any]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, Built] = field(default_factory=dict)  # whose tables count as this output's too
    is_provisional: bool = False  # a fault that may pass shaped it, so the next run tries again
    pinned: Sequence[Path] = ()  # it holds only while these files stay as the build left them


def _hash_or_none(path: Path) -> str | None:
    return file_hash(path) if path.is_file() else None


def find_output(folder: Path) -> Built | None:
    """None if it is absent or damaged, or if a file that it rests on has changed."""
    with suppress(OSError, StorageError, KeyError, TypeError):
        manifest = read_json(folder / _MANIFEST) or {}
        fingerprint, places = manifest.pop("fingerprint"), manifest.pop("parts")
        parts = {name: find_output(Path(os.path.normpath(folder / place))) for name, place in places.items()}
        built = Built(folder, parts={name: part for name, part in parts.items() if part}, **manifest)
        files = {f"{name}.parquet": sha256 for name, sha256 in built.hashes.items()} | built.pinned
        found = {name: _hash_or_none(Path(os.path.normpath(folder / name))) for name in files}
        if found == files and built.fingerprint == fingerprint:
            return built
    return None


def ensure_output(
    folder: Path, build: Callable[[], Output], check: Callable[[Built], dict[str, list[str]]] = lambda built: {}
) -> Built:
    """Build it unless it exists for good. Of two runs that want it, one builds and the other waits."""
    home = folder.parent
    with locked(home / "build"):
        built = find_output(folder)
        if built and not built.is_provisional:
            return built
        built = _store(folder, build(), check)
        sweep_temporary(home, we_hold_its_lock=True)
        others = [path for path in home.iterdir() if path.is_dir() and path != folder]
        for old in sorted(others, key=lambda path: -path.stat().st_mtime_ns)[_OUTPUTS_KEPT - 1 :]:
            remove(old)
    return built


def _store(folder: Path, output: Output, check: Callable[[Built], dict[str, list[str]]]) -> Built:
    pinned = {os.path.relpath(path, folder): _hash_or_none(path) for path in output.pinned}
    with replacing(folder) as temporary:
        temporary.mkdir()
        built = Built(temporary, {}, {}, output.facts, output.parts, output.is_provisional, pinned, {})
        for record, rows in output.tables.items():
            path = temporary / f"{record.table_name}.parquet"
            write_parquet(as_table(record, rows), path)
            built.hashes[record.table_name], built.counts[record.table_name] = file_hash(path), len(rows)
        built.violations.update(check(built))
        manifest = {name: value for name, value in vars(built).items() if name != "folder"}
        places = {name: os.path.relpath(part.folder, folder) for name, part in built.parts.items()}
        write_json(temporary / _MANIFEST, manifest | {"parts": places, "fingerprint": built.fingerprint})
    return replace(built, folder=folder)
