"""Translate English that a release stores, such as a reason for rejection, by finding the wording that made it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from tcmqa.core.language.catalogues import ENGLISH, STORED, translations

_BLANK = re.compile(r"\{\d\}")
_BETWEEN_REASONS = re.compile(r"(; |\. |: )")
_IN_CHINESE = {"; ": "；", ". ": "。", ": ": "："}
_COUNTS = re.compile(r"\d{1,3}( or \d{1,3})*")
_DEEPEST = 5  # reasons within reasons
_LONGEST = 2000  # a longer text is parted before it is matched
WITHHELD = "…"


class _Wording(NamedTuple):
    template: str  # such as "it has {0} options, not {1}"
    longest_piece: str


@cache
def _wordings() -> list[_Wording]:
    """The most specific first."""
    wordings = [
        _Wording(template, max(_BLANK.split(template), key=len)) for template in translations(STORED, "zh-Hans")
    ]
    return sorted(wordings, key=lambda wording: -len(_BLANK.sub("", wording.template)))


@cache
def _pattern(template: str) -> re.Pattern[str]:
    pieces = _BLANK.split(template)
    source = "(.*?)".join(map(re.escape, pieces))
    if not pieces[-1] and not pieces[-2].endswith(": "):  # a last blank that is no quotation ends with its clause
        source = source.removesuffix("(.*?)") + r"((?:(?!; |\. ).)*)"
    return re.compile(source, re.DOTALL)


def _match(text: str) -> tuple[str, tuple[str, ...]] | None:
    """Its template, and what fills the blanks."""
    for wording in _wordings() if len(text) <= _LONGEST else ():
        if wording.longest_piece in text and (found := _pattern(wording.template).fullmatch(text)):
            return wording.template, found.groups()
    return None


@lru_cache(maxsize=10_000)
def translate_stored(text: str, language: str, depth: int = 0) -> str:
    """What no wording explains, such as a quotation or another program's message, stays as it is."""
    if language == ENGLISH or depth > _DEEPEST:
        return text
    if found := _match(text):
        template, values = found
        said = [translate_stored(value, language, depth + 1) for value in values]
        translated = translations(STORED, language).get(template, template)
        return _BLANK.sub(lambda blank: said[int(blank[0][1])], translated)
    if depth == 0 and (found := _match(f"{text}: ")) and not found[1][-1]:  # a reason without its quotation
        return translate_stored(f"{text}: ", language, 1).removesuffix("：")
    first, *rest = _BETWEEN_REASONS.split(text, maxsplit=1)
    if not rest:
        return text
    before, after = (translate_stored(part, language, depth + 1) for part in (first, rest[1]))
    return text if (before, after) == (first, rest[1]) else before + _IN_CHINESE[rest[0]] + after


def without_details(text: str) -> str:
    """Only our own fixed wording and small counts, which quote no source."""
    if not (found := _match(text)):
        return WITHHELD
    kept = [value if _COUNTS.fullmatch(value) else WITHHELD for value in found[1]]
    return _BLANK.sub(lambda blank: kept[int(blank[0][1])], found[0])
