"""What the form says around a text field: what is asked, and what was understood."""

import json
from dataclasses import dataclass
from typing import Any

from tcmqa.study.phrases import PHRASES
from tcmqa.study.text_answers import TextItem


@dataclass(frozen=True)
class ReadPart:
    text: str
    entity_type: str | None = None
    lacks_dose: bool = False


def hint_of(item: TextItem) -> str:
    """The name of a phrase."""
    name = f"write_{item.format.name}"
    return name if name in PHRASES else "write_other"


def asked_for(item: TextItem) -> str | None:
    """Of a plug-in's format, only its prompt tells what is wanted."""
    asks_for = item.question.asks_for
    if hint_of(item) != "write_other":
        return asks_for
    prompt = item.format.prompt.replace("{question}", "").replace("{asks_for}", asks_for or item.format.asks_for)
    return prompt.replace("{entity_types}", "、".join(item.question.entity_types)).strip() or asks_for


def read_parts(item: TextItem, reading: Any) -> list[ReadPart]:
    """Each as the scorer will compare it."""
    if item.format.name == "prescription":
        return [_herb(herb["herb"], herb["dose_grams"]) for herb in reading]
    if item.format.name == "extraction":
        return [ReadPart(entity["entity"], entity["type"]) for entity in reading for _ in range(entity["count"])]
    parts = reading if isinstance(reading, list) else [reading]
    return [ReadPart(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)) for part in parts]


def _herb(name: str, grams: float | None) -> ReadPart:
    return ReadPart(name, lacks_dose=True) if grams is None else ReadPart(f"{name} {grams:g}g")
