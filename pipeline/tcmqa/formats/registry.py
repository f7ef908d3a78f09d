"""All formats by name, and the stored form of their answers."""

import json
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from tcmqa.core.plugins import load_plug_in
from tcmqa.formats import cloze, entities, open_label, prescription
from tcmqa.formats.format_types import CHOICE_FORMATS, Format, Question


@cache
def open_formats() -> dict[str, Format]:
    formats = [cloze.FORMAT, entities.FORMAT, open_label.FORMAT, prescription.FORMAT]
    formats += [load_plug_in(entry, Format) for entry in entry_points(group="tcmqa.formats")]
    return {format_.name: format_ for format_ in formats}


def format_names() -> list[str]:
    return [*CHOICE_FORMATS, *open_formats()]


def primary_measure(format_name: str) -> str:
    return "accuracy" if format_name in CHOICE_FORMATS else open_formats()[format_name].primary


def encode_answer(format_name: str, gold: Any) -> str:
    is_text = open_formats()[format_name].schema.get("type") == "string"
    return gold if is_text else json.dumps(gold, ensure_ascii=False)


def decode_answer(format_name: str, stored: str) -> Any:
    return stored if open_formats()[format_name].schema.get("type") == "string" else json.loads(stored)


def question_of(text: str, hints: str | None) -> Question:
    given = json.loads(hints or "{}")
    return Question(text, given.get("asks_for"), tuple(given.get("entity_types", ())))
