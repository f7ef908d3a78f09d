"""A line, or part of one, with its role."""

from dataclasses import dataclass, field
from enum import Enum, auto

from tcmqa.extraction.proposal import KeyEntry, Option
from tcmqa.extraction.spans import Span
from tcmqa.extraction.traced_text import Traced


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


ITEM_PARTS = (Kind.ANSWER, Kind.EXPLANATION, Kind.DIFFICULTY, Kind.NOTE, Kind.KEY)  # those after the options


@dataclass(slots=True)
class Token:
    kind: Kind
    line: int
    printed: str
    folded: str
    offset: int = 0  # where its text starts, after any label or number
    start: int = 0  # where it starts in its line
    number: int | None = None
    last: int | None = None  # of a range
    style: str | None = None  # of a number or option marker; a section's or group's kind
    weak: bool = False  # it may be ordinary text
    options: list[Option] | None = None
    entries: list[KeyEntry] | None = None
    lines: list[int] | None = None  # where it spans several
    label_parts: list[Span] = field(default_factory=list)  # of a label or number, on other lines
    respelled: Traced | None = None  # where `folded` no longer lines up with what is printed

    def span(self, start: int = 0, end: int | None = None) -> Span:
        return Span(self.line, self.start + start, self.start + (len(self.printed) if end is None else end))

    @property
    def label_span(self) -> Span:
        return self.span(0, self.offset)

    @property
    def text_span(self) -> Span:
        return self.span(self.offset)

    @property
    def text(self) -> str:
        return self.printed[self.offset :].strip()

    @property
    def folded_text(self) -> str:
        return self.folded[self.offset :].strip()

    @property
    def traced(self) -> Traced:
        """Its folded text."""
        return self.respelled or Traced.at(self.line, self.start, self.folded)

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


class Cursor:
    """Steps from one token with a role to the next. It starts before the first."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position, self.after = -1, following(tokens, -1)

    def step(self) -> Token:
        self.position, self.after = self.after, following(self.tokens, self.after)
        return self.tokens[self.position]

    @property
    def tail(self) -> list[Token]:
        """The plain lines under the current token."""
        return self.tokens[self.position + 1 : self.after]

    @property
    def next(self) -> Token:
        return self.tokens[self.after]

    @property
    def next_kind(self) -> Kind | None:
        return kind_at(self.tokens, self.after)
