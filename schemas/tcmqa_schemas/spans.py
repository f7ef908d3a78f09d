"""Where the parts of an item are printed."""

from typing import Any, NamedTuple

import pyarrow as pa

CASE, QUESTION, OPTION, ANSWER = "case", "question", "option", "answer"


class PrintedSpan(NamedTuple):
    """Characters of one line, or of one field of a bank's row. On a page, they lie within one box."""

    role: str
    option: str | None  # an option's letter in this copy
    page: int
    line: int
    part: int  # which of the lines or rows with this number, from 0
    field: str | None  # in a bank
    start: int
    end: int
    text: str
    is_exact: bool = True  # else it is the line or cell that holds the part
    box: tuple[float, float, float, float] | None = None
    before: int = 0  # how many visible characters the box holds before the span
    after: int = 0


def read_spans(stored: list[Any] | None) -> list[PrintedSpan]:
    """As Arrow gives them back. An older release has none."""
    return [PrintedSpan(**span) for span in stored or ()]


SPANS = pa.list_(
    pa.struct(
        [
            ("role", pa.string()),
            ("option", pa.string()),
            ("page", pa.int32()),
            ("line", pa.int32()),
            ("part", pa.int32()),
            ("field", pa.string()),
            ("start", pa.int32()),
            ("end", pa.int32()),
            ("text", pa.string()),
            ("is_exact", pa.bool_()),
            ("box", pa.list_(pa.float32())),
            ("before", pa.int32()),
            ("after", pa.int32()),
        ]
    )
)
