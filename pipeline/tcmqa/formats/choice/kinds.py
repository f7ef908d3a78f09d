"""The kinds of statement that a reply can make of its answer."""

from enum import Enum, auto
from typing import NamedTuple


class EvidenceKind(Enum):
    """From the firmest down."""

    FINAL = auto()  # 最终答案：B
    ANSWER_LINE = auto()  # 答案：B at the start of a line; \boxed{B}
    LABEL = auto()  # …所以答案是B
    CONCLUSION = auto()  # 故选B
    OPENING = auto()  # the reply starts with B and a full stop
    CHOICE = auto()  # 应选B
    RESTATED = auto()  # 不属于补气药的是C
    CLOSING = auto()  # the last line is B
    ADVICE = auto()  # 治宜桂枝汤
    OPENING_REMARK = auto()  # the reply starts with B, and goes on about it


LABELS = (EvidenceKind.FINAL, EvidenceKind.ANSWER_LINE, EvidenceKind.LABEL)
FIRM = (*LABELS, EvidenceKind.CONCLUSION, EvidenceKind.OPENING)
BY_PLACE = (EvidenceKind.OPENING, EvidenceKind.CLOSING, EvidenceKind.OPENING_REMARK)


class Statement(NamedTuple):
    at: int  # in the outline
    letters: str  # empty if the reply hedges or declines
    kind: EvidenceKind
    is_tentative: bool = False
    is_by_text: bool = False
