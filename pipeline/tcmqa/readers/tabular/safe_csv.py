"""CSV that a spreadsheet opens as it is meant."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tcmqa.core.storage.files import replacing

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    """With a BOM, without which Excel garbles Chinese. Text that would run as a formula is quoted as text."""
    text = io.StringIO(newline="")
    for row in rows:
        csv.writer(text).writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell for cell in row
        )
    return text.getvalue().encode("utf-8-sig")


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(as_csv([header, *rows]))
