"""What a scan of one training file finds."""

from dataclasses import dataclass, field

from tcmqa_schemas.overlaps import OK

WHOLE_ITEM, QUESTION_AND_ANSWER = "whole_item", "question_and_answer"
QUESTION_ONLY, OPTIONS_ONLY = "question_only", "options_only"
KINDS = (WHOLE_ITEM, QUESTION_AND_ANSWER, QUESTION_ONLY, OPTIONS_ONLY)  # the strongest first
SEEN = (WHOLE_ITEM, QUESTION_AND_ANSWER)
MISSING, EMPTY, DAMAGED, UNREADABLE = "missing", "empty", "damaged", "unreadable"
HITS_KEPT = 5  # per item and file; of the weaker kinds as many again


@dataclass(slots=True)
class Hit:
    item_id: str
    kind: str
    line: int
    last_line: int  # in text, where the last of the item stands
    record: int
    edits: int
    repeats: int = 1


@dataclass
class Condition:
    """How well a file could be read. It quotes nothing from the file."""

    records: int = 0
    status: str = OK
    reason: str | None = None
    unreadable: int = 0
    first_unreadable_line: int | None = None


@dataclass
class Findings:
    condition: Condition
    hits: list[Hit] = field(default_factory=list)  # in the file's order
    records_by_kind: dict[str, int] = field(default_factory=dict)  # each under its strongest kind
    items_by_kind: dict[str, int] = field(default_factory=dict)  # likewise
