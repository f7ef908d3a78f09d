"""Write a training file again without some of its records, and otherwise as it is."""

import gzip
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TextIO, cast

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.core.limits import MB
from tcmqa.core.storage.files import replacing
from tcmqa.evaluation.overlap.findings import Hit
from tcmqa.evaluation.overlap.reading import streams
from tcmqa.evaluation.overlap.reading.json_values import JsonValues
from tcmqa.evaluation.overlap.reading.layouts import batches_of, parquet_file, rows_in
from tcmqa.evaluation.overlap.reading.passages import is_labelled, numbered_lines

_BY_LINE, _BY_RECORD = 1, 2
_ROW_GROUP_BYTES = 64 * MB
_FIRST_COMMA = re.compile(r"\A\s*,\s*")


class Marks:
    """The lines and records to leave out, as a byte each in a scratch file, since they may be any number."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._file = scratch

    def add(self, hit: Hit) -> None:
        for line in range(hit.line, hit.last_line + 1):
            self._write(line, _BY_LINE)
        self._write(hit.record, _BY_RECORD)

    def has(self, number: int, unit: int) -> bool:
        return bool(self._read(number) & unit)

    def _read(self, number: int) -> int:
        self._file.seek(number)
        return int.from_bytes(self._file.read(1))

    def _write(self, number: int, unit: int) -> None:
        mark = self._read(number) | unit
        self._file.seek(number)
        self._file.write(bytes([mark]))


def write_without(path: Path, marks: Marks, target: Path) -> int:
    """Returns how many records, or in text how many lines, were left out."""
    with replacing(target) as temporary, streams.opened(path) as stream, ExitStack() as stack:
        data: IO[bytes] = stack.enter_context(temporary.open("wb"))
        if stream.is_gzipped:
            data = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, data, mtime=0)))
        if stream.layout == streams.PARQUET:
            return _parquet(stream, marks, data)
        source, copy = stack.enter_context(stream.as_text(stream.data)), stack.enter_context(stream.as_text(data))
        if stream.layout == streams.JSON:
            return _json(source, marks, copy)
        removed = last = 0
        for line, text, is_marked in _lines(stream, source, marks):
            if not is_marked:
                copy.write(text)
            elif line != last:
                removed, last = removed + bool(text.strip()), line
                copy.write("\ufeff" if line == 1 and text.startswith("\ufeff") else "")
        return removed


def _lines(stream: streams.Stream, source: TextIO, marks: Marks) -> Iterator[tuple[int, str, bool]]:
    if stream.layout == streams.DELIMITED:
        yield from ((row.line, row.text, marks.has(row.line, _BY_LINE)) for row in rows_in(source, stream.separator))
        return
    is_marked, last = False, 0
    for line, text in numbered_lines(source):
        if line != last:
            # An item's later options, its key and its explanation go with it.
            goes_on = is_marked and stream.layout == streams.TEXT and (text.isspace() or is_labelled(text))
            is_marked, last = marks.has(line, _BY_LINE) or goes_on, line
        yield line, text, is_marked


def _json(source: TextIO, marks: Marks, copy: TextIO) -> int:
    removed, owes_comma = 0, False
    for number, written in enumerate(JsonValues(source), 1):
        before = _FIRST_COMMA.sub("", written.before) if owes_comma else written.before
        owes_comma = False
        if not written.text or not marks.has(number, _BY_RECORD):
            copy.write(before + written.text)
            continue
        # With a record goes the comma before it; with the first of its array, the one after.
        removed, owes_comma = removed + 1, not before.rstrip().endswith(",")
        copy.write(before if owes_comma else before.rstrip().removesuffix(","))
    return removed


def _parquet(stream: streams.Stream, marks: Marks, data: IO[bytes]) -> int:
    read = removed = 0
    with parquet_file(stream) as file:
        has_data = file.num_row_groups and file.metadata.num_columns
        codec = file.metadata.row_group(0).column(0).compression if has_data else "SNAPPY"
        with pq.ParquetWriter(data, file.schema_arrow, compression=codec.replace("UNCOMPRESSED", "NONE")) as writer:
            group: list[pa.RecordBatch] = []
            size = 0
            for batch in batches_of(file):
                kept = [not marks.has(read + row, _BY_RECORD) for row in range(1, len(batch) + 1)]
                group.append(batch.filter(pa.array(kept, pa.bool_())))
                read, removed, size = read + len(batch), removed + kept.count(False), size + batch.nbytes
                if size >= _ROW_GROUP_BYTES or read == file.metadata.num_rows:
                    writer.write_table(pa.Table.from_batches(group))
                    group, size = [], 0
    return removed
