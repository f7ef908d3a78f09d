"""A stage's output: immutable Parquet, with a manifest of what it was made from."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.errors import StorageError
from tcmqa.storage.files import digest, file_hash, locked, read_json, remove, replacing, sweep_temporary, write_json
from tcmqa.storage.parquet import read_parquet, write_parquet

# The previous output stays, since another run may still be reading it.
_OUTPUTS_KEPT = 2


@dataclass
class Output:
    tables: dict[str, pa.Table]
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    folder: Path
    hashes: dict[str, str]
    counts: dict[str, int]
    facts: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        """Of the output, not the input: a change that alters nothing stops here."""
        return digest(self.hashes, self.facts)

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return read_parquet(self.path(name), columns)

    def rows(self, name: str, columns: list[str] | None = None) -> list[dict[str, Any]]:
        return self.table(name, columns).to_pylist()

    def head(self, name: str, columns: list[str], rows: int) -> list[dict[str, Any]]:
        with pq.ParquetFile(self.path(name)) as file:
            batch = next(file.iter_batches(rows, columns=columns), None)
        return batch.to_pylist() if batch else []


def find_stage(home: Path, inputs: dict[str, Any]) -> Stage | None:
    """The intact output for these inputs, if there is one."""
    folder = home / digest(inputs)
    with suppress(OSError, StorageError, KeyError):
        if manifest := read_json(folder / "manifest.json"):
            stage = Stage(folder, manifest["hashes"], manifest["counts"], manifest["facts"])
            intact = all(file_hash(stage.path(name)) == expected for name, expected in stage.hashes.items())
            if intact and manifest["fingerprint"] == stage.fingerprint:
                return stage
    return None


def ensure_stage(home: Path, inputs: dict[str, Any], build: Callable[[], Output]) -> Stage:
    """Build the output unless it exists. Of two runs that want it, one builds and the other waits."""
    if stage := find_stage(home, inputs):
        return stage
    with locked(home / "build"):
        if stage := find_stage(home, inputs):
            return stage
        stage = _store(home / digest(inputs), inputs, build())
        sweep_temporary(home, we_hold_its_lock=True)
        others = [path for path in home.iterdir() if path.is_dir() and path != stage.folder]
        for old in sorted(others, key=lambda path: -path.stat().st_mtime_ns)[_OUTPUTS_KEPT - 1 :]:
            remove(old)
    return stage


def _store(folder: Path, inputs: dict[str, Any], output: Output) -> Stage:
    with replacing(folder) as temporary:
        temporary.mkdir()
        hashes = {}
        for name, table in output.tables.items():
            write_parquet(table, temporary / f"{name}.parquet")
            hashes[name] = file_hash(temporary / f"{name}.parquet")
        stage = Stage(folder, hashes, {name: len(table) for name, table in output.tables.items()}, output.facts)
        described = {"hashes": hashes, "counts": stage.counts, "facts": stage.facts, "fingerprint": stage.fingerprint}
        write_json(temporary / "manifest.json", {"inputs": inputs, **described})
    return stage
