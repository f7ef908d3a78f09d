"""The records of a JSON file of any size, each with the text that it is written as."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from tcmqa.core import limits
from tcmqa.errors import InputError
from tcmqa.evaluation.overlap.reading.records import DECODER, SPEAKERS, Number

READ_CHARACTERS = 1 << 20
_SPACE = re.compile(r"[\s\ufeff]*")
_QUESTION_KEYS = {"question", "instruction", "prompt", "input", "query", "问题", "题目", "题干"}
_RECORD_KEYS = {*_QUESTION_KEYS, "text", "content", "output", "answer", "response", "答案"}
_TOO_LARGE = object()


class Written(NamedTuple):
    before: str  # all since the last record
    text: str  # with its key, if it has one; empty for the file's end
    line: int
    value: Any


class JsonValues:
    """An array's elements are records. So is an object, unless it only holds arrays or objects of records."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._buffer, self._at = file, "", 0
        self._given, self._line = 0, 1  # up to where the buffer has been handed out, and the line there

    def __iter__(self) -> Iterator[Written]:
        while self._peek():
            yield from self._holder_or_record(None)
            if self._peek() == ",":  # as in an array without its brackets
                self._at += 1
        yield Written(self._buffer[self._given :], "", self._line, None)

    def _holder_or_record(self, key: "_Key | None") -> Iterator[Written]:
        opening = self._peek()
        value, end = self._decoded(4 * READ_CHARACTERS if opening in "[{" else None)
        if key and key.name in _QUESTION_KEYS and opening in "[{" and (value is _TOO_LARGE or _is_column(value)):
            raise self._fault("it is stored by column, so its records cannot be told; save it with orient='records'")
        if value is not _TOO_LARGE and not _holds_records(value):
            yield self._take({key.name: value} if key else value, end, key)
            return
        del value
        self._at += 1
        closing = "]" if opening == "[" else "}"
        while self._peek() != closing:
            if opening == "{":
                yield from self._holder_or_record(self._key())
            else:
                yield self._take(*self._decoded(None), None)
            if self._peek() == ",":
                self._at += 1
            elif self._peek() != closing:
                raise self._fault(f"expected , or {closing}" if self._peek() else "it is cut off")
        self._at += 1

    def _key(self) -> "_Key":
        name, end = self._decoded(None)
        start, self._at = self._at - self._given, end
        if not isinstance(name, str) or self._peek() != ":":
            raise self._fault("expected a key and :")
        self._at += 1
        return _Key(name, start)

    def _take(self, value: Any, end: int, key: "_Key | None") -> Written:
        start = self._given + key.start if key else self._at
        before, text = self._buffer[self._given : start], self._buffer[start:end]
        line = self._line + _line_ends(before)
        self._given = self._at = end
        self._line = line + _line_ends(text)
        return Written(before, text, line, value)

    def _peek(self) -> str:
        """The next character but for spaces; empty at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._given
        if held > limits.TRAINING_RECORD_CHARACTERS:
            raise self._fault(f"a record has over {limits.TRAINING_RECORD_CHARACTERS:,} characters")
        more = self._file.read(max(READ_CHARACTERS, held // 2))
        self._buffer, self._at, self._given = self._buffer[self._given :] + more, self._at - self._given, 0
        return bool(more)

    def _decoded(self, longest: int | None) -> tuple[Any, int]:
        """The value that comes next, and its end."""
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self._fault("it is nested too deeply") from None
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if longest and (not is_cut or len(self._buffer) - self._at > longest):
                    return _TOO_LARGE, self._at  # or damaged; its records are read up to the fault
                if not is_cut:
                    self._at = error.pos
                    raise self._fault(error.msg.removesuffix(" at")) from None
                if self._read_more():
                    continue
                if longest:
                    return _TOO_LARGE, self._at
                raise self._fault("it is cut off") from None
            if not isinstance(value, Number) or end < len(self._buffer) - 2:
                return value, end
            end -= self._at  # a number may go on in what is not yet read
            if not self._read_more():
                return value, self._at + end

    def _fault(self, cause: str) -> InputError:
        line = self._line + _line_ends(self._buffer[self._given : self._at])
        return InputError(f"its JSON cannot be read past line {line}: {cause}")


class _Key(NamedTuple):
    name: str
    start: int  # from the end of the last record


def _line_ends(text: str) -> int:
    return text.count("\n")


def _is_column(value: Any) -> bool:
    return all(not isinstance(cell, dict | list) for cell in (value.values() if isinstance(value, dict) else value))


def _is_dialogue(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_turn, value))


def _is_turn(value: Any) -> bool:
    return isinstance(value, dict) and str(value.get("role") or value.get("from")).lower() in SPEAKERS


def _holds_records(value: Any) -> bool:
    if isinstance(value, list):
        return not _is_dialogue(value)
    if not isinstance(value, dict) or any(map(_is_dialogue, value.values())):
        return False
    if any(isinstance(inner, list) and inner and _asks(inner[0]) for inner in value.values()):
        return True  # although it may have a `prompt` for all of them
    if any(key in _RECORD_KEYS and isinstance(inner, str) for key, inner in value.items()):
        return False
    return any(isinstance(inner, dict | list) for inner in value.values()) and not _has_options(value)


def _asks(value: Any) -> bool:
    return isinstance(value, dict) and not _QUESTION_KEYS.isdisjoint(value)


def _has_options(value: dict[str, Any]) -> bool:
    """An item under keys of its own: some text beside a few short texts."""
    lists = [inner for inner in value.values() if isinstance(inner, dict | list)]
    has_text = any(isinstance(inner, str) and not inner.isascii() for inner in value.values())
    return has_text and all(len(inner) <= 10 and _is_column(inner) and not _asks(inner) for inner in lists)
