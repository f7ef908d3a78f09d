"""What an extractor yields: one printed copy of an item, or something that failed to be one."""

from dataclasses import dataclass, field, fields
from typing import Any

import pyarrow as pa

BOXES = pa.list_(pa.struct([("page", pa.int32()), *((edge, pa.float32()) for edge in ("x0", "y0", "x1", "y1"))]))
PlacedBox = tuple[int, float, float, float, float]


@dataclass(slots=True)
class Record:
    document_id: str
    page: int
    line: int
    extractor: str
    question: str = ""
    options: list[str] = field(default_factory=list)
    answer: str | None = None  # letters; for other formats, JSON
    explanation: str | None = None
    difficulty: str | None = None
    subject: str | None = None
    task: str | None = None
    format: str | None = None  # None: an exam item, to which the option count applies
    hints: str | None = None  # JSON that the prompt needs
    source_id: str | None = None
    number: int | None = None
    hard: bool = False
    ocr: bool = False
    boxes: list[PlacedBox] = field(default_factory=list)
    answer_document_id: str | None = None
    answer_page: int | None = None
    answer_line: int | None = None
    answer_boxes: list[PlacedBox] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None


_TYPES: dict[str, Any] = {
    **dict.fromkeys(("page", "line", "number", "answer_page", "answer_line"), pa.int32()),
    **dict.fromkeys(("options", "warnings"), pa.list_(pa.string())),
    **dict.fromkeys(("hard", "ocr"), pa.bool_()),
    **dict.fromkeys(("boxes", "answer_boxes"), BOXES),
}
RECORDS = pa.schema([(column.name, _TYPES.get(column.name, pa.string())) for column in fields(Record)])
# Lines that no item claimed, and why.
LEFTOVERS = pa.schema(
    [
        ("document_id", pa.string()),
        ("page", pa.int32()),
        ("line", pa.int32()),
        ("reason", pa.string()),
        ("text", pa.string()),
    ]
)
UNCLAIMED = "unclaimed"


def records_table(records: list[Record]) -> pa.Table:
    return pa.table({name: [getattr(record, name) for record in records] for name in RECORDS.names}, RECORDS)
