"""Fill in the blanks, scored by the characters in common."""

from collections import Counter
from typing import Any

from tcmqa.core.text.columns import cell_text
from tcmqa.formats.format_types import Format, Question, Rules, Score
from tcmqa.formats.label_matcher import overlap, text_units
from tcmqa.formats.reply_parts import answer_in


def _text(value: Any) -> str:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return "、".join(map(cell_text, parts))


def _read(reply: str, question: Question) -> str | None:
    return _text(answer_in(reply, question.asks_for, longest_bare=200)) or None


def score(predicted: str | None, gold: str, rules: Rules) -> Score:
    ours, theirs = text_units(predicted or "", gold)
    if rules.name != "method":
        ours, theirs = Counter(set(ours)), Counter(set(theirs))
    return Score(overlap((ours & theirs).total(), ours.total(), theirs.total())._asdict())


FORMAT = Format(
    name="cloze",
    schema={"type": "string", "minLength": 1},
    prompt="请完成下面的中医填空题。在最后一行以“答案：”开头，按顺序写出各空的内容，用顿号分隔。\n\n{question}",
    gold=_text,
    read=_read,
    score=score,
)
