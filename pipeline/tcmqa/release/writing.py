"""Write a release as a new DuckDB file."""

import json
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from tcmqa.metrics.evidence import lineage_views
from tcmqa.project import Project
from tcmqa.release.describing import descriptions, release_settings
from tcmqa.release.signatures import corpus_signature
from tcmqa.release.workspace import metrics, parquet_source, quoted, table_files, workspace
from tcmqa.scoring import model_results
from tcmqa.storage.files import FORMAT_VERSION
from tcmqa.version import VERSION
from tcmqa_schemas import load_sql

# So that DuckDB 1.1 and later can open the file.
_STORAGE_VERSION = "v1.0.0"
# What `verify` cannot recompute, it checks against a digest made here.
_DIGESTED = {
    "items": "item_id, question, array_to_string(options, '|'), answer, status, scored",
    "item_sources": "item_id, document_id, page, line, answer_page, answer_line, printed_answer",
    "responses": "item_id, practitioner, answer, flagged, difficulty, array_to_string(domains, '|')",
    "slices": "task, slice, item_id",
    "documents": "document_id, path, sha256",
    # A later version, with other rules for reading, cannot make these again.
    "scores": "model, protocol, item_id, scan, reading, rule, first_token",
}


def table_digests(db: duckdb.DuckDBPyConnection) -> dict[str, str]:
    query = "SELECT coalesce(sum(('0x' || left(md5(concat_ws('/', {})), 12))::BIGINT), 0)::TEXT FROM {}"
    return {table: db.execute(query.format(columns, table)).fetchall()[0][0] for table, columns in _DIGESTED.items()}


def write_release(project: Project, release_id: str, path: Path) -> None:
    numbers = metrics(project)
    with workspace(project) as db:
        db.execute(f"ATTACH {quoted(path)} AS new_release (STORAGE_VERSION '{_STORAGE_VERSION}'); USE new_release")
        db.execute(load_sql("tables"))
        for name, paths in table_files(project).items():
            if paths and name != "scores":
                _insert(db, name, f"(FROM memory.{name} ORDER BY item_id)" if name == "items" else f"memory.{name}")
        for name in descriptions(project):
            _insert(db, name, f"temp.{name}")
        for result in model_results(project):
            if result.predictions and result.predictions.counts["problems"]:
                _insert(
                    db,
                    "problems",
                    f"(SELECT *, {quoted(result.key)} AS model FROM "
                    f"{parquet_source([result.predictions.path('problems')])})",
                )
        db.execute(
            "CREATE TABLE scores AS FROM memory.scores WHERE item_id IN (SELECT item_id FROM items WHERE scored)"
        )
        db.execute("COMMENT ON TABLE scores IS 'A model''s readings and measures on a scored item'")
        computed = parquet_source([numbers.path("numbers")])
        _insert(
            db,
            "metrics",
            f"(SELECT n.*, signature FROM {computed} n JOIN new_release.signatures "
            "USING (model, protocol) ORDER BY ALL)",
        )
        _insert(
            db,
            "corpus_metrics",
            f"(SELECT *, {quoted(corpus_signature(project))} AS signature FROM {computed} WHERE model IS NULL)",
        )
        for name in ("metric_parts", "metric_definitions"):
            _insert(db, name, parquet_source([numbers.path(name)]))
        created = datetime.now(UTC).isoformat(timespec="seconds")
        about = [
            release_id,
            FORMAT_VERSION,
            VERSION,
            created,
            project.config.report.title,
            project.limit,
            bool(project.limit),
        ]
        details = [json.dumps(release_settings(project), ensure_ascii=False), json.dumps(table_digests(db))]
        db.execute("INSERT INTO release VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", about + details)
        db.execute(lineage_views(db) + load_sql("views"))
        db.execute("CHECKPOINT new_release; USE memory; DETACH new_release")


def _insert(db: duckdb.DuckDBPyConnection, table: str, source: str) -> None:
    """The columns that the published table has; stages keep a few more."""
    offered = {column[0] for column in db.execute(f"DESCRIBE FROM {source}").fetchall()}
    names = ", ".join(
        f'"{column[0]}"'
        for column in db.execute(f"DESCRIBE new_release.main.{table}").fetchall()
        if column[0] in offered
    )
    db.execute(f"INSERT INTO new_release.main.{table} ({names}) SELECT {names} FROM {source}")
