"""A document's table with an item in each row. It is read as a bank is."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from tcmqa.core.config import SourceSpec
from tcmqa.core.text.columns import Columns
from tcmqa.errors import InputError
from tcmqa.extraction.banks.column_names import NUMBER_COLUMNS
from tcmqa.extraction.banks.option_rows import with_option_rows_joined
from tcmqa.extraction.banks.rows import row_records
from tcmqa.extraction.banks.stated_items import question_and_options
from tcmqa.extraction.banks.stated_rows import StatedRow, stated_rows
from tcmqa.extraction.banks.table_keys import starts_a_key
from tcmqa.extraction.banks.table_rows import TableLine, printed_number
from tcmqa.extraction.line_places import placed
from tcmqa.extraction.record import Record
from tcmqa.readers.tabular.grids import COLUMN_LETTERS, Cells, header_names, is_header, repeated_column
from tcmqa_schemas.spans import ANSWER, PrintedSpan

_NUMBERS = Columns({"number": NUMBER_COLUMNS})


@dataclass
class ItemTable:
    rows: list[tuple[TableLine, StatedRow]]
    taken: set[int]
    end: int  # the first of the given rows that is not part of it
    names: list[str]  # of its columns
    body: list[TableLine]  # with the rows that only add an option


def item_table(rows: list[TableLine], start: int, columns: Columns, spec: SourceSpec) -> ItemTable | None:
    """The table whose header is `rows[start]`, if it is one of items."""
    first = rows[start]
    if not spec.header and start == 0 and not starts_a_key(first):
        names, height = COLUMN_LETTERS[: len(first.cells)], 0
    elif spec.header and _is_header(first, columns):
        names, height = header_names([row.cells for row in rows[start : start + 2]], columns)
    else:
        return None
    if repeated_column(names, columns):
        return None
    end = start + max(height, 1)
    while end < len(rows) and not (starts_a_key(rows[end]) or (spec.header and _is_header(rows[end], columns))):
        end += 1
    body = [row for row in rows[start + height : end] if row.fits(first) and not _is_heading(row)]
    stated = [(row, _stated(row, names, columns)) for row in body]
    items = set(map(id, with_option_rows_joined([each for _, each in stated])))
    stated = [(row, each) for row, each in stated if id(each) in items]
    if not any(_has_options(each) for _, each in stated):
        return None
    return ItemTable(stated, {row.at for row in (*rows[start : start + height], *body)}, end, names, body)


def _is_header(row: TableLine, columns: Columns) -> bool:
    if not is_header(row.cells, columns) or printed_number(row.cells[0]) is not None:
        return False
    question = columns.plan(row.cells).get("question", "")
    return all(name and name in row.cells for name in ([question] if isinstance(question, str) else question))


def _is_heading(row: TableLine) -> bool:
    """One cell across the table. In another column than the first, it is a piece of an item."""
    return not any(row.cells[1:])


def _stated(row: TableLine, names: list[str], columns: Columns) -> StatedRow:
    cells = Cells(row.line.number, row.cells, row.shown).under(names, row.line.page)
    return next(stated_rows(replace(cells, part=row.line.part), columns))


def _has_options(stated: StatedRow) -> bool:
    with suppress(InputError):
        return len(question_and_options(stated.fields)[1]) > 1
    return False


def item_records(document_id: str, tables: list[ItemTable], spec: SourceSpec) -> list[Record]:
    rows = [row for table in tables for row in table.rows]
    records = row_records(document_id, [stated for _, stated in rows], spec, "table")
    lines = {(r.line.page, r.line.number, r.line.part): (r, table.names) for table in tables for r in table.body}
    for (row, stated), record in zip(rows, records, strict=True):
        record.number = printed_number(_NUMBERS.fields(stated.row.values).get("number") or "") or record.number
        record.ocr = row.line.ocr
        record.boxes = [(row.line.page, *row.line.box)] if row.line.box else []
        record.spans = [
            each for span in record.spans for each in _in_its_line(span, *lines[span.page, span.line, span.part])
        ]
        if record.answer:
            record.place_answer([span for span in record.spans if span.role == ANSWER])
        else:
            record.answer_document_id = record.answer_page = record.answer_line = None
    _doubt_cut_rows(records)
    return records


def _in_its_line(span: PrintedSpan, row: TableLine, names: list[str]) -> list[PrintedSpan]:
    """A document shows a row as one line, so a place in a cell becomes one in that line."""
    cell = dict(zip(names, row.spans, strict=False))[str(span.field)]
    start, end = cell.start + span.start, cell.start + span.end
    if row.line.text[start:end] != span.text:
        return placed(row.line, cell.start, cell.end, span.role, span.option, is_exact=False)
    return placed(row.line, start, end, span.role, span.option, span.is_exact)


def _doubt_cut_rows(records: list[Record]) -> None:
    """A page break may cut a row in two, each with a part of its text."""
    for above, below in pairwise(records):
        has_lost = (
            (above.source_id and not below.source_id) or (above.answer and not below.answer) or not below.question
        )
        if above.page != below.page and has_lost:
            for record in (above, below):
                record.doubts.append(f"its row may be cut by a page break: after page {above.page}")
