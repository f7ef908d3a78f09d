"""Sections and tables of the report, and how a number is written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from tcmqa.inference.spending.tally import money
from tcmqa.release.results import ResultRow

# A cell is a published number, plain text, or empty.
Cell = ResultRow | str | None


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    is_folded: bool = False
    is_a_list: bool = False  # whose rows need no number

    def __post_init__(self) -> None:
        """Columns and rows without a single value are dropped."""
        self.rows = [row for row in self.rows if self.is_a_list or any(isinstance(cell, dict) for cell in row)]
        kept = [at for at in range(len(self.columns)) if any(row[at] for row in self.rows)]
        self.columns, self.rows = [self.columns[at] for at in kept], [[row[at] for at in kept] for row in self.rows]


@dataclass
class Figure:
    name: str
    description: str
    draw: Callable[[], Any]


@dataclass
class Section:
    name: str
    title: str
    how_to_read: str
    tables: list[Table]
    figures: list[Figure] = field(default_factory=list)
    when_empty: str | None = None  # how to get the data; without it, an empty section is left out
    notes: list[str] = field(default_factory=list)
    finding: str | None = None  # what it shows, in a sentence

    def __post_init__(self) -> None:
        self.tables = [table for table in self.tables if table.rows]
        self.figures = self.figures if self.tables else []


def per_model(
    name: str, models: Iterable[ResultRow], columns: dict[str, Callable[[ResultRow], Cell]], **options: Any
) -> Table:
    rows: list[list[Cell]] = [[model["model"], *(cell(model) for cell in columns.values())] for model in models]
    return Table(name, ["Model", *columns], rows, **options)


def written(number: ResultRow, value: float | None = None) -> str:
    """Shares as percent, without the sign."""
    value = number["value"] if value is None else value
    if number["metric"] == "coverage" and value < 1:
        value = min(value, 0.999)  # not rounded up to all
    if number["unit"] == "share":
        is_gap = number["metric"] in ("difference", "macro_difference", "channel_gap", "hard_gap", "seen_gap")
        sign = "+" if is_gap or number["metric"].startswith("position_bias") else ""
        return f"{100 * value:{sign}z.1f}"
    if number["metric"] == "rank_change":
        return f"{value:+.0f}" if value else "0"
    if number["unit"] == "count":
        return f"{value:,.0f}"
    if number["unit"] == "money":
        return money(value)
    if number["unit"] == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if "kappa" in number["metric"]:
        return f"{value:z.3f}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:z.2f}"


def interval(number: ResultRow) -> str:
    if number["ci_low"] is None:
        return ""
    return f"{written(number, number['ci_low'])} to {written(number, number['ci_high'])}"


def as_text(cell: Cell) -> str:
    return written(cell) if isinstance(cell, dict) else cell or ""
