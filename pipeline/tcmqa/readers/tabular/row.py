"""One row of a file, with its place."""

from dataclasses import dataclass
from typing import Any

from tcmqa.readers.markup.shown_text import Shown


@dataclass(slots=True)
class Row:
    line: int  # in the file or sheet; in Parquet, the row's number
    values: dict[str, Any]
    page: int = 1  # the sheet
    problem: str | None = None  # why it could not be read; `values` then holds its text
    shown: dict[str, Shown] | None = None  # in a workbook or document, what a person sees of each value
    part: int = 0  # which of the rows on its line it is, in JSON without line breaks

    @property
    def as_shown(self) -> dict[str, Any]:
        return self.values if self.shown is None else {name: cell.text for name, cell in self.shown.items()}
