"""Parquet files that carry their format version."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.core.storage.files import FORMAT_VERSION, check_version
from tcmqa.errors import StorageError


def write_parquet(table: pa.Table, path: Path, **metadata: str) -> None:
    stamped = table.replace_schema_metadata({"tcmqa_version": str(FORMAT_VERSION), **metadata})
    pq.write_table(stamped, path)


def parquet_metadata(path: Path) -> dict[str, str]:
    try:
        stored = pq.read_schema(path).metadata or {}
    except pa.ArrowInvalid:
        raise StorageError(f"{path} is damaged; restore it from a backup") from None
    metadata = {key.decode(): value.decode() for key, value in stored.items()}
    check_version(int(metadata.get("tcmqa_version", FORMAT_VERSION)), path)
    return metadata


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    parquet_metadata(path)
    with pq.ParquetFile(path) as file:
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
