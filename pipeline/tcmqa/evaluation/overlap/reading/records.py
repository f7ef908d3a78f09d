"""A training record as text, whatever its layout, and the count of those that are malformed."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from tcmqa.evaluation.overlap.findings import DAMAGED, EMPTY, Condition
from tcmqa.evaluation.overlap.forms import FIELD_END

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt]))")
_UNDECODED = re.compile("[\udc80-\udcff\ufffd]")
# Numbers that would pass for an answer such as 3.
ID_COLUMN = re.compile(r"(?i:(?:.*[_ ])?(?:id|idx|index|no|uid)|序号|编号|题号|)")
SPEAKERS = {"system", "user", "human", "assistant", "gpt", "bot", "model", "tool", "function_call", "observation"}
_TOKEN_IDS = ("input_ids", "token_ids")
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

    def note(self, line: int, cause: str, *, is_lost: bool) -> None:
        if not self.lost and (is_lost or not self.malformed):
            self.cause = f"line {line} {cause}"
        self.first_line = self.first_line or line
        self.lost += is_lost
        self.malformed += not is_lost

    def check_encoding(self, line: int, text: str) -> bool:
        """Whether it has bytes that are not of the file's encoding."""
        try:
            text.encode("utf-16-le")  # much faster than a search
        except UnicodeEncodeError:
            is_lost = len(_UNDECODED.findall(text)) > _FEW_BAD_CHARACTERS
            self.note(line, "is not in the encoding of the file's start", is_lost=is_lost)
            return True
        return False

    def condition(self, records: int, has_text: bool) -> Condition:
        count = self.malformed + self.lost
        found = Condition(records, unreadable=count, first_unreadable_line=self.first_line)
        if count:
            searched = "" if self.lost else ", and were searched as plain text"
            found.reason = f"{count:,} of {records:,} records are unreadable{searched}: {self.cause}"
        if self.lost or self.malformed > _MOST_MALFORMED * records:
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
    return key in _TOKEN_IDS or (type(value) in (Number, int) and bool(ID_COLUMN.fullmatch(key)))


def _parsed(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def record_of(value: Any, number: int, line: int, faults: Faults) -> Record:
    text = text_of(value)
    is_tokenised = isinstance(value, dict) and any(key in value for key in _TOKEN_IDS)
    if is_tokenised and text.isascii() and " " not in text:
        faults.note(line, "holds token ids and no text; name the file that they were made from", is_lost=True)
    return Record(number, line, text)


def unescaped(text: str) -> str:
    """JSON amid other text, or in a line that is malformed, still has its escapes. No line feed is added."""
    return _ESCAPE.sub(_unescape, text) if "\\" in text else text


def _unescape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16)) if escape[1] else " " if escape[2] == "t" else "\n"
    return "\u2028" if character in "\r\n" else character
