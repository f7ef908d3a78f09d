"""Parquet files that carry their format version."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.errors import StorageError
from tcmqa.storage.files import FORMAT_VERSION, check_version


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
