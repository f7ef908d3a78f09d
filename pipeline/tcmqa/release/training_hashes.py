"""Check a release's training files, which are too large for it to keep."""

from contextlib import suppress
from pathlib import Path

from tcmqa.core.project import Project
from tcmqa.core.storage.files import file_hash
from tcmqa.errors import TcmqaError
from tcmqa.evaluation.overlap.training_files import OUTSIDE, stamp_of, training_data
from tcmqa.release.results import Results


def check_training_files(results: Results) -> tuple[int, list[str]]:
    """How many were checked, and the differences. A named release does not depend on their staying."""
    if not results.has_table("training_files"):
        return 0, []
    rows = results.rows("SELECT DISTINCT path, sha256 FROM training_files WHERE sha256 IS NOT NULL ORDER BY ALL")
    outside = _outside_files(results.root) if any(row["path"].startswith(OUTSIDE) for row in rows) else {}
    checked, differences = 0, []
    for row in rows:
        name = f"the training file {row['path']}"
        path = outside.get(row["path"], results.root / row["path"])
        if stamp_of(path):
            checked += 1
            try:
                differences += [f"{name} has changed"] if file_hash(path) != row["sha256"] else []
            except OSError as error:
                differences.append(f"{name} cannot be read: {error.strerror}")
        elif not results.is_named:
            unnamed = ", or `training_data` no longer names it" if row["path"].startswith(OUTSIDE) else ""
            differences.append(f"{name} is missing{unnamed}")
    return checked, differences


def _outside_files(root: Path) -> dict[str, Path]:
    """A release does not say where they are, so the config must."""
    with suppress(TcmqaError):
        return {file.name: root / file.location for file in training_data(Project(root))}
    return {}
