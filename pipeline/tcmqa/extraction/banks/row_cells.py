"""The texts of a row that a field was read from, each under the name by which it is shown."""

from typing import NamedTuple

from tcmqa.extraction.banks.stated_rows import StatedRow
from tcmqa.readers.tabular import Row
from tcmqa.readers.tabular.fields import fields_of
from tcmqa_schemas.spans import PrintedSpan


class RowCell(NamedTuple):
    row: Row
    name: str
    text: str

    def span(self, role: str, start: int, end: int, option: str | None = None, is_exact: bool = True) -> PrintedSpan:
        row, text = self.row, self.text[start:end]
        return PrintedSpan(role, option, row.page, row.line, row.part, self.name, start, end, text, is_exact)

    def whole(self, role: str, option: str | None = None, is_exact: bool = True) -> PrintedSpan:
        return self.span(role, 0, len(self.text), option, is_exact)


def cells_of(stated: StatedRow, *fields: str) -> list[RowCell]:
    return [cell for column in stated.columns_of(*fields) for cell in cells_in(stated, column)]


def cells_in(stated: StatedRow, column: str) -> list[RowCell]:
    """`a.b` reaches into a nested object, which may itself be one cell's text."""
    outer = column if column in stated.printed else column.partition(".")[0]
    cells = [RowCell(stated.row, *named) for named in fields_of(stated.path + outer, stated.printed.get(outer))]
    if outer == column:
        return cells
    return [cell for cell in cells if f"{cell.name}.".startswith(f"{stated.path}{column}.")] or cells


def cells_of_its_groups(stated: StatedRow, *fields: str) -> list[RowCell]:
    """The nearest group's first."""
    if not stated.group:
        return []
    return cells_of(stated.group, *fields) + cells_of_its_groups(stated.group, *fields)
