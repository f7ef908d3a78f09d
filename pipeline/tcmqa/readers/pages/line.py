"""A line of a document."""

from dataclasses import dataclass
from typing import Annotated

import pyarrow as pa

from tcmqa_schemas.tables import TableRow, table

Box = tuple[float, float, float, float]
FULL = 0.88  # of its column


@table("lines")
class Line(TableRow):
    """A line of a document"""

    page: Annotated[int, "Its page, from 1"]
    number: Annotated[int, "Its place on its PDF page, in reading order; in other documents, in the file"]
    text: Annotated[str, "What it says"]
    box: Annotated[Box | None, "In points from the page's top left", pa.list_(pa.float32())] = None
    fill: Annotated[float, "How much of its column it spans; 0 where text is not wrapped", pa.float32()] = 0.0
    ocr: Annotated[bool, "Whether it was read from a picture"] = False
    furniture: Annotated[str | None, "header, footer, page number or watermark"] = None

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


Strip = list[Segment]  # side by side, from the left


@dataclass
class Pages:
    count: int
    lines: list[Line]
    problems: list[tuple[int, str]]  # pages that could not be read, and why
