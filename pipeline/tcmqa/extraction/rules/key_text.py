"""The entries that a stretch of a key spells out. What does not add up is refused."""

import re

from tcmqa.core.text.letters import LETTER, LETTERS
from tcmqa.extraction import patterns
from tcmqa.extraction.answer_text import letter_list
from tcmqa.extraction.proposal import Answer, KeyEntry
from tcmqa.extraction.rules.line_roles import is_key_text
from tcmqa.extraction.rules.token import Token
from tcmqa.extraction.traced_text import Traced, characters_of

ENTRY = re.compile(
    rf"(?<!\d)(?P<first>\d{{1,4}})(?:\s?{patterns.DASH}\s*(?P<last>\d{{1,4}}))?[\s.、:?()\[\]题=→—-]*"
    rf"(?P<letters>[{LETTERS}#*][{LETTERS}#*\s,、;./或()\[\]~—–至-]*)"
)
_LETTER_GROUPS = re.compile(rf"[{LETTERS}#*]+(?:\s?[/或]\s?{LETTER}+)*")
_CORRECTED = re.compile(r"第?\s?(?<!\d)(\d{1,4})\s?题([^。;第]{0,40})")
_NEW_ANSWER = re.compile(rf"(?:答|[为成]|是|选|:)\s?({LETTER}+)(?:者?均?给分)?\W*$")
_BETWEEN_TABS = re.compile(r"(?<![^\t])[^\t]*")
_WORD = re.compile(r"\S+")
_CORRECTION_LABEL = re.compile(r"^\W?(?:答案)?(?:更正|勘误)\W+")
_LONGEST_RANGE = 1000


def key_answer(printed: Traced, line: int) -> Answer:
    if letters := letter_list(printed.text):
        return Answer(letters, [line], spans=printed.spans)
    doubt = f"the key gives no single answer: {printed.text.strip() or 'nothing readable'}"
    return Answer(None, [line], doubt, spans=printed.spans)


def matched_entries(key: Traced, match: re.Match[str], line: int) -> list[KeyEntry]:
    first, letters = int(match["first"]), key.part(*match.span("letters"))
    if not match["last"]:
        return [KeyEntry(first, key_answer(letters, line))]
    numbers = range(first, min(int(match["last"]), first + _LONGEST_RANGE) + 1)
    cells = letters.matches(_LETTER_GROUPS)
    if len(cells) != len(numbers):
        cells = characters_of(cells)
    if len(cells) != len(numbers):
        doubt = (
            f"its stretch of the key does not add up: {len(cells)} letters for the questions {first}-{match['last']}"
        )
        return [KeyEntry(number, Answer(None, [line], doubt)) for number in numbers]
    return [KeyEntry(number, key_answer(cell, line)) for number, cell in zip(numbers, cells, strict=True)]


def row_entries(heads: list[int], row: Traced, line: int) -> list[KeyEntry]:
    """A row of answers under a row of numbers."""
    cells = row.matches(_BETWEEN_TABS if "\t" in row.text else _WORD)
    if len(cells) != len(heads) and sum(len(cell.text) for cell in cells) == len(heads):
        cells = characters_of(cells)
    if len(cells) != len(heads):
        doubt = f"its stretch of the key does not add up: {len(cells)} answers under {len(heads)} numbers"
        return [KeyEntry(number, Answer(None, [line], doubt)) for number in heads]
    return [KeyEntry(number, key_answer(cell, line)) for number, cell in zip(heads, cells, strict=True)]


def corrections(token: Token) -> list[KeyEntry]:
    entries = []
    for match in _CORRECTED.finditer(token.folded):
        if patterns.CORRECTION.search(match[2]) or re.search(f"{LETTER}|送分|删除|作废", match[2]):
            new = _NEW_ANSWER.search(match[2].rstrip(",、 "))
            voided = Answer(None, [token.line], f"a correction gives no single answer: {match[0].strip()}")
            answer = voided
            if new and "或" not in match[2]:
                answer = key_answer(token.traced.part(*match.span(2)).part(*new.span(1)), token.line)
            entries.append(KeyEntry(int(match[1]), answer, is_correction=True))
    listed = token.traced.replaced(_CORRECTION_LABEL, lambda _: "")
    if not entries and listed.text != token.folded and is_key_text(listed.text, single=True):
        entries = [
            entry for match in ENTRY.finditer(listed.text) for entry in matched_entries(listed, match, token.line)
        ]
    for entry in entries:
        entry.is_correction = True
    return entries
