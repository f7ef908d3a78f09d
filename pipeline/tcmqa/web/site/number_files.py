"""The published numbers by the start of their ids, with those rows that the browser cannot take from the columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from tcmqa.release.results import ResultRow
from tcmqa.web.report.tables import written
from tcmqa.web.site.contents import Contents
from tcmqa.web.site.data_files import Makers, compact
from tcmqa.web.site.rejections import Rejections

_FROM_COLUMNS = ("scores", "pairs", "coverage")  # see static/views/number_rows.js
_OF_NUMBERS = ("parts", "family")
_NUMBERS_A_FILE, _ROWS_INLINE = 400, 200
_UNSHOWN_DETAIL = ("tokens", "estimates")  # a reply's file, and a stratum


@dataclass
class NumberRows:
    """As columns."""

    items: list[int | None] = field(default_factory=list)
    values: list[float | None] = field(default_factory=list)
    others: list[float | None] = field(default_factory=list)
    details: list[str | None] = field(default_factory=list)
    parts: list[list[str | None]] = field(default_factory=list)  # where the rows are other numbers
    rejections: list[int | None] = field(default_factory=list)


class NumberFiles:
    def __init__(self, contents: Contents, rejections: Rejections, rows_ahead: int) -> None:
        """A query costs nearly the same for one number as for hundreds, so a whole site reads ahead."""
        self._contents, self._rejections, self._rows_ahead = contents, rejections, rows_ahead
        self._read_ahead: dict[str, NumberRows] = {}

    @cached_property
    def _numbers(self) -> dict[str, ResultRow]:
        query = "SELECT n.*, unit FROM numbers n JOIN metric_definitions USING (metric) ORDER BY metric_id"
        return {number["metric_id"]: number for number in self._contents.results.rows(query)}

    @property
    def id_start(self) -> int:
        """How many characters of an id name its file. The first is the same in all."""
        return 1 + next(digits for digits in range(5) if len(self._numbers) <= _NUMBERS_A_FILE * 16**digits)

    @property
    def makers(self) -> Makers:
        length = self.id_start
        groups: dict[str, list[ResultRow]] = {}
        for metric_id, number in self._numbers.items():
            groups.setdefault(metric_id[:length], []).append(number)
        apart = [number for number in self._numbers.values() if _has_own_rows(number) and not _is_small(number)]
        return {
            **{f"numbers/{start}": partial(self._described, numbers) for start, numbers in groups.items()},
            **{f"rows/{number['metric_id']}": partial(self._rows_of_one, number) for number in apart},
        }

    def _described(self, numbers: list[ResultRow]) -> dict[str, ResultRow]:
        rows = self._rows([number for number in numbers if _has_own_rows(number) and _is_small(number)])
        return {number["metric_id"]: _with_text(number) | {"rows": rows.get(number["metric_id"])} for number in numbers}

    def _rows_of_one(self, number: ResultRow) -> NumberRows:
        return self._rows([number])[number["metric_id"]]

    def _rows(self, numbers: list[ResultRow]) -> dict[str, NumberRows]:
        ids, found = [number["metric_id"] for number in numbers], self._read_ahead
        if not all(metric_id in found for metric_id in ids):
            found = self._read_ahead = self._read([*ids, *self._next_after(numbers[-1])])
        return {metric_id: found[metric_id] for metric_id in ids}

    def _next_after(self, last: ResultRow) -> Iterator[str]:
        room = self._rows_ahead
        for metric_id, number in self._numbers.items():
            if metric_id > last["metric_id"] and _has_own_rows(number) and _is_small(number) == _is_small(last):
                if (room := room - number["n"]) < 0:
                    return
                yield metric_id

    def _read(self, ids: list[str]) -> dict[str, NumberRows]:
        found: dict[str, list[ResultRow]] = {metric_id: [] for metric_id in ids}
        # As literals, which DuckDB takes into each kind of evidence. A subquery would make all numbers' rows first.
        query = f"FROM metric_rows WHERE metric_id IN ({', '.join('?' * len(ids))}) ORDER BY item_id, detail, value"
        for row in self._contents.results.rows(query, *ids):
            found[row["metric_id"]].append(row)
        return {metric_id: self._as_columns(self._numbers[metric_id], rows) for metric_id, rows in found.items()}

    def _as_columns(self, number: ResultRow, rows: list[ResultRow]) -> NumberRows:
        position = self._contents.position
        if number["basis"] in _OF_NUMBERS:
            rows.sort(key=lambda row: row["value"] if number["basis"] == "family" else -row["value"])
        else:
            rows.sort(key=lambda row: position.get(row["item_id"], -1))
        columns = NumberRows(values=[compact(row["value"]) for row in rows])
        if any(row["item_id"] for row in rows):
            columns.items = [position.get(row["item_id"]) for row in rows]
        if any(row["other_value"] is not None for row in rows):
            columns.others = [compact(row["other_value"]) for row in rows]
        if number["basis"] in _OF_NUMBERS:
            columns.parts = [_as_part(self._numbers[row["detail"]]) for row in rows]
        elif number["basis"] not in _UNSHOWN_DETAIL and any(row["detail"] for row in rows):
            columns.details = [row["detail"] for row in rows]
        if number["basis"] == "funnel" and number["slice"] in ("records", "rejected"):
            counted = self._rejections.counted()
            columns.rejections = [None if row["item_id"] else counted[row["detail"]].pop(0) for row in rows]
        return columns


def _has_own_rows(number: ResultRow) -> bool:
    return number["basis"] not in _FROM_COLUMNS


def _is_small(number: ResultRow) -> bool:
    return bool(number["n"] <= _ROWS_INLINE)


def _with_text(number: ResultRow) -> ResultRow:
    interval = [] if number["ci_low"] is None else [written(number, number[end]) for end in ("ci_low", "ci_high")]
    return number | {"text": written(number), "interval": interval}


def _as_part(number: ResultRow) -> list[str | None]:
    """As a list, since the tests between all pairs of models each have hundreds."""
    return [
        *(number[name] for name in ("metric_id", "model", "protocol", "task", "metric", "slice", "unit")),
        written(number),
    ]
