"""An item while it is being read, and the interface of extractors. Lines are indices into the document's."""

from dataclasses import dataclass, field
from typing import Protocol

from tcmqa.readers.pages import Line


@dataclass(slots=True)
class Answer:
    letters: str | None  # None: something is printed, but it cannot be trusted
    lines: list[int]
    doubt: str | None = None
    file: int = 0  # 0 is the paper, then its key files in order
    printed: str = ""  # folded, from its letters on, where they are one question's

    def refused(self, doubt: str) -> "Answer":
        return Answer(None, self.lines, doubt, self.file)


@dataclass(slots=True)
class Draft:
    start: int
    stem: str
    lines: list[int]
    number: int | None = None
    case: str = ""
    options: list[str] = field(default_factory=list)
    answer: Answer | None = None
    explanation: list[str] = field(default_factory=list)
    difficulty: str | None = None
    note_lines: list[int] = field(default_factory=list)  # explanation, difficulty and the like
    section: int = 0
    section_kind: str | None = None
    lettered: bool = True  # False where options are marked ①, 甲 and so on
    extractor: str = "layout"
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None

    def doubt(self, problem: str) -> None:
        self.problem = self.problem or problem


@dataclass(slots=True)
class KeyEntry:
    """One numbered answer, printed apart from its question."""

    number: int
    answer: Answer
    heading: int = 0  # how many key headings came before it
    paper: int | None = None  # the paper's ordinal, where the heading names it
    section_kind: str | None = None
    is_correction: bool = False
    is_counted: bool = False  # its number is only its position
    explanation: list[str] = field(default_factory=list)


@dataclass
class Reading:
    drafts: list[Draft]
    keys: list[KeyEntry]
    aside: dict[int, str]  # lines that are understood but belong to no item, and what they are
    strays: list[Draft] = field(default_factory=list)  # what a model proposed that is not in the document


class Extractor(Protocol):
    def read(self, lines: list[Line]) -> Reading: ...
