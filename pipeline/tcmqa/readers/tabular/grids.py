"""CSV, TSV and xlsx: find the separator and the header, wherever a spreadsheet put them."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tcmqa.core import limits
from tcmqa.core.text.columns import Columns, cell_text
from tcmqa.core.text.encodings import decode
from tcmqa.errors import InputError
from tcmqa.readers.tabular.row import Row

_SEPARATORS = ",\t;|，"
_HEADER_WITHIN = 30
_WIDEST_SHEET = 200

Cells = tuple[int, Sequence[Any]]


def csv_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[Row]:
    limits.check_size(path, limits.JSON_BYTES)
    text = decode(path.read_bytes(), encoding)
    csv.field_size_limit(limits.FIELD_CHARACTERS)

    def recognised(separator: str) -> int:
        with suppress(InputError):
            top = islice(_csv_cells(text[:100_000], separator), _HEADER_WITHIN)
            return max((sum(map(columns.knows, cells)) for _, cells in top), default=0)
        return 0

    return _under_header(_csv_cells(text, max(_SEPARATORS, key=recognised)), columns, 1, ragged=True)


def _csv_cells(text: str, separator: str) -> Iterator[Cells]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quotation mark left open?") from None


def xlsx_sheets(path: Path) -> Iterator[Iterator[Cells]]:
    import openpyxl

    limits.check_archive(path)
    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state a wrong size
                rows = enumerate(sheet.iter_rows(), 1)
                yield iter([(line, [_shown(cell) for cell in cells[:_WIDEST_SHEET]]) for line, cells in rows if cells])
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError("not a readable .xlsx file", str(error)) from None


def _shown(cell: Any) -> Any:
    if isinstance(cell.value, int | float) and "%" in (cell.number_format or ""):
        return f"{cell.value * 100:.10g}%"
    return cell.value


def xlsx_rows(path: Path, columns: Columns) -> Iterator[Row]:
    unread = []
    any_read = False
    for page, sheet in enumerate(xlsx_sheets(path), 1):
        filled = [(line, cells) for line, cells in sheet if any(map(cell_text, cells))]
        try:
            yield from _under_header(filled, columns, page, ragged=False)
            any_read |= bool(filled)
        except InputError as error:
            unread.append(Row(filled[0][0], {"text": _joined(filled[0][1])}, page, f"sheet {page}: {error.cause}"))
    if unread and not any_read:
        raise InputError(str(unread[0].problem), f"Its first row is: {unread[0].values['text'][:200]}")
    yield from unread


def _under_header(grid: Iterable[Cells], columns: Columns, page: int, ragged: bool) -> Iterator[Row]:
    filled = ((line, cells) for line, cells in grid if any(map(cell_text, cells)))
    top = list(islice(filled, _HEADER_WITHIN))
    if not top:
        return
    known = [sum(columns.knows(cell) for cell in cells if cell_text(cell)) for _, cells in top]
    start = next((index for index, count in enumerate(known) if count >= 2), None)
    if start is None:
        raise InputError(
            "no header with known column names. Add one, rename the columns, or map them with `columns` in the config",
            f"The first row is: {_joined(top[0][1])[:200]}",
        )
    header = [cell_text(cell) for cell in top[start][1]]
    if not header[0] and not any(re.fullmatch("(?i)id", name) for name in header):
        header[0] = "index"  # as pandas writes it
    repeated = {name for name in header if name and header.count(name) > 1 and columns.knows(name)}
    if repeated:
        raise InputError(f"line {top[start][0]}: a column appears twice; keep one", f'It is "{min(repeated)}"')
    for line, cells in chain(top[start + 1 :], filled):
        values = dict(zip(header, chain(cells, [None] * len(header)), strict=False))
        if ragged and any(map(cell_text, cells[len(header) :])):
            problem = f"{len(cells)} cells under {len(header)} columns; quote cells that hold the separator"
            yield Row(line, {"text": _joined(cells)}, page, problem)
        elif [cell_text(cell) for cell in cells[:3]] != header[:3]:  # a header printed again
            yield Row(line, values, page)


def _joined(cells: Sequence[Any]) -> str:
    return " | ".join(map(cell_text, cells))


def is_date(value: Any) -> bool:
    return isinstance(value, datetime.date | datetime.time)
