"""What of an answer matched the key, what was missed and what was extra, as its scorer saw it."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tcmqa.formats import Rules
from tcmqa.formats.label_matcher import normal_label, text_units
from tcmqa.formats.registry import decode_answer, open_formats, question_of
from tcmqa.release.results import ResultRow

Pairs = list[list[str]]


@dataclass(frozen=True)
class Part:
    """With no `given` it was missed, and with no `due` it is extra."""

    given: str | None
    due: str | None
    given_grams: float | None = None
    due_grams: float | None = None


def breakdown(item: ResultRow, reading: str | None, pairs: str | None, rules: Rules) -> list[Part]:
    """From the columns of `scores`. Of a plug-in's format, only the pairs are known."""
    matched: Pairs = json.loads(pairs or "[]")
    if item["format"] not in _BY_FORMAT:
        return [Part(pair[0], pair[1]) for pair in matched]
    question = question_of(item["question"], item["hints"])
    given = open_formats()[item["format"]].scored_part(json.loads(reading or "null"), question, rules)
    return _BY_FORMAT[item["format"]](given, decode_answer(item["format"], item["answer"]), matched)


def letters_breakdown(chosen: str, key: str) -> list[Part]:
    return _counted(Counter(chosen), Counter(key), " ")


def in_words(format_name: str, stored: str | None) -> str:
    """A key or a reading of an open format, as a person would write it."""
    try:
        value = json.loads(stored or "null")
    except ValueError:
        return stored or ""
    if isinstance(value, list) and format_name in _BY_FORMAT:
        return "、".join(map(_one_in_words, value))
    return value if isinstance(value, str) else stored or ""


def _one_in_words(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    if "herb" in part:
        return f"{part['herb']} –" if part["dose_grams"] is None else f"{part['herb']} {part['dose_grams']:g}g"
    return _times(f"{part['type']}: {part['entity']}", part.get("count", 1))


def _times(text: str, count: int) -> str:
    return text if count == 1 else f"{text} ×{count}"


def _counted(given: Counter[str], due: Counter[str], between: str) -> list[Part]:
    both, missed, extra = (between.join(units.elements()) for units in (given & due, due - given, given - due))
    parts = [Part(both, both), Part(None, missed), Part(extra, None)]
    return [part for part in parts if part.given or part.due]


def _cloze(given: str | None, due: str, pairs: Pairs) -> list[Part]:
    ours, theirs = text_units(given or "", due)
    return _counted(ours, theirs, " " if any(len(unit) > 1 for unit in ours + theirs) else "")


def _labels(given: list[str] | None, due: list[str], pairs: Pairs) -> list[Part]:
    paired = {normal_label(pair[0]) for pair in pairs}
    extra = {normal_label(label): label for label in given or () if normal_label(label) not in paired}
    missed = [label for label in due if all(label != pair[1] for pair in pairs)]
    return [
        *(Part(pair[0], pair[1]) for pair in pairs),
        *(Part(None, label) for label in missed),
        *(Part(label, None) for label in extra.values()),
    ]


def _herbs(given: list[ResultRow] | None, due: list[ResultRow], pairs: Pairs) -> list[Part]:
    def grams(herbs: list[ResultRow] | None, name: str | None) -> float | None:
        named = (herb for herb in herbs or () if name and normal_label(herb["herb"]) == normal_label(name))
        return next((herb["dose_grams"] for herb in named), None)

    parts = _labels([herb["herb"] for herb in given or ()], [herb["herb"] for herb in due], pairs)
    return [Part(part.given, part.due, grams(given, part.given), grams(due, part.due)) for part in parts]


def _entities(given: list[ResultRow] | None, due: list[ResultRow], pairs: Pairs) -> list[Part]:
    ours: Counter[tuple[str, str]] = Counter()
    theirs: Counter[tuple[str, str]] = Counter()
    written = {}
    for counts, entities in ((ours, given or []), (theirs, due)):
        for entity in entities:
            compared = normal_label(entity["type"]), normal_label(entity["entity"])
            counts[compared] += entity.get("count", 1)
            written[compared] = f"{entity['type']}: {entity['entity']}"
    both, missed, extra = (
        [_times(written[compared], count) for compared, count in counts.items()]
        for counts in (ours & theirs, theirs - ours, ours - theirs)
    )
    return [*(Part(text, text) for text in both), *(Part(None, t) for t in missed), *(Part(t, None) for t in extra)]


_BY_FORMAT: dict[str, Callable[[Any, Any, Pairs], list[Part]]] = {
    "cloze": _cloze,
    "open_label": _labels,
    "prescription": _herbs,
    "extraction": _entities,
}
