"""A first guess at the item in text that was left out, for a person to finish."""

import re
from dataclasses import dataclass

from tcmqa.core.text.letters import LETTER, LETTERS, parse_letters
from tcmqa.core.text.normal_forms import fold, join_wrapped
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.release.answer_breakdown import in_words
from tcmqa.release.review.subjects import LeftOut

_NUMBER = re.compile(r"\s*\d{1,3}\s?[.、](?!\d)\s*")
_STARTS_LINE = re.compile(rf"^ *\(?(?P<letter>{LETTER})\s?[.、:)]", re.MULTILINE)
_ANSWER = re.compile(rf"[【\[]?(?:正确|参考)?答案[】\]:\s]*(?P<letters>{LETTER}(?:[,、 ]?{LETTER})*)(?![A-Za-z])")


@dataclass(frozen=True)
class Draft:
    question: str
    options: list[str]
    answer: str
    is_choice: bool = True


def draft_of(left_out: LeftOut) -> Draft:
    if left_out.format and left_out.format not in CHOICE_FORMATS:
        return Draft(left_out.text, [], in_words(left_out.format, left_out.answer), is_choice=False)
    text, answer = left_out.text, left_out.answer or ""
    if left_out.reason:  # as `rejection_of` wrote it
        question, *options = _parted(text, r"\n{letter}\. ")
        if options:
            return Draft(question, options, parse_letters(answer) or "")
    if printed := _ANSWER.search(fold(text)):
        text, answer = text[: printed.start()], answer or printed["letters"]
    number = _NUMBER.match(fold(text))
    text = text[number.end() if number else 0 :]
    parts = _by_lines(text) or _parted(text, r"(?<![A-Za-z])(?:\({letter}\)|{letter}\s?[.、:)])")
    question, *options = (join_wrapped(part.splitlines()) for part in parts)
    return Draft(question, options, parse_letters(answer) or "")


def _by_lines(text: str) -> list[str]:
    """Where each option starts a line, and one inner letter is misprinted: A, D, C, D, E."""
    markers = list(_STARTS_LINE.finditer(fold(text)))
    misprinted = [at for at, marker in enumerate(markers) if marker["letter"] != LETTERS[at : at + 1]]
    if len(misprinted) != 1 or not 0 < misprinted[0] < len(markers) - 1:
        return []
    starts, ends = [0, *(marker.end() for marker in markers)], [*(marker.start() for marker in markers), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _parted(text: str, marker: str) -> list[str]:
    """At the markers A, B, C and so on, in turn. One that is missing leaves an empty option, so that letters stay."""
    folded, parts, reached, missing = fold(text), [], 0, 0
    for letter in LETTERS:
        if found := re.compile(marker.format(letter=letter)).search(folded, reached):
            parts += [text[reached : found.start()], *[""] * missing]
            reached, missing = found.end(), 0
        elif (missing := missing + 1) > 1:
            break
    return [part.strip() for part in (*parts, text[reached:])]
