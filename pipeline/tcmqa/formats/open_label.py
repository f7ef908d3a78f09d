"""Free labels, such as syndromes or treatment methods, matched tolerantly."""

import re
from typing import Any

from tcmqa.core.text.columns import structured
from tcmqa.formats.format_types import Format, Question, Rules, Score
from tcmqa.formats.label_matcher import LabelMatcher, distinct, label_measures
from tcmqa.formats.reply_parts import answer_in, as_labels

# A sentence after the labels, rather than one more label.
_EXPLANATION = re.compile(r"。\s?(?:患者|病人|因|由于|本[案病证]|此|[^。\n,，、;；]{12}).*")


def _gold(value: Any) -> list[str]:
    value = structured(value)
    if isinstance(value, list) and all(isinstance(label, str) for label in value):
        return distinct([label.strip() for label in value if label.strip()])  # already separated by its author
    return distinct(as_labels(value))


def _read(reply: str, question: Question) -> list[str] | None:
    answer = answer_in(reply, question.asks_for, longest_bare=80)
    return as_labels(_EXPLANATION.sub("", answer) if isinstance(answer, str) else answer) or None


def score(predicted: list[str] | None, gold: list[str], rules: Rules) -> Score:
    ours = predicted or []
    if rules.name != "linglan":  # which counts a repeated label again
        ours = distinct(ours)
    matcher = LabelMatcher(ours, gold, rules)
    return Score(label_measures(matcher), [(ours[at], gold[gold_at]) for at, gold_at in matcher.matches()])


FORMAT = Format(
    name="open_label",
    schema={"type": "array", "minItems": 1, "items": {"type": "string", "minLength": 1}},
    prompt=(
        "请阅读下面的中医病案或问题，给出{asks_for}。最后输出一个 JSON 对象，形如 "
        '{"{asks_for}": ["…", "…"]}。\n\n{question}'
    ),
    gold=_gold,
    read=_read,
    score=score,
)
