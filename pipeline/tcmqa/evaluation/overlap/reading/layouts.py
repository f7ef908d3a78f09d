"""The records of each kind of training file."""

import csv
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import NamedTuple, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.core import limits
from tcmqa.errors import InputError
from tcmqa.evaluation.overlap.forms import FIELD_END
from tcmqa.evaluation.overlap.reading import streams
from tcmqa.evaluation.overlap.reading.json_values import JsonValues
from tcmqa.evaluation.overlap.reading.passages import Passages, numbered_lines
from tcmqa.evaluation.overlap.reading.records import DECODER, ID_COLUMN, TOKEN_IDS, Faults, Record, record_of, unescaped
from tcmqa.evaluation.overlap.reading.streams import Stream

_BATCH_BYTES = 4 * limits.MB
_BATCH_ROWS = 256  # a dictionary may make long rows look short
_LONGEST_HEADING = 24


def records_in(stream: Stream, faults: Faults) -> Iterator[Record]:
    if stream.layout == streams.PARQUET:
        yield from _parquet(stream, faults)
        return
    with stream.as_text(stream.data) as file:
        if stream.layout == streams.DELIMITED:
            yield from _delimited(file, stream.separator, faults)
        else:
            read = {streams.JSON_LINES: _json_lines, streams.JSON: _json, streams.TEXT: _text}[stream.layout]
            yield from read(file, faults)


def _whole_lines(file: TextIO) -> Iterator[str]:
    number = 0
    while line := file.readline(limits.TRAINING_RECORD_CHARACTERS):
        number += 1
        if len(line) == limits.TRAINING_RECORD_CHARACTERS:
            raise InputError(f"line {number} has over {len(line):,} characters; save it as plain text, or split it")
        yield line


def _json_lines(file: TextIO, faults: Faults) -> Iterator[Record]:
    number, open_line = 0, None
    for line, text in enumerate(_whole_lines(file), 1):
        if not (text := text.lstrip("\ufeff")) or text.isspace():
            continue
        number += 1
        is_noted, open_line = faults.check_encoding(line, text), None
        try:
            value = DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            if not text.endswith(("\r", "\n")):
                faults.cut_off_line = line
            elif not is_noted:
                faults.note(line, "is not valid JSON", is_lost=False)
            value, open_line = text, line if _stops_short(error, text) else None
        yield record_of(value, number, line, faults)
    faults.cut_off_line = faults.cut_off_line or open_line  # an editor may have ended the last line


def _stops_short(error: Exception, text: str) -> bool:
    return isinstance(error, JSONDecodeError) and (error.msg.startswith("Unterminated") or error.pos == len(text))


def _json(file: TextIO, faults: Faults) -> Iterator[Record]:
    for number, written in enumerate(JsonValues(file), 1):
        if written.text:
            faults.check_encoding(written.line, written.text)
            yield record_of(written.value, number, written.line, faults)


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str  # as written


def rows_in(file: TextIO, separator: str) -> Iterator[Row]:
    taken: list[str] = []
    has_ended = False

    def lines() -> Iterator[str]:
        nonlocal has_ended
        for text in _whole_lines(file):
            taken.append(text)
            yield text.lstrip("\ufeff")
        has_ended = True

    csv.field_size_limit(limits.TRAINING_RECORD_CHARACTERS)
    line = 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            yield Row(line, cells, "".join(taken))
            if has_ended:
                raise csv.Error("the file ends within a cell")
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quotation mark left open?") from None


def _delimited(file: TextIO, separator: str, faults: Faults) -> Iterator[Record]:
    number, id_columns, token_columns = 0, [], []
    for row in rows_in(file, separator):
        if not any(row.cells):
            continue
        faults.check_encoding(row.line, row.text)
        if row.line == 1 and _is_header(row.cells):
            id_columns = [at for at, name in enumerate(row.cells) if ID_COLUMN.fullmatch(name)]
            token_columns = [at for at, name in enumerate(row.cells) if name in TOKEN_IDS]
        else:
            number += 1
            if ids := [row.cells[at] for at in token_columns if at < len(row.cells)]:
                faults.check_token_ids(row.line, ids, FIELD_END.join(cell for cell in row.cells if cell not in ids))
        cells = (cell for at, cell in enumerate(row.cells) if at not in id_columns or not cell.isdecimal())
        yield Record(number, row.line, unescaped(FIELD_END.join(cells)))


def _is_header(cells: list[str]) -> bool:
    """It is searched all the same, but not counted."""
    return all(len(cell.encode(errors="replace")) <= _LONGEST_HEADING and not cell.isdecimal() for cell in cells)


def _text(file: TextIO, faults: Faults) -> Iterator[Record]:
    passages, number, last_line, last = Passages(), 0, 0, ""
    for line, text in numbered_lines(file):
        shown = unescaped(text.rstrip("\r\n"))
        if line > last_line and passages.starts_with(shown.lstrip("\ufeff")):
            number += 1
        ends_its_line = text[-1] in "\r\n" and last + text != "\r\n"  # a long line's parts may cut a CRLF in two
        last_line, last = line, text[-1]
        faults.check_encoding(line, text)
        if number:
            yield Record(number, line, shown + "\n" * ends_its_line)


@contextmanager
def parquet_file(stream: Stream) -> Iterator[pq.ParquetFile]:
    with tempfile.TemporaryFile() as unpacked:
        if stream.is_gzipped:  # Parquet is read from its end
            shutil.copyfileobj(stream.data, unpacked)
        source = unpacked if stream.is_gzipped else stream.data
        try:
            # With a buffer, a row group is not read whole.
            yield pq.ParquetFile(source, buffer_size=limits.MB, pre_buffer=False)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise InputError("it is not a whole Parquet file: it is damaged, cut off or misnamed") from None


def batches_of(file: pq.ParquetFile, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    for at in range(file.num_row_groups):
        group = file.metadata.row_group(at)
        rows = min(max(1, _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)), _BATCH_ROWS)
        yield from file.iter_batches(rows, [at], columns, use_threads=False)


def _parquet(stream: Stream, faults: Faults) -> Iterator[Record]:
    with parquet_file(stream) as file:
        # A time cannot hold an item, and Python cannot hold every time.
        columns = [field.name for field in file.schema_arrow if not pa.types.is_temporal(field.type)]
        rows = (row for batch in batches_of(file, columns) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield record_of(row, number, number, faults)
