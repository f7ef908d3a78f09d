"""Entity extraction, scored over (type, text) pairs with repeats counted."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tcmqa.core.text.columns import Columns, cell_text, structured
from tcmqa.formats.format_types import Format, Question, Rules, Score
from tcmqa.formats.label_matcher import normal_label, overlap
from tcmqa.formats.reply_parts import as_labels, labelled_lines, last_json, without_thinking

_FIELDS = Columns({"entity": "entity text name 实体 名称", "type": "type label 类型 类别", "count": "count 次数"})
_WITHIN_LINE = re.compile("[,，、;；]")
_WITHIN_CELL = re.compile("[;；]")
_MOST_REPEATS = 1000


def _pairs(value: Any, kind: str | None = None) -> Iterator[tuple[str, str, int]]:
    if isinstance(value, list):
        for part in value:
            if kind and not isinstance(part, dict | list):
                yield kind, cell_text(part), 1
            else:
                yield from _pairs(part, kind)
    elif isinstance(value, dict):
        found = _FIELDS.fields(value)
        if isinstance(found.get("entity"), str) and (found.get("type") or kind):
            count = cell_text(found.get("count"))
            repeats = min(int(count[:9]), _MOST_REPEATS) if count.isdecimal() else 1
            yield cell_text(found.get("type") or kind), found["entity"], repeats
        else:
            for name, part in value.items():
                yield from _pairs(part, name)
    elif kind:
        yield from ((kind, label, 1) for label in as_labels(value, _WITHIN_CELL))
    elif isinstance(value, str):
        for name, listed in labelled_lines(value):
            yield from ((name, label, 1) for label in as_labels(listed, _WITHIN_LINE))


def _entities(value: Any) -> list[dict[str, Any]]:
    counts: Counter[tuple[str, str]] = Counter()
    for kind, entity, count in _pairs(structured(value)):
        counts[kind.strip(), entity.strip()] += count
    return [
        {"entity": text, "type": kind, "count": n} for (kind, text), n in counts.items() if normal_label(text) and n
    ]


def _read(reply: str, question: Question) -> list[dict[str, Any]] | None:
    text = without_thinking(reply)
    data = last_json(text)
    return _entities(data) or _entities(text) or (None if data is None else [])


def _scored_part(
    predicted: list[dict[str, Any]] | None, question: Question, rules: Rules
) -> list[dict[str, Any]] | None:
    """LingLan's scorer drops the types that were not asked for; the method counts them as errors."""
    if rules.name == "method" or not predicted or not question.entity_types:
        return predicted
    asked = set(map(normal_label, question.entity_types))
    return [entity for entity in predicted if normal_label(entity["type"]) in asked]


def score(predicted: list[dict[str, Any]] | None, gold: list[dict[str, Any]], rules: Rules) -> Score:
    ours: Counter[tuple[str, str]] = Counter()
    theirs: Counter[tuple[str, str]] = Counter()
    for counts, entities in ((ours, predicted or []), (theirs, gold)):
        for entity in entities:
            counts[normal_label(entity["type"]), normal_label(entity["entity"])] += entity.get("count", 1)
    common = ours & theirs
    pairs = [(f"{kind}: {text}",) * 2 for kind, text in common]
    return Score(overlap(common.total(), ours.total(), theirs.total())._asdict(), pairs)


FORMAT = Format(
    name="extraction",
    schema={
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "object",
            "required": ["entity", "type", "count"],
            "properties": {"entity": {"type": "string"}, "type": {"type": "string"}, "count": {"type": "integer"}},
        },
    },
    prompt=(
        "请从下面的中医文本中抽取实体，实体照抄原文，出现几次就列几次。"
        '最后输出一个 JSON 对象，形如 {"类型": ["实体", "实体"]}。\n\n实体类型：{entity_types}\n文本：{question}'
    ),
    gold=_entities,
    read=_read,
    score=score,
    scored_part=_scored_part,
)
