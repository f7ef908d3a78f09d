"""One page of a source, with the parts of an item marked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """In fractions of the page's picture, from its top left, as the picture is shown."""

    role: str  # case, question, option or answer
    x0: float
    y0: float
    x1: float
    y1: float


@dataclass(frozen=True)
class Mark:
    """Characters of a `ShownLine`."""

    role: str
    start: int
    end: int


@dataclass(frozen=True)
class ShownLine:
    label: str  # the line's number; for a bank's row, the field's or column's name
    text: str
    marks: list[Mark]  # sorted and not overlapping; empty for context
    follows_a_gap: bool = False  # lines were skipped before it


@dataclass(frozen=True)
class Sheet:
    document_id: str
    path: str
    page: int
    boxes: list[Box]  # for a PDF, a photo or a folder of photos
    lines: list[ShownLine]  # for all other files
    is_picture: bool
    is_exact: bool = True  # else a mark is the line or cell that holds its part, or is missing
    problem: str | None = None  # why it has neither boxes nor lines
