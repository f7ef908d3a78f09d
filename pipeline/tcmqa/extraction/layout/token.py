"""A line, or part of one, with its role."""

from dataclasses import dataclass
from enum import Enum, auto

from tcmqa.extraction.draft import KeyEntry


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()  # the start of a question
    OPTIONS = auto()  # a whole run of options
    ANSWER = auto()
    EXPLANATION = auto()
    DIFFICULTY = auto()
    NOTE = auto()
    SECTION = auto()
    GROUP = auto()  # the header of a shared case or of shared options
    KEY_HEADING = auto()
    KEY_TEXT = auto()  # numbers and letters, not yet read
    KEY = auto()


@dataclass(slots=True)
class Option:
    rank: int  # 0 for A
    parts: list[str]


@dataclass(slots=True)
class Token:
    kind: Kind
    line: int
    printed: str
    folded: str
    offset: int = 0  # where its text starts, after any label or number
    number: int | None = None
    last: int | None = None  # of a range
    style: str | None = None  # of a number or option marker; a section's or group's kind
    weak: bool = False  # it may be ordinary text
    options: list[Option] | None = None
    entries: list[KeyEntry] | None = None
    lines: list[int] | None = None  # where it spans several

    @property
    def text(self) -> str:
        return self.printed[self.offset :].strip()

    @property
    def folded_text(self) -> str:
        return self.folded[self.offset :].strip()

    def demote(self) -> None:
        self.kind, self.offset = Kind.TEXT, 0


def following(tokens: list[Token], position: int) -> int:
    """The position of the next token that is not plain text; past the end if there is none."""
    position += 1
    while position < len(tokens) and tokens[position].kind is Kind.TEXT:
        position += 1
    return position


def kind_at(tokens: list[Token], position: int) -> Kind | None:
    return tokens[position].kind if position < len(tokens) else None
