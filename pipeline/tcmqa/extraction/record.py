"""What an extractor yields: one printed copy of an item, or something that failed to be one."""

from dataclasses import field
from typing import Annotated

from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa_schemas import corpus
from tcmqa_schemas.spans import ANSWER, PrintedSpan
from tcmqa_schemas.tables import BOXES, TableRow, table

PlacedBox = tuple[int, float, float, float, float]
UNCLAIMED = "unclaimed"


@table("records")
class Record(TableRow):
    """A printed question or a bank's row, as it was read"""

    document_id: corpus.DocumentId
    page: corpus.Page
    line: corpus.LineNumber
    extractor: Annotated[str, "What read it"]
    question: corpus.Question = ""
    options: corpus.Options = field(default_factory=list)
    answer: Annotated[str | None, "Letters; for other formats, JSON"] = None
    explanation: corpus.Explanation = None
    difficulty: corpus.Difficulty = None
    subject: corpus.Subject = None
    task: Annotated[str | None, "The task that its source or the config names"] = None
    format: Annotated[str | None, "Null for an exam item, to which the option count applies"] = None
    hints: corpus.Hints = None
    source_id: corpus.SourceId = None
    number: Annotated[int | None, "The number printed before it"] = None
    hard: Annotated[bool, "Whether its source marks it as hard"] = False
    ocr: corpus.IsOcr = False
    boxes: Annotated[list[PlacedBox], "Where it stands", BOXES] = field(default_factory=list)
    answer_document_id: Annotated[str | None, "The file that prints its answer"] = None
    answer_page: Annotated[int | None, "The page of its answer"] = None
    answer_line: Annotated[int | None, "The line of its answer"] = None
    answer_boxes: Annotated[list[PlacedBox], "Where its answer stands", BOXES] = field(default_factory=list)
    warnings: corpus.Warnings = field(default_factory=list)
    problem: Annotated[str | None, "Why it cannot be an item"] = None
    doubts: Annotated[list[str], "Why it may not be what its author meant"] = field(default_factory=list)
    remedy: Annotated[str | None, "A setting of its source that would settle the problem or doubt"] = None
    tags: corpus.Tags = field(default_factory=list)
    spans: corpus.Spans = field(default_factory=list)

    def place_answer(self, spans: list[PrintedSpan]) -> None:
        """Its answer's line and boxes are those of these spans."""
        self.spans = [span for span in self.spans if span.role != ANSWER] + spans
        self.answer_boxes = [(span.page, *span.box) for span in spans if span.box]
        if spans:
            self.answer_page, self.answer_line = spans[0].page, spans[0].line

    @property
    def is_choice(self) -> bool:
        return self.format is None or self.format in CHOICE_FORMATS
