"""A line of a document."""

from dataclasses import dataclass

Box = tuple[float, float, float, float]
FULL = 0.88  # of its column


@dataclass(slots=True)
class Line:
    page: int
    number: int  # on its PDF page, in reading order; in other documents, in the file
    text: str
    box: Box | None = None  # points from the page's top left
    fill: float = 0.0  # how much of its column it spans; 0 where text is not wrapped
    ocr: bool = False
    furniture: str | None = None  # header, footer, page number or watermark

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


Row = list[Segment]  # side by side, from the left


@dataclass
class Pages:
    count: int
    lines: list[Line]
    problems: list[tuple[int, str]]  # pages that could not be read, and why
