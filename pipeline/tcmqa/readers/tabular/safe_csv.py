"""CSV that a spreadsheet opens as it is meant."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tcmqa.core.storage.files import replacing

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """With a BOM, without which Excel garbles Chinese. Text that would run as a formula is quoted as text."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for row in (header, *rows):
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell for cell in row
            )
