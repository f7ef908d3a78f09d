"""A record that goes on to be a copy of an item."""

from typing import Annotated

from tcmqa.corpus.identity import Identity, identify_choice, identify_open
from tcmqa.extraction.record import Record
from tcmqa_schemas.tables import PRIVATE, table

EXAM_TASK = "exam"


@table("valid")
class ValidRecord(Record):
    """A record that fits the item schema"""

    copy_id: Annotated[str, "The id of its text as printed"] = ""
    options_id: Annotated[str, "The same for the same set of options", PRIVATE] = ""
    arrangement: Annotated[str, "Each printed option's letter in sorted order", PRIVATE] = ""
    is_example: Annotated[bool, "Whether its source is set aside for solved examples"] = False
    also_right: Annotated[str, "Letters that its repair makes as right as its answer"] = ""
    repaired_from: Annotated[str | None, "The id of the rejection or leftover that a maintainer made it from"] = None


def identity_of(record: Record) -> Identity:
    if record.is_choice:
        return identify_choice(record.question, record.options)
    return identify_open(record.question, record.task or "", record.hints)
