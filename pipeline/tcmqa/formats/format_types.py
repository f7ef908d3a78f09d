"""What a format provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

CHOICE_FORMATS = ("single_choice", "multi_choice")


@dataclass(frozen=True)
class Question:
    text: str
    asks_for: str | None = None  # what the reply should give, such as 辨证
    entity_types: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rules:
    """How labels are matched."""

    tau: float = 0.7
    synonyms: Mapping[str, str] = field(default_factory=dict)  # a label to its standard form
    name: str = "method"  # or linglan, linglan-containment


@dataclass(frozen=True)
class Score:
    """One item's measures. None means that a measure does not exist for the item; it is never averaged as 0."""

    measures: Mapping[str, float | None]
    pairs: list[tuple[str, str]] = field(default_factory=list)  # predicted and gold labels that were matched


@dataclass(frozen=True)
class Format:
    name: str
    schema: Mapping[str, Any]  # JSON Schema of what `gold` returns
    prompt: str  # may use {question}, {asks_for} and {entity_types}
    gold: Callable[[Any], Any]  # a bank's answer, as written, to its JSON form
    read: Callable[[str, Question], Any]  # a reply to a JSON value; None if it is unreadable
    score: Callable[[Any, Any, Rules], Score]  # what `read` returned, the gold, the rules
    primary: str = "f1"  # the measure for leaderboards and hard subsets, from 0 to 1
    asks_for: str = "答案"
    # The part of what `read` returned that is scored, where the rules leave some of it out.
    scored_part: Callable[[Any, Question, Rules], Any] = lambda predicted, question, rules: predicted
