"""Read an answer as a person writes it, by setting it out as a reply for its format's own reader."""

import json
import re
from typing import Any

from tcmqa.core.text.columns import structured
from tcmqa.core.text.normal_forms import fold, name_key
from tcmqa.formats.format_types import Format, Question
from tcmqa.formats.label_matcher import normal_label
from tcmqa.formats.reply_parts import as_labels, names_of_answer

_DO_NOT_KNOW = {"不知道", "我不知道", "不会", "不清楚", "idonotknow", "idontknow", "donotknow", "dontknow"}
# 症状：头痛, or 【症状】头痛
_LABEL = re.compile(r"[\s*\-•]*(?:\d{1,2}[.、)]\s?)?(?:【([^【】]{1,40})】\s?:?|([^:,、;。“「\"]{1,40}):)")
_BEFORE_A_LABEL = r";(?=[^:,、;。“「\"\d\n]{1,40}:(?!\s?\d))"
_ENTITY = re.compile(r"\s*[“「\"](?P<quoted>[^”」\"]+)[”」\"](?=\s*(?:[,，、;；。]|$))|[^,，、;；。]+")
_NO_SEPARATOR = re.compile(r"\n")


def is_do_not_know(text: str) -> bool:
    """It is an answer, and a full miss."""
    return "".join(filter(str.isalpha, fold(text).lower())) in _DO_NOT_KNOW


def read_plain(format_: Format, text: str, question: Question) -> Any:
    """What the format reads in it; None if that is nothing."""
    if is_do_not_know(text):
        return None
    reply = text
    if format_.name == "extraction" and isinstance(structured(text), str):
        reply = json.dumps(_entities(text, question), ensure_ascii=False)
    elif format_.name in ("cloze", "open_label", "prescription"):
        reply = _under_its_label(text, question.asks_for or format_.asks_for)
    reading = format_.read(reply, question)
    return None if reading in ("", [], {}) else reading


def unasked_types(format_: Format, reading: Any, question: Question) -> list[str]:
    """A slip in the name of a type would cost all its entities."""
    if format_.name != "extraction" or not reading or not question.entity_types:
        return []
    asked = set(map(normal_label, question.entity_types))
    return list(dict.fromkeys(entity["type"] for entity in reading if normal_label(entity["type"]) not in asked))


def _under_its_label(text: str, asks_for: str) -> str:
    """In a reply, an answer that starts beside its label ends with that line. A person goes on in the next."""
    names = set(map(name_key, names_of_answer(asks_for)))
    lines = []
    for line in text.split("\n"):
        label, rest = _labelled(line)
        lines += [f"{label}:", rest] if label and name_key(label) in names else [line]
    return "\n".join(lines)


def _labelled(line: str) -> tuple[str | None, str]:
    label = _LABEL.match(fold(line))
    if not label:
        return None, line
    start, end = label.span(1 if label[1] else 2)
    return line[start:end].strip(" *"), line[label.end() :]


def _entities(text: str, question: Question) -> list[dict[str, str]]:
    """A line without a type goes on with the last one. Empty if the first has none, since nothing may be dropped."""
    entities, kind = [], None
    for line in filter(str.strip, _lines_by_type(text, question)):
        label, listed = _labelled(line)
        kind = label or kind
        if not kind:
            return []
        for part in _ENTITY.finditer(listed):
            texts = [part["quoted"]] if part["quoted"] else as_labels(part[0], _NO_SEPARATOR)
            entities += [{"entity": entity, "type": kind} for entity in texts]
    return entities


def _lines_by_type(text: str, question: Question) -> list[str]:
    """Several types may share a line: 症状：头痛，舌象：舌红."""
    breaks = [r"\n", _BEFORE_A_LABEL]
    pause = "(?:[,、;。]|(?<![A-Za-z]) )"  # not the space in "TCM Disease Name", where "Disease Name" is a type too
    breaks += [rf"{pause}(?={re.escape(fold(kind))}\s?:)" for kind in question.entity_types]
    cuts = [found.start() for found in re.finditer("|".join(breaks), fold(text))]
    return [text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True)]
