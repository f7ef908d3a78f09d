"""A line of a document."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import pyarrow as pa

from tcmqa.readers.markup.shown_text import PICTURE as PICTURE
from tcmqa.readers.markup.shown_text import UNREADABLE as UNREADABLE
from tcmqa.readers.markup.shown_text import Emphasis as Emphasis
from tcmqa_schemas.tables import TableRow, table

Box = tuple[float, float, float, float]
FULL = 0.88  # of its column


class Glyph(NamedTuple):
    character: str
    box: Box  # as a line's: on the page without its rotation


class Piece(NamedTuple):
    """Characters of a line that are printed in one run. A table's row or a wrapped cell is joined from several."""

    start: int
    end: int
    page: int
    box: Box | None
    characters: Sequence[Box]  # from OCR, a box for each visible one


_EDGES = pa.list_(pa.float32())
_PIECES = pa.list_(
    pa.struct(
        [*((name, pa.int32()) for name in ("start", "end", "page")), ("box", _EDGES), ("characters", pa.list_(_EDGES))]
    )
)


@table("lines")
class Line(TableRow):
    """A line of a document"""

    page: Annotated[int, "Its page, from 1"]
    number: Annotated[int, "Its place on its PDF page, in reading order; in other documents, in the file"]
    text: Annotated[str, "What it says"]
    box: Annotated[Box | None, "In points from the page's top left", pa.list_(pa.float32())] = None
    fill: Annotated[float, "How much of its column it spans; 0 where text is not wrapped", pa.float32()] = 0.0
    ocr: Annotated[bool, "Whether it was read from a picture"] = False
    furniture: Annotated[str | None, "header, footer, page number, watermark, or hidden or struck text"] = None
    table: Annotated[int | None, "For a table's row: which of the document's tables, from 1"] = None
    cells: Annotated[list[str], "A row's cells as shown; its text is these, joined by tabs"] = field(
        default_factory=list
    )
    marks: Annotated[str, "An Emphasis for each character of the text; empty if it has none"] = ""
    doubt: Annotated[str | None, "Why its text may not be what the page shows"] = None
    pieces: Annotated[list[Piece], "Its runs of text; empty where its box says it all", _PIECES] = field(
        default_factory=list
    )
    part: Annotated[int, "Which of the lines with its page and number it is, from 0"] = 0

    @property
    def width(self) -> int:
        """In Latin letters, of which a Chinese character takes two."""
        return (len(self.text.encode()) + len(self.text)) // 2

    @property
    def is_full(self) -> bool:
        """Whether the text may go on in the next line."""
        return self.fill >= FULL


@dataclass(slots=True)
class Segment:
    """A run of text on a page, before reading order is known. Coordinates are upright."""

    x0: float
    y0: float
    x1: float
    y1: float
    text: str
    box: Box  # as printed
    faint: bool = False
    slanted: bool = False
    marks: str = ""
    doubt: str | None = None
    ocr: bool = False
    grid: int | None = None  # for a finished line of a ruled grid: which of the document's grids
    table: int | None = None
    cells: tuple[str, ...] = ()
    parts: tuple["Segment", ...] = ()  # for a row of a ruled grid: its cells' text, where it is printed
    page: int = 0
    characters: tuple[Box, ...] = ()  # from OCR, where each visible one is printed
    joined_from: tuple[Piece, ...] = ()

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return self.joined_from or (Piece(0, len(self.text), self.page, self.box, self.characters),)

    @property
    def height(self) -> float:
        return max(self.y1 - self.y0, 1)

    @property
    def upright(self) -> Box:
        return self.x0, self.y0, self.x1, self.y1


Strip = list[Segment]  # side by side, from the left


@dataclass
class Pages:
    count: int
    lines: list[Line]
    problems: list[tuple[int, str]]  # pages that could not be read, and why

    def __post_init__(self) -> None:
        """A paragraph with line breaks gives several lines of one number."""
        seen: dict[tuple[int, int], int] = {}
        for line in self.lines:
            line.part = seen.get((line.page, line.number), 0)
            seen[line.page, line.number] = line.part + 1
