"""Stages' Parquet files as views of a DuckDB connection, under the names of a release's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tcmqa_schemas.tables import TableRow, as_table

_MEMORY_LIMIT = "2GB"
TableFiles = dict[type[TableRow], list[Path]]


def quoted(text: object) -> str:
    """An SQL string literal, for the few places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet_source(paths: list[Path]) -> str:
    # DuckDB reads a path as a glob, and a folder such as a=b as a column.
    literal = [quoted("".join(f"[{c}]" if c in "[*?" else c for c in str(path))) for path in paths]
    return f"read_parquet([{', '.join(literal)}], union_by_name = true, hive_partitioning = false)"


@contextmanager
def workspace(cache: Path, files: TableFiles) -> Iterator[duckdb.DuckDBPyConnection]:
    config = {"memory_limit": _MEMORY_LIMIT, "temp_directory": str(cache / "spill")}
    with duckdb.connect(config=config) as db:  # type: ignore[arg-type]
        db.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
        for record, paths in files.items():
            if paths:
                db.execute(f'CREATE VIEW "{record.table_name}" AS FROM {parquet_source(paths)}')
            else:
                db.from_arrow(as_table(record, [])).create(record.table_name)
        yield db
