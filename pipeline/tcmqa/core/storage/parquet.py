"""Parquet files that carry their format version."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.core.storage.files import FORMAT_VERSION, check_version
from tcmqa.errors import StorageError

# Readers skip whole files by these columns alone, and statistics of the others would cost a fifth of the writing.
_FILTERED_BY = ["model", "protocol"]
# A column of ids or of measurements then gives up on its dictionary early.
_DICTIONARY_BYTES = 16_384


def write_parquet(table: pa.Table, path: Path) -> None:
    stamped = table.replace_schema_metadata({"tcmqa_version": str(FORMAT_VERSION)})
    pq.write_table(stamped, path, write_statistics=_FILTERED_BY, dictionary_pagesize_limit=_DICTIONARY_BYTES)


def _opened(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(path)
    except pa.ArrowInvalid:
        raise StorageError(f"{path} is damaged; restore it from a backup") from None


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    with _opened(path) as file:
        check_version(int((file.metadata.metadata or {}).get(b"tcmqa_version", FORMAT_VERSION)), path)
        return file.read(columns)


def with_column(table: pa.Table, name: str, values: Any) -> pa.Table:
    """The table with this column replaced or added."""
    if name in table.column_names:
        column = table.schema.field(name)
        values = pa.array(values, column.type) if isinstance(values, list) else values.cast(column.type)
        return table.set_column(table.schema.get_field_index(name), column, values)
    return table.append_column(name, pa.array(values, pa.string()) if isinstance(values, list) else values)


def text_schema(names: str, **typed: pa.DataType) -> pa.Schema:
    """A schema whose columns are strings, but for those given a type."""
    return pa.schema([*((name, pa.string()) for name in names.split()), *typed.items()])
