"""Publish a release: write it beside the last one, then move the pointer."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tcmqa.errors import StorageError
from tcmqa.project import Project, step
from tcmqa.release.describing import release_settings
from tcmqa.release.results import LATEST, PARTIAL, Results
from tcmqa.release.workspace import metrics, workspace_state
from tcmqa.release.writing import write_release
from tcmqa.scoring import model_results
from tcmqa.storage.files import (
    code_hash,
    digest,
    file_hash,
    locked,
    read_json,
    remove,
    replacing,
    sweep_temporary,
    write_json,
)

_FILE = "release.duckdb"
# A reader may still have the one before open.
_UNNAMED_KEPT = 1


@step
def publish(project: Project) -> Path:
    """Returns the pointer that now leads to the release. A limited run never replaces a full release."""
    problems = [result.predictions and result.predictions.hashes["problems"] for result in model_results(project)]
    release_id = digest(
        workspace_state(project),
        metrics(project).fingerprint,
        problems,
        release_settings(project),
        project.limit,
        code_hash(),
    )
    home = project.results / "releases"
    latest, partial = (project.results / f"{name}.duckdb" for name in (LATEST, PARTIAL))
    with locked(project.lock("publish")):
        keeps_latest = _is_full(project) and bool(project.limit)
        for folder in (home, project.results):
            sweep_temporary(folder, we_hold_its_lock=folder == home)
        if not _is_intact(home / release_id):
            with replacing(home / release_id) as temporary:
                temporary.mkdir()
                write_release(project, release_id, temporary / _FILE)
                write_json(temporary / "manifest.json", {"sha256": file_hash(temporary / _FILE)})
        for pointer in [partial] if keeps_latest else [partial, latest] if project.limit else [latest]:
            _point(pointer, home / release_id / _FILE)
        if not project.limit:
            remove(partial)
        in_use = {home / release_id, *(pointer.resolve().parent for pointer in (latest, partial))}
        others = sorted(set(home.iterdir()) - in_use, key=lambda folder: -folder.stat().st_mtime_ns)
        for old in others[_UNNAMED_KEPT:]:
            remove(old)
    return partial if keeps_latest else latest


def _is_full(project: Project) -> bool:
    """Also refuses to go on over a newer version's release."""
    if not (project.results / f"{LATEST}.duckdb").exists():
        return False
    try:
        with Results(project.root) as results:
            return not results.info["is_partial"]
    except StorageError as error:
        if "newer tcmqa" in str(error):
            raise
        return True


def _is_intact(folder: Path) -> bool:
    with suppress(OSError, StorageError):
        return (read_json(folder / "manifest.json") or {}).get("sha256") == file_hash(folder / _FILE)
    return False


def _point(pointer: Path, target: Path) -> None:
    if pointer.resolve() == target:
        return
    remove(pointer.with_name(pointer.name + ".wal"))  # left by a client that opened the old file for writing
    with replacing(pointer) as temporary:
        try:
            temporary.symlink_to(os.path.relpath(target, pointer.parent))  # relative, so that the project can move
        except OSError:  # a file system without links
            shutil.copyfile(target, temporary)
