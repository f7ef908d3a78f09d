"""A table that gives each option a row of its own, under a question that is merged down or left empty."""

import re

from tcmqa.core.text.columns import cell_text
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction.banks.stated_rows import StatedRow
from tcmqa.readers.markup.shown_text import joined

_SAME_IN_EACH_ROW = ("id", "case", "question", "answer", "correction", "remark")


def with_option_rows_joined(rows: list[StatedRow]) -> list[StatedRow]:
    """The first row of each such item takes the options of the others."""
    items: list[StatedRow] = []
    count = 0  # of the last item's rows, if it is of this kind
    for row in rows:
        if 0 < count < len(LETTERS) and _starts_with(row, LETTERS[count]) and _adds_nothing_else(row, items[-1]):
            _add_option(items[-1], row)
            count += 1
        else:
            items.append(row)
            count = int(_starts_with(row, LETTERS[0]))
    return items


def _starts_with(row: StatedRow, letter: str) -> bool:
    options = row.fields.get("options")
    return isinstance(options, str) and bool(re.match(rf"\s*\(?{letter}\s?[.、:)]", fold(options[:6])))


def _adds_nothing_else(row: StatedRow, first: StatedRow) -> bool:
    return all(cell_text(row.fields.get(name)) in ("", cell_text(first.fields.get(name))) for name in _SAME_IN_EACH_ROW)


def _add_option(first: StatedRow, row: StatedRow) -> None:
    first.fields["options"] += "\n" + row.fields["options"]
    first.option_rows.append(row)
    if first.row.shown and (cells := first.cells_of("options") + row.cells_of("options")):
        first.row.shown[first.plan["options"]] = joined(cells, "\n")
