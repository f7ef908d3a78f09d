"""Write a release as a new DuckDB file."""

import json
from dataclasses import replace
from pathlib import Path

import duckdb

from tcmqa.core.storage.workspace import TableFiles, quoted
from tcmqa.evaluation.metrics.evidence import lineage_views
from tcmqa_schemas import corpus, load_sql, results
from tcmqa_schemas.tables import TableRow, as_table, public_columns

# The published tables that are not simply the stages' tables of that name, which are in `memory`.
_SELECTED: dict[type[TableRow], str] = {
    results.InputFile: "FROM memory.inputs UNION FROM rule_files ORDER BY ALL",
    corpus.Item: """
        SELECT * REPLACE (hard OR item_id IN (SELECT item_id FROM slices WHERE slice = 'hard') AS hard)
        FROM memory.items ORDER BY item_id""",
    results.ItemScore: "FROM memory.scores WHERE item_id IN (SELECT item_id FROM items WHERE scored)",
    # Tokens and cost are of no one protocol, so they are signed by their price.
    results.PublishedNumber: """
        SELECT n.* REPLACE (CASE WHEN basis NOT IN ('tokens', 'spending') THEN s.signature ELSE concat_ws(
            '|', getvariable('corpus_signature'), 'price:' || p.input || '/' || p.output, 'currency:' || p.currency
        ) END AS signature)
        FROM memory.metrics n LEFT JOIN signatures s USING (model, protocol) LEFT JOIN prices p USING (model)
        WHERE n.model IS NOT NULL ORDER BY metric_id""",
    results.CorpusNumber: """
        SELECT * REPLACE (getvariable('corpus_signature') AS signature) FROM memory.metrics WHERE model IS NULL""",
}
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
    "response_scores": "item_id, practitioner, reading, round(score * 1e6)::BIGINT",
    "suspects": "item_id, rank, answer, voices, is_top",
    "alarms": "document_id, kind, detail, slice, first_page, first_line, last_page, last_line",
    "item_quality": "task, item_id, models, unchosen",
    "overlaps": "model, item_id, path, line, kind",
}


def table_digests(db: duckdb.DuckDBPyConnection) -> dict[str, str]:
    query = "SELECT coalesce(sum(('0x' || left(md5(concat_ws('/', {})), 12))::BIGINT), 0)::TEXT FROM \"{}\""
    present = {name for (name,) in db.execute("SHOW TABLES").fetchall()}  # an older release has fewer
    digested = {table: columns for table, columns in _DIGESTED.items() if table in present}
    return {table: db.execute(query.format(columns, table)).fetchall()[0][0] for table, columns in digested.items()}


def write_release(
    db: duckdb.DuckDBPyConnection, built: TableFiles, info: results.ReleaseInfo, corpus_signature: str, path: Path
) -> None:
    """`db` is a workspace of the `built` tables."""
    db.execute(f"ATTACH {quoted(path)} AS new_release (STORAGE_VERSION '{_STORAGE_VERSION}'); USE new_release")
    db.execute(f"SET VARIABLE corpus_signature = {quoted(corpus_signature)}; BEGIN")
    for record in (record for record in built if record not in _SELECTED):
        _create(db, record, f"FROM memory.{record.table_name}")
    for record, query in _SELECTED.items():
        _create(db, record, query)
    db.register("about", as_table(results.ReleaseInfo, [replace(info, digests=json.dumps(table_digests(db)))]))
    _create(db, results.ReleaseInfo, "FROM about")
    db.execute(lineage_views(db) + load_sql("views"))
    db.execute("COMMIT; CHECKPOINT new_release; USE memory; DETACH new_release")


def _create(db: duckdb.DuckDBPyConnection, record: type[TableRow], query: str) -> None:
    name, columns = record.table_name, public_columns(record)
    selected = "*" if record.has_more_columns else ", ".join(f'"{column.name}"' for column in columns)
    db.execute(f'CREATE TABLE "{name}" AS SELECT {selected} FROM ({query})')
    comments = [f'COMMENT ON COLUMN new_release.main."{name}"."{c.name}" IS {quoted(c.description)}' for c in columns]
    db.execute(";".join([f'COMMENT ON TABLE new_release.main."{name}" IS {quoted(record.__doc__)}', *comments]))
