"""Give an inline answer to the question, or questions, that it belongs to."""

import re

from tcmqa.core.text.letters import LETTERS
from tcmqa.extraction import conventions, patterns
from tcmqa.extraction.answer_text import letter_list
from tcmqa.extraction.draft import Answer, Draft
from tcmqa.extraction.layout.token import Token

_SYMBOLS = {symbol: LETTERS[rank] for family in conventions.MARKER_FAMILIES for rank, symbol in enumerate(family)}
_ALTERNATIVE = re.compile(r"\s*(?:或|/|or\b|\?)")


def attach_answer(token: Token, waiting: list[Draft]) -> str:
    """`waiting` ends with the current question. Returns what else the line says."""
    lines = [*(token.lines or []), token.line]
    value = patterns.ANSWER_VALUE.match(token.folded, token.offset)
    draft = waiting[-1]
    unsure = not value or "/" in value[0] or _ALTERNATIVE.match(token.folded, value.end())
    if not value or unsure or (value["symbols"] and draft.lettered and value["symbols"][0] not in "ⒶⒷⒸⒹⒺ"):
        spelled = [LETTERS[at] for at, option in enumerate(draft.options[:10]) if option == token.text.rstrip("。")]
        doubt = f"its printed answer cannot be read as one choice: {token.text[:40] or '(blank)'}"
        _set(draft, Answer(spelled[0], lines) if len(spelled) == 1 else Answer(None, lines, doubt))
        return ""
    printed = "".join(_SYMBOLS.get(character, character) for character in value["letters"] or value["symbols"])
    cells = re.findall("[A-J]+", printed)
    if len(waiting) == 1:
        whole = token.folded_text if value["letters"] else printed
        is_correction = patterns.CORRECTION.search(token.folded, 0, token.offset)
        draft.answer = None if is_correction else draft.answer
        _set(draft, Answer(letter_list(printed), lines, printed=whole))
        return _rest_of_line(token, value)
    if len(cells) == 1 and len(cells[0]) == len(waiting):
        cells = list(cells[0])
    for at, member in enumerate(waiting):
        if len(cells) != len(waiting):
            doubt = f"{len(cells)} answers ({printed}) are printed for a group of {len(waiting)} questions"
            _set(member, Answer(None, lines, doubt))
        elif letters := letter_list(cells[at]):
            _set(member, Answer(letters, lines))
        else:
            _set(member, Answer(None, lines, f"its printed answer repeats a letter: {printed}"))
    return _rest_of_line(token, value)


def _rest_of_line(token: Token, value: re.Match[str]) -> str:
    return token.printed[value.end() :].strip(" \t.。,，、:：;；)）")


def _set(draft: Draft, answer: Answer) -> None:
    if draft.answer is None:
        draft.answer = answer
        return
    draft.note_lines += answer.lines
    if answer.letters and answer.letters != draft.answer.letters:
        draft.doubt(f"two different answers are printed ({draft.answer.letters or '?'} and {answer.letters})")
