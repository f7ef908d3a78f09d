"""Read a release."""

import json
from pathlib import Path
from typing import Any, Self, cast

import duckdb
import pyarrow as pa

from tcmqa.core.config.protocols import Protocols
from tcmqa.core.config.sections import SLUG
from tcmqa.core.storage.files import check_version
from tcmqa.core.storage.last_release import attach_release
from tcmqa.errors import StorageError, UsageError

ResultRow = dict[str, Any]

LATEST, PARTIAL = "latest", "partial"
# The table, with the columns that an older release lacks.
PREDICTIONS = """(
    SELECT * REPLACE (coalesce(sample, 0) AS sample, coalesce(samples, 1) AS samples) FROM (
        FROM predictions UNION ALL BY NAME
        SELECT NULL::TEXT AS reasoning, NULL::TEXT AS thought, NULL::INTEGER AS input_tokens,
            NULL::INTEGER AS output_tokens, NULL::INTEGER AS sample, NULL::INTEGER AS samples
        WHERE false
    )
)"""


def named_folder(root: Path, name: str) -> Path:
    if not SLUG.fullmatch(name) or name in (LATEST, PARTIAL):
        raise UsageError(
            f'"{name}" cannot name a release: use letters, digits, "-", "_" and ".", but not latest or partial'
        )
    return root / "results" / "named" / name


class Results:
    """A read-only view of one release, which later runs do not disturb."""

    def __init__(self, root: Path, name: str = LATEST) -> None:
        self.root, self.name = root, name
        self.is_named = name not in (LATEST, PARTIAL)
        # Where its sources and replies are: a named release has its own.
        self.home = named_folder(root, name) if self.is_named else root
        self._pointer = self.home / "release.duckdb" if self.is_named else root / "results" / f"{name}.duckdb"
        self.path = self._pointer.resolve()
        if not self.path.is_file():
            known = ", ".join(sorted(folder.name for folder in root.glob("results/named/[!.]*"))) or "none"
            raise UsageError(
                f'there is no release "{name}"; named releases: {known}'
                if self.is_named
                else "there are no results yet; run `tcmqa run`"
            )
        try:
            self._db = attach_release(self.path)
            self.info = self.rows("FROM release")[0]
        except duckdb.Error as error:
            raise StorageError(
                f"{self.path} cannot be read ({error}); `tcmqa run` writes the latest release anew"
            ) from None
        check_version(self.info["format_version"], self.path)
        self.settings: dict[str, Any] = json.loads(self.info["settings"])
        self.protocols = Protocols(**self.settings["protocols"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def is_current(self) -> bool:
        """False once a later run has moved the pointer."""
        return self._pointer.resolve() == self.path or not self._pointer.exists()

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """One per use, so that threads can share the release."""
        return self._db.cursor().execute("USE opened; SET enable_progress_bar = false")

    def arrow(self, query: str, *parameters: Any) -> pa.Table:
        with self.cursor() as cursor:
            return cursor.sql(query, params=parameters).to_arrow_table()

    def rows(self, query: str, *parameters: Any) -> list[ResultRow]:
        return cast("list[ResultRow]", self.arrow(query, *parameters).to_pylist())

    def value(self, query: str, *parameters: Any) -> Any:
        with self.cursor() as cursor:
            row = cursor.execute(query, parameters).fetchone()
        return row[0] if row else None

    def has_table(self, name: str) -> bool:
        """An older release may not."""
        return bool(self.value("SELECT 1 FROM duckdb_tables() WHERE database_name = 'opened' AND table_name = ?", name))

    def measures(self) -> list[str]:
        """The columns of `scores` by which its tasks are ranked."""
        return [row["measure"] for row in self.rows("SELECT DISTINCT measure FROM tasks ORDER BY ALL")]

    def source_file(self, document: dict[str, Any]) -> Path:
        """Sources from a hub dataset are kept outside sources/."""
        path = self.home / "sources" / document["path"]
        if not path.exists() and not self.is_named:
            for name, spec in self.settings["sources"].items():
                if spec.get("dataset") and document["path"].startswith(f"{name}/"):
                    inner = document["path"].removeprefix(f"{name}/")
                    found = [
                        folder / inner for folder in self.root.glob("datasets/*/files") if (folder / inner).exists()
                    ]
                    return cast("Path", max(found, key=lambda file: file.stat().st_mtime, default=path))
        return cast("Path", path)
