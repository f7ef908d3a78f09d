"""What an extractor proposes: places in the paper. Text and answers are read from those places, by common code."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tcmqa.extraction.record import Record
from tcmqa.extraction.spans import Span


class Role(Enum):
    CASE = auto()
    QUESTION = auto()
    OPTION = auto()
    ANSWER = auto()
    NOTE = auto()


class Part(NamedTuple):
    """Question (2) of the group 12."""

    group: int
    number: int


@dataclass(slots=True)
class Option:
    marker: Span
    text: list[Span]


@dataclass(slots=True)
class Evidence:
    """Where an item's answer is printed beside it."""

    label: Span
    text: list[Span]  # from the answer on; a remark may follow it
    corrects: bool = False  # an answer printed before it
    is_mark: bool = False  # a sign on an option, rather than a name for one
    fault: str | None = None  # why it cannot be given to this item


@dataclass(slots=True, eq=False)
class Proposal:
    label: Span  # the number or word before the question; empty if there is none
    question: list[Span]
    number: int | None = None
    part: Part | None = None  # in place of a number
    case: list[Span] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)  # in printed order
    answers: list[Evidence] = field(default_factory=list)
    explanation: list[Span] = field(default_factory=list)
    difficulty: Span | None = None
    notes: list[Span] = field(default_factory=list)  # what else belongs with it, such as labels and its source
    section: int = 0
    section_kind: str | None = None
    case_is_bounded: bool = False  # the paper says which questions the case serves
    is_in_stated_range: bool = False  # its group's header names its number
    extractor: str = "layout"
    objections: list[str] = field(default_factory=list)  # what its extractor could not tell
    warnings: list[str] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.label.line

    @property
    def option_spans(self) -> list[Span]:
        return [span for option in self.options for span in (option.marker, *option.text)]

    @property
    def has_options_below(self) -> bool:
        return bool(self.options) and self.options[0].marker > self.label

    def spans(self) -> Iterator[tuple[Span, Role]]:
        parts = {
            Role.CASE: self.case,
            Role.QUESTION: [self.label, *self.question],
            Role.OPTION: self.option_spans,
            Role.ANSWER: [span for evidence in self.answers for span in (evidence.label, *evidence.text)],
            Role.NOTE: [*self.explanation, *self.notes, *filter(None, [self.difficulty])],
        }
        return ((span, role) for role, spans in parts.items() for span in spans if not span.is_empty)

    def lines(self) -> set[int]:
        return {self.start, *(span.line for span, _ in self.spans())}


@dataclass(slots=True)
class Answer:
    """A printed answer, as far as it has been read."""

    letters: str | None  # None: something is printed, but it names no choice
    lines: list[int]
    doubt: str | None = None
    file: int = 0  # 0 is the paper, then its key files in order
    printed: str = ""  # folded; where it is one question's, it is read again once the options are known
    spans: list[Span] = field(default_factory=list)  # from its start on; a remark may follow it
    is_mark: bool = False  # its spans are signs or marked options, rather than names for options

    @classmethod
    def unread(cls, printed: str, lines: list[int], spans: list[Span]) -> "Answer":
        """It is read once the options are known. The doubt stands only if nothing is printed."""
        return cls(
            None, lines, "its printed answer cannot be read as one choice: (blank)", printed=printed, spans=spans
        )

    def refused(self, doubt: str) -> "Answer":
        return Answer(None, self.lines, doubt, self.file, spans=self.spans)


@dataclass(slots=True)
class KeyEntry:
    """One numbered answer, printed apart from its question."""

    number: int
    answer: Answer
    group: int | None = None  # if its number is that of a part
    heading: int = 0  # how many key headings came before it
    paper: int | None = None  # the paper's ordinal, where the heading names it
    section_kind: str | None = None
    is_correction: bool = False
    is_counted: bool = False  # its number is only its position
    is_under_its_number: bool = False  # as in a table with a row of numbers over a row of answers
    explanation: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Stray:
    """What a model proposed that is not at the place that it named, or lines that it gave no reply to."""

    lines: range
    reason: str


@dataclass(frozen=True)
class Section:
    line: int
    kind: str | None


@dataclass
class Reading:
    proposals: list[Proposal] = field(default_factory=list)  # in printed order
    keys: list[KeyEntry] = field(default_factory=list)
    aside: dict[int, str] = field(default_factory=dict)  # lines that are understood but are no item's, and as what
    strays: list[Stray] = field(default_factory=list)
    rows: list[Record] = field(default_factory=list)  # of tables with an item in each
    sections: list[Section] = field(default_factory=list)


HEADING = "heading"
ANSWER_KEY = "answer key"
EXPLANATION = "explanation"
