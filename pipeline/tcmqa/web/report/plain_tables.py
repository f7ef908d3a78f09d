"""A table as plain numbers, for further work: fractions at full precision, and a range as two columns."""

from typing import Any

from tcmqa.web.report.tables import Amount, Cell, Interval, ItemLink, RankRange, Table

_TWO_COLUMNS = {Interval: ["ci_low", "ci_high"], RankRange: ["rank_best", "rank_worst"]}


def plain_rows(table: Table) -> list[list[Any]]:
    """With the header."""
    headings = [_headings(table, column) for column in range(len(table.columns))]
    rows: list[list[Any]] = [[name for names in headings for name in names]]
    for row in table.rows:
        cells = zip(row, headings, strict=True)
        rows.append([value for cell, names in cells for value in (_values(cell) if cell else [None] * len(names))])
    return rows


def _headings(table: Table, column: int) -> list[str]:
    return next((names for kind, names in _TWO_COLUMNS.items() if table.holds(column, kind)), [table.columns[column]])


def _values(cell: Cell) -> list[Any]:
    match cell:
        case dict():
            return [int(cell["value"]) if cell["unit"] == "count" and cell["value"].is_integer() else cell["value"]]
        case Interval(number):
            return [number["ci_low"], number["ci_high"]]
        case RankRange(best, worst):
            return [best, worst]
        case Amount():
            return [cell.value]
        case ItemLink():
            return [cell.item_id]
    return [cell]
