"""One row of a file, with its place."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Row:
    line: int  # in the file or sheet; in Parquet, the row's number
    values: dict[str, Any]
    page: int = 1  # the sheet
    problem: str | None = None  # why it could not be read; `values` then holds its text
