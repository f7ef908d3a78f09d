"""Prescriptions: herb names matched tolerantly, and their doses compared."""

import math
from typing import Any

from tcmqa.core.text.columns import structured
from tcmqa.formats.doses import Herb, read_herbs
from tcmqa.formats.format_types import Format, Question, Rules, Score
from tcmqa.formats.label_matcher import LabelMatcher, label_measures, normal_label
from tcmqa.formats.reply_parts import answer_in


def _distinct(herbs: list[Herb]) -> list[Herb]:
    """Of a herb named twice, the first mention counts."""
    first: dict[str, Herb] = {}
    for herb in herbs:
        first.setdefault(normal_label(herb["herb"]), herb)
    return list(first.values())


def _gold(value: Any) -> list[Herb]:
    return _distinct(read_herbs(structured(value)))


def _read(reply: str, question: Question) -> list[Herb] | None:
    answer = answer_in(reply, question.asks_for or "处方", longest_bare=600)
    herbs = read_herbs(answer)
    is_prose = isinstance(answer, str) and not any(herb["dose_grams"] or len(herb["herb"]) <= 4 for herb in herbs)
    return None if is_prose else herbs or None


def score(predicted: list[Herb] | None, gold: list[Herb], rules: Rules) -> Score:
    ours = _distinct(predicted or [])
    matcher = LabelMatcher([herb["herb"] for herb in ours], [herb["herb"] for herb in gold], rules)
    pairs = matcher.pairs()
    matched = [(ours[at]["dose_grams"], gold[gold_at]["dose_grams"]) for at, gold_at in pairs]
    extra = [(herb["dose_grams"], 0.0) for at, herb in enumerate(ours) if all(at != pair[0] for pair in pairs)]
    missed = [(0.0, herb["dose_grams"]) for at, herb in enumerate(gold) if all(at != pair[1] for pair in pairs)]
    matches = matcher.matches()
    first_match = dict(reversed(matches))  # by containment a herb may match several, and the first counts
    compared = [(ours[at]["dose_grams"], gold[gold_at]["dose_grams"]) for at, gold_at in reversed(first_match.items())]
    errors = [abs(given - due) for given, due in _in_grams(compared)]
    measures = label_measures(matcher) | {
        "dose_cosine": _cosine(_in_grams(matched + extra + missed)) if any(h["dose_grams"] for h in gold) else None,
        "dose_mae": sum(errors) / len(errors) if errors else None if rules.name == "method" else 0.0,
        "dose_mae_coverage": float(bool(errors)),
        "doses_left_out": float(sum(herb["dose_grams"] is None for herb in ours + gold)),
    }
    return Score(measures, [(ours[at]["herb"], gold[gold_at]["herb"]) for at, gold_at in matches])


def _in_grams(doses: list[tuple[Any, Any]]) -> list[tuple[float, float]]:
    return [(given, due) for given, due in doses if given is not None and due is not None]


def _cosine(doses: list[tuple[float, float]]) -> float:
    lengths = math.hypot(*(given for given, _ in doses)) * math.hypot(*(due for _, due in doses))
    return min(sum(given * due for given, due in doses) / lengths, 1.0) if lengths else 0.0


FORMAT = Format(
    name="prescription",
    schema={
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "object",
            "required": ["herb", "dose_grams"],
            "properties": {"herb": {"type": "string"}, "dose_grams": {"type": ["number", "null"], "minimum": 0}},
        },
    },
    prompt=(
        "请根据下面的中医病案开出处方，剂量以克计。最后输出一个 JSON 对象，形如 "
        '{"处方": {"药名": "10g"}}。\n\n{question}'
    ),
    gold=_gold,
    read=_read,
    score=score,
    asks_for="处方",
)
