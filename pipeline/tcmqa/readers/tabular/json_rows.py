"""JSON and JSON Lines, told apart by content, since files are often misnamed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from tcmqa.core import limits
from tcmqa.core.text.columns import Columns
from tcmqa.core.text.encodings import decode, detect
from tcmqa.errors import InputError
from tcmqa.readers.tabular.row import Row

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_SAMPLE_BYTES = 1 << 20
_OF_A_WHOLE_FILE = ("title", "标题", "prompt", "instruction")
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep"


def json_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[Row]:
    encoding = encoding or detect(_start_of(path))
    if _is_one_per_line(path, encoding, columns):
        return _lines(path, encoding)
    limits.check_size(path, limits.JSON_BYTES)
    return _with_parts(_document(decode(path.read_bytes(), encoding), columns))


def _with_parts(rows: Iterator[Row]) -> Iterator[Row]:
    for _, on_one_line in groupby(rows, lambda row: row.line):
        for part, row in enumerate(on_one_line):
            row.part = part
            yield row


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    if len(start) < _SAMPLE_BYTES:
        return start
    # In all our encodings, a byte below "0" at the end of a group of four also ends a character.
    return next((start[:end] for end in range(len(start), 0, -4) if start[end - 1] < ord("0")), start)


def _text_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                if text := line.strip().lstrip("\ufeff"):
                    yield number, text
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot be read as {encoding}: {error}") from None


def _is_one_per_line(path: Path, encoding: str, columns: Columns) -> bool:
    top = [text for _, text in islice(_text_lines(path, encoding), 5)]
    if not top or top[0] == "{" or top[0].startswith("["):
        return False
    for text in top:
        with suppress(ValueError, RecursionError):
            value = _DECODER.decode(text.rstrip(","))
            if isinstance(value, dict) and (len(top) > 1 or _is_one_record(value, columns)):
                return True
    return False


def _lines(path: Path, encoding: str) -> Iterator[Row]:
    for number, text in _text_lines(path, encoding):
        try:
            text.encode()
            yield _row(number, _DECODER.decode(text.rstrip(",")), text)
        except UnicodeEncodeError:
            yield Row(number, {"text": text[:500].encode(errors="replace").decode()}, problem=f"not valid {encoding}")
        except ValueError as error:
            yield Row(number, {"text": text[:500]}, problem=f"not valid JSON: {getattr(error, 'msg', error)}")
        except RecursionError:
            yield Row(number, {"text": text[:500]}, problem=_TOO_DEEP)


def _row(line: int, value: Any, text: str) -> Row:
    if not isinstance(value, dict):
        return Row(line, {"text": text[:500]}, problem="not a JSON object")
    if text.count("[") + text.count("{") > limits.NESTING and _is_too_deep(value):
        return Row(line, {"text": text[:500]}, problem=_TOO_DEEP)
    return Row(line, value)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING):
        nested = [part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list)]
        level = [child for children in nested for child in children]
    return bool(level)


def _is_record(value: Any, columns: Columns) -> bool:
    return isinstance(value, dict) and sum(map(columns.knows, value)) >= 2


def _is_one_record(whole: dict[str, Any], columns: Columns) -> bool:
    """Rather than a list of records with its title and id."""
    lists = [value for key, value in whole.items() if _holds_objects(value) and not columns.knows(key)]
    if any(_is_record(records[0], columns) for records in lists):
        return _hands_down(whole, columns)
    return _is_record(whole, columns) or _hands_down(whole, columns)


def _hands_down(whole: dict[str, Any], columns: Columns) -> bool:
    """Whether it has a case or options, which its records would lose if they were read without it."""
    fields = columns.fields({key: value for key, value in whole.items() if key.lower() not in _OF_A_WHOLE_FILE})
    if not isinstance(fields.get("question"), str):  # the records themselves may stand under 试题
        fields.pop("question", None)
    shared = [fields.get(field) for field in columns.shared]
    return any(any(value) if isinstance(value, list) else value for value in shared)


def _document(text: str, columns: Columns) -> Iterator[Row]:
    try:
        start = _skip(text, 0)
        if not text.startswith("{", start):
            yield from _values(text, start + text.startswith("[", start))
            return
        whole, end = _DECODER.raw_decode(text, start)
        if _is_one_record(whole, columns) or _skip(text, end) < len(text):
            yield from _values(text, start)
        elif whole and all(_is_record(value, columns) for value in whole.values()):  # records under their ids
            for key, line, position in _members(text, start):
                value, end = _DECODER.raw_decode(text, position)
                yield _row(line, {"index": key, **value}, text[position:end])
        else:
            lists = [place for key, _, place in _members(text, start) if _holds_objects(whole[key])]
            if not lists:
                raise InputError("no list of records in this JSON object", f"Its keys are {', '.join(list(whole)[:8])}")
            for position in lists:
                yield from _values(text, position + 1)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _skip(text: str, position: int) -> int:
    return _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]


def _values(text: str, position: int) -> Iterator[Row]:
    """One by one, so that each keeps its line."""
    line, counted = 1, 0
    in_list = text[position - 1 : position] == "["
    while (position := _skip(text, position)) < len(text) and text[position] != "]":
        line, counted = line + text.count("\n", counted, position), position
        value, position = _DECODER.raw_decode(text, position)
        yield _row(line, value, text[counted:position])
    if in_list and position == len(text):
        raise InputError(f"the JSON list is not closed after line {line}; the file seems cut short")


def _members(text: str, position: int) -> Iterator[tuple[str, int, int]]:
    """Key, line and position of each value of a valid object."""
    line, counted = 1, 0
    position += 1
    while text[position := _skip(text, position)] != "}":
        key, position = _DECODER.raw_decode(text, position)
        position = _skip(text, text.index(":", position) + 1)
        line, counted = line + text.count("\n", counted, position), position
        yield key, line, position
        position = _DECODER.raw_decode(text, position)[1]
