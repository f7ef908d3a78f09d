"""A training record as text, whatever its layout, and the count of those that are malformed."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from tcmqa.evaluation.overlap.findings import DAMAGED, EMPTY, Condition
from tcmqa.evaluation.overlap.forms import FIELD_END
from tcmqa.evaluation.overlap.reading.garbling import is_garbled
from tcmqa.evaluation.overlap.reading.markup import without_markup

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt]))")
_UNDECODED = re.compile("[\udc80-\udcff\ufffd]")
# Numbers that would pass for an answer such as 3.
ID_COLUMN = re.compile(r"(?i:(?:.*[_ ])?(?:id|idx|index|no|uid)|序号|编号|题号|)")
SPEAKERS = {"system", "user", "human", "assistant", "gpt", "bot", "model", "tool", "function_call", "observation"}
TOKEN_IDS = ("input_ids", "token_ids")
_NUMBER = re.compile(r"\d+")
_FEW_BAD_CHARACTERS = 3
_MOST_MALFORMED = 0.1


class Record(NamedTuple):
    number: int  # from 1; a header is 0. A long record of plain text comes in several parts with one number
    line: int
    text: str  # fields are parted by FIELD_END


class Number(str):
    """A JSON number as it is written, so that 1.50 stays so."""


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False)


@dataclass
class Faults:
    """A malformed record is still searched as text. A lost one could not be."""

    malformed: int = 0
    lost: int = 0
    first_line: int | None = None
    cause: str = ""  # of the first lost record, or else of the first malformed one
    cut_off_line: int | None = None
    last_garbled: int | None = None  # a long record is checked in several parts

    def note(self, line: int, cause: str, *, is_lost: bool) -> None:
        if not self.lost and (is_lost or not self.malformed):
            self.cause = f"line {line} {cause}"
        self.first_line = min(self.first_line or line, line)
        self.lost += is_lost
        self.malformed += not is_lost

    def check_encoding(self, line: int, text: str) -> bool:
        """Whether it has bytes that are not of the file's encoding."""
        try:
            text.encode("utf-16-le")  # much faster than a search
        except UnicodeEncodeError as error:
            if error.start >= len(text) - _FEW_BAD_CHARACTERS and not text.endswith(("\r", "\n", '"', "}", "]")):
                self.cut_off_line = line  # within a character
                return True
            is_lost = len(_UNDECODED.findall(text)) > _FEW_BAD_CHARACTERS
            self.note(line, "is not in the encoding of the file's start", is_lost=is_lost)
            return True
        return False

    def check_legibility(self, record: int, line: int, text: str) -> None:
        if record != self.last_garbled and is_garbled(text):
            self.last_garbled = record
            self.note(line, "is garbled, as by a wrong encoding; name the file that it was made from", is_lost=False)

    def check_token_ids(self, line: int, ids: Any, text: str) -> None:
        """A label beside the ids, such as their source, is not their text."""
        cause = "holds token ids without their text; name the file that they were made from"
        if text.isascii() and " " not in text:
            self.note(line, cause, is_lost=True)
        elif 2 * sum(map(str.isalpha, text)) < len(set(_NUMBER.findall(str(ids)))):  # padding counts once
            self.note(line, cause, is_lost=False)  # a very short text in a long template looks the same

    def condition(self, records: int, has_text: bool) -> Condition:
        count = min(self.malformed + self.lost, max(records, 1))  # one may have several faults
        found = Condition(records, unreadable=count, first_unreadable_line=self.first_line)
        if count:
            searched = "" if self.lost else ", and were searched as plain text"
            found.reason = f"{count:,} of {records:,} records are unreadable{searched}: {self.cause}"
        if self.cut_off_line:
            cut_off = f"it is cut off in line {self.cut_off_line}"
            found.status, found.reason = DAMAGED, f"{cut_off}, and {found.reason}" if count else cut_off
        elif self.lost or self.malformed > _MOST_MALFORMED * records:
            found.status = DAMAGED
        elif not has_text or not records:
            found.status, found.reason = EMPTY, "it holds no record with text"
        return found


def text_of(value: Any) -> str:
    """Every text in a record, in its order."""
    texts: list[str] = []
    pending = [value]
    while pending:  # not by recursion, which a deep record would exhaust
        part = pending.pop()
        if isinstance(part, str):
            if part.startswith(("{", "[")) and (inner := _parsed(part)):
                pending.append(inner)
            else:
                texts.append(part)
        elif isinstance(part, dict):
            for key, inner in reversed(part.items()):
                if not _is_bookkeeping(key, inner):
                    pending.append(inner)
                if not key.isascii() and len(key) > 4:  # {question: answer}
                    pending.append(key)
        elif isinstance(part, list | tuple):
            pending.extend(reversed(part))
        elif isinstance(part, bytes):
            pending.append(part.decode(errors="ignore"))
        elif isinstance(part, int | float) and not isinstance(part, bool):
            texts.append(str(part))
    return unescaped(FIELD_END.join(texts))


def _is_bookkeeping(key: str, value: Any) -> bool:
    if type(value) is str:
        return value in SPEAKERS
    return key in TOKEN_IDS or (type(value) in (Number, int) and bool(ID_COLUMN.fullmatch(key)))


def _parsed(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def record_of(value: Any, number: int, line: int, faults: Faults) -> Record:
    text = text_of(value)
    if isinstance(value, dict) and not value.keys().isdisjoint(TOKEN_IDS):
        faults.check_token_ids(line, [value.get(key) for key in TOKEN_IDS], text)
    return Record(number, line, text)


def unescaped(text: str) -> str:
    """JSON amid other text, or in a line that is malformed, still has its escapes. No line feed is added."""
    return without_markup(_ESCAPE.sub(_unescape, text) if "\\" in text else text)


def _unescape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16)) if escape[1] else " " if escape[2] == "t" else "\n"
    return "\u2028" if character in "\r\n" else character
