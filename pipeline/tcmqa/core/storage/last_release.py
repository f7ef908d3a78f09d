"""Open a release's file. The last one is also the record from which lost pins are recovered."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

# Tables, with the columns that an older release lacks.
ITEMS = """(
    SELECT * REPLACE (
        coalesce(doubts, []) AS doubts, coalesce(tags, MAP {}) AS tags, coalesce(also_right, '') AS also_right,
        coalesce(repaired, false) AS repaired
    ) FROM (
        FROM items UNION ALL BY NAME
        SELECT NULL::TEXT[] AS doubts, NULL::MAP(TEXT, TEXT) AS tags, NULL::TEXT AS cluster, NULL::TEXT AS also_right,
            NULL::BOOLEAN AS repaired
        WHERE false
    )
)"""
COPIES = """(
    SELECT * REPLACE (coalesce(doubts, []) AS doubts)
    FROM (FROM item_sources UNION ALL BY NAME SELECT NULL::TEXT[] AS doubts, NULL::TEXT AS remedy WHERE false)
)"""
REJECTIONS = """(
    FROM rejections UNION ALL BY NAME
    SELECT NULL::TEXT AS remedy, NULL::TEXT AS rejection_id, NULL::TEXT AS answer, NULL::TEXT AS format WHERE false
)"""
LEFTOVERS = "(FROM leftovers UNION ALL BY NAME SELECT NULL::TEXT AS stretch_id WHERE false)"


def attach_release(path: Path) -> duckdb.DuckDBPyConnection:
    """To a private connection, as `opened`: `connect(path)` would hand back a file that this process opened earlier."""
    db = duckdb.connect()
    try:
        literal = str(path).replace("'", "''")
        db.execute(f"ATTACH '{literal}' AS opened (READ_ONLY)")
    except duckdb.Error:
        db.close()
        raise
    return db


def from_last_release(root: Path, query: str, *parameters: Any) -> pa.Table | None:
    """Of `latest`, or else of the newest named release. None if none can be read."""
    named = sorted(root.glob("results/named/[!.]*/release.duckdb"), key=lambda path: -path.stat().st_mtime_ns)
    for path in (root / "results" / "latest.duckdb", *named):
        if path.is_file():
            with suppress(duckdb.Error), attach_release(path.resolve()) as db:
                db.execute("USE opened; SET enable_progress_bar = false")
                return db.sql(query, params=parameters).to_arrow_table()
    return None


def rows_of_last_release(root: Path, query: str, *parameters: Any) -> list[dict[str, Any]]:
    table = from_last_release(root, query, *parameters)
    return [] if table is None else table.to_pylist()
