"""Sections and tables of the report, and how a number is written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from tcmqa.core.language import _
from tcmqa.inference.spending.tally import money
from tcmqa.release.results import ResultRow
from tcmqa.web.charts.canvas import Chart

_SIGNED = ("difference", "macro_difference", "channel_gap", "hard_gap", "seen_gap")
_LONGEST_UNWRAPPED = 48


@dataclass(frozen=True)
class Interval:
    """The 95% interval of a published number."""

    number: ResultRow
    is_drawn: bool = False


@dataclass(frozen=True)
class RankRange:
    best: int
    worst: int


@dataclass(frozen=True)
class Amount:
    """A figure that is no published number, such as a model's size; or words that stand in a column of figures."""

    value: float | None
    text: str


@dataclass(frozen=True)
class ItemLink:
    item_id: str


# A row is a published number.
Cell = ResultRow | Interval | RankRange | Amount | ItemLink | str | None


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
        kept = [at for at in range(len(self.columns)) if any(row[at] and as_text(row[at]) for row in self.rows)]
        self.columns, self.rows = [self.columns[at] for at in kept], [[row[at] for at in kept] for row in self.rows]

    @property
    def name_column(self) -> int:
        """Which stays in sight when the table is scrolled."""
        return self.columns.index("Model") if "Model" in self.columns else 0

    def holds(self, column: int, kind: type | tuple[type, ...]) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)

    @property
    def column_classes(self) -> list[str]:
        """For the style sheet."""
        return [" ".join(self._classes_of(column)) for column in range(len(self.columns))]

    def _classes_of(self, column: int) -> list[str]:
        texts = (row[column] for row in self.rows if isinstance(row[column], str))
        applies = {
            "name": column == self.name_column and len(self.columns) > 1,
            "right": self.is_numeric(column),
            "rank": self.columns[column] == "Rank",
            "wrap": any(len(str(text)) > _LONGEST_UNWRAPPED for text in texts),
        }
        return [name for name in applies if applies[name]]

    def is_numeric(self, column: int) -> bool:
        return self.holds(column, (dict, Amount))

    def is_reference(self, row: list[Cell]) -> bool:
        """Such a row is no model's, and stays below the others."""
        return row[self.name_column] in ("Practitioners (majority)", "Practitioners (mean)", "Chance", "Items")


@dataclass
class Figure:
    name: str
    description: str
    chart: Callable[[], Chart]


@dataclass
class Section:
    name: str
    title: str
    how_to_read: str
    tables: list[Table]
    figures: list[Figure] = field(default_factory=list)
    when_empty: str | None = None  # how to get the data, for the list of what the release lacks
    notes: list[str] = field(default_factory=list)
    finding: str | None = None  # what it shows, in a sentence

    def __post_init__(self) -> None:
        self.tables = [table for table in self.tables if table.rows]
        self.figures = self.figures if self.tables else []

    @property
    def is_empty(self) -> bool:
        return not self.tables and not self.finding


def per_model(
    name: str, models: Iterable[ResultRow], columns: dict[str, Callable[[ResultRow], Cell]], **options: Any
) -> Table:
    rows: list[list[Cell]] = [[model["model"], *(cell(model) for cell in columns.values())] for model in models]
    return Table(name, [_("Model"), *columns], rows, **options)


def written(number: ResultRow, value: float | None = None) -> str:
    """Shares as percent, without the sign."""
    value = number["value"] if value is None else value
    if number["metric"] == "coverage" and value < 1:
        value = min(value, 0.999)  # not rounded up to all
    if number["unit"] == "share":
        sign = "+" if number["metric"] in _SIGNED or number["metric"].startswith("position_bias") else ""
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


def interval(number: ResultRow | None, is_drawn: bool = False) -> Interval | None:
    return Interval(number, is_drawn) if number and number["ci_low"] is not None else None


def size_of(model: ResultRow) -> Amount | None:
    return Amount(model["parameters"], f"{model['parameters']:.3g}") if model["parameters"] else None


def as_text(cell: Cell) -> str:
    match cell:
        case dict():
            return written(cell)
        case Interval(number):
            return _("{low} to {high}", low=written(number, number["ci_low"]), high=written(number, number["ci_high"]))
        case RankRange(best, worst):
            return f"{best}–{worst}" if best != worst else ""
        case Amount():
            return cell.text
        case ItemLink():
            return cell.item_id
    return cell or ""
