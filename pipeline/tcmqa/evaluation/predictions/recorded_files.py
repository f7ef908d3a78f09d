"""Take replies made elsewhere into the project's reply store, as they are."""

import glob
from pathlib import Path

import pyarrow.parquet as pq

from tcmqa.core.config import ModelSpec
from tcmqa.core.project import Folders
from tcmqa.core.stage import Workbench
from tcmqa.core.storage.files import digest, file_hash, locked, visible_files
from tcmqa.core.storage.shards import append_shard, intact_shards
from tcmqa.errors import InputError, ModelError
from tcmqa.evaluation.predictions.peer_logs.output_folders import without_companions
from tcmqa.evaluation.predictions.recorded_rows import READER_VERSION, read_replies
from tcmqa.readers.tabular import TABLE_SUFFIXES

# Part of a stored file's folder name, under which its first joins are pinned too. A new reading is a new shard there.
_FOLDER_VERSION = 2
_SUFFIXES = (*TABLE_SUFFIXES, ".eval")


def recorded_files(folders: Folders, spec: ModelSpec) -> dict[str, str]:
    """Path, as the config would name it, to hash. `path` is a file, a folder, a glob, or a list of those."""
    found = {}
    for pattern in [spec.path] if isinstance(spec.path, str) else spec.path or []:
        matched = _matching(folders.root, pattern)
        if not matched:
            raise ModelError(f'path = "{pattern}" matches no file in the project')
        for path in without_companions(matched):
            name = path.relative_to(folders.root) if path.is_relative_to(folders.root) else path
            found[name.as_posix()] = file_hash(path)
    return found


def _matching(root: Path, pattern: str) -> list[Path]:
    named = root / Path(pattern).expanduser()
    if named.is_dir():
        return _tables_in(named)
    if named.is_file():
        return [named]
    globbed = [root / path for path in sorted(glob.glob(pattern, root_dir=root, recursive=True))]  # noqa: PTH207
    files = [path for path in globbed if path.is_file()]
    return files or [path for folder in globbed for path in _tables_in(folder)]


def _tables_in(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in _SUFFIXES]


def recorded_shard(work: Workbench, name: str, sha256: str, spec: ModelSpec) -> Path:
    """Made on first sight of the file's content."""
    folder = work.replies / f"recorded-{digest(sha256, spec.columns, _FOLDER_VERSION)}"
    with locked(work.lock(folder.name)):
        if (stored := intact_shards(folder)) and _is_current(stored[-1]):
            return work.pin(stored[-1])
        try:
            with work.snapshot(work.root / name, sha256, name) as file:
                return work.pin(append_shard(folder, read_replies(file, spec.columns)))
        except InputError as error:
            raise ModelError(f"{name}: {error}") from None


def _is_current(shard: Path) -> bool:
    with pq.ParquetFile(shard) as file:
        if "reader_version" not in file.schema_arrow.names:
            return False
        return bool(next(file.iter_batches(1, columns=["reader_version"]))[0][0].as_py() >= READER_VERSION)
