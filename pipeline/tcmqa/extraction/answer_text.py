"""Which options a printed answer names: by letter, by marker, by position or by their text.

It is read as a whole, since its first letter alone may be half a list, or be taken back by what follows.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tcmqa.core.text.letters import LETTER, LETTERS, letter_range, parse_letters
from tcmqa.core.text.normal_forms import comparable
from tcmqa.core.text.numerals import numeral_value
from tcmqa.extraction import conventions, markers, patterns
from tcmqa.extraction.proposal import Answer

_RANGE = re.compile(rf"({LETTER})\s?{patterns.DASH}\s?({LETTER})")
_LAST_JOINT = re.compile("和|与|及|and|&")
_JOINT = re.compile(r"[\s,、;+&和与及]+")
_LOWER_CASE_LETTERS = re.compile(rf"(?<![A-Za-z]){LETTER.lower()}+(?![A-Za-z])")
_LABELLED_OPTION = re.compile(rf"(?:^|(?<=[\s,、;和与及)]))[(\[【]?({LETTER})(?:[.、:()\]】]|\s|(?=[^\x00-\x7f]))")
_LIST_GOES_ON = re.compile(rf"(?:选?项)?\s?[、,和与及]\s?\(?{LETTER}(?![A-Za-z])")
_ALTERNATIVE = re.compile(r"(?:选?项)?\s*(?:或|/|or\b|\?)")
_CLAUSE_END = re.compile(r"[。;,()【】\[\]〕〉]|\s|$")
_WITHOUT_PUNCTUATION = re.compile(r"[^\s()\[\]【】〔〕〈〉,、;.。:-](?:.*[^\s()\[\]【】〔〕〈〉,、;.。:-])?", re.DOTALL)
_CIRCLED = str.maketrans(conventions.CIRCLED_LETTERS, LETTERS)
_REMARK_CHARACTERS = 40
_LONGEST_ANSWER = 400


class Choices(NamedTuple):
    options: Sequence[str]
    symbols: Sequence[str]  # of their markers

    @property
    def are_lettered(self) -> bool:
        return "".join(self.symbols).translate(_CIRCLED).upper() == LETTERS[: len(self.symbols)]


def letter_list(printed: str) -> str | None:
    """`A、C`, `(A)(C)` or `A-C` as a set. None if it is joined unevenly, as `B A、C` is, and so may be two things."""
    printed = printed.strip(" \t\n,、;.-()[]【】")
    if span := _RANGE.fullmatch(printed):
        return letter_range(span[1], span[2]) or None
    joints = [joint.strip() or joint[:1] for joint in re.split(LETTER, printed)[1:-1]]
    if joints and _LAST_JOINT.search(joints[-1]):
        joints.pop()
    return parse_letters(printed) if len(set(joints)) <= 1 and "/" not in printed else None


def settled(answer: Answer, choices: Choices) -> Answer:
    """The answer by all that is printed after its label, now that the options are known."""
    text = answer.printed.strip()[:_LONGEST_ANSWER].translate(_CIRCLED)
    if not text:
        return answer
    letters, remark = _read(text, choices)
    shown = text[:_REMARK_CHARACTERS]
    if not letters:
        return answer.refused(f"its printed answer cannot be read as one choice: {shown}")
    is_disputed = patterns.DISPUTED.search(remark[:_REMARK_CHARACTERS].partition("。")[0])
    return replace(answer, letters=letters, doubt=f"a note disputes its key: {shown}" if is_disputed else None)


def naming_part(folded: str, letters: str, choices: Choices) -> tuple[int, int] | None:
    """The start and end of what names these options in a printed answer, without brackets and remarks."""
    text = folded.translate(_CIRCLED)
    for start, end in _possible_names(text):
        word = _WITHOUT_PUNCTUATION.search(text, start, end)
        if word and letters in (parse_letters(word[0]), letter_list(word[0])):
            return word.span()
    start = len(text) - len(text.lstrip())
    said = text.strip()[:_LONGEST_ANSWER]
    read, remark = _read(said, choices)
    word = _WITHOUT_PUNCTUATION.search(text, start, start + len(said) - len(remark))
    return word.span() if word and read == letters else None


def _possible_names(text: str) -> Iterator[tuple[int, int]]:
    yield 0, len(text)
    if corrected := patterns.CORRECTED_TO.search(text):
        yield corrected.span(1)
    if value := patterns.ANSWER_LETTERS.match(text, len(text) - len(text.lstrip())):
        yield value.span("letters")


def _read(text: str, choices: Choices) -> tuple[str | None, str]:
    """The letters, and the remark after them."""
    if not parse_letters(text) and (spelled := _by_text(text, choices.options)) and choices.are_lettered:
        return spelled, ""
    lettered = text
    if text.lstrip("([【 ")[:1].islower():
        lettered = _LOWER_CASE_LETTERS.sub(lambda letters: letters[0].upper(), text)
    if value := patterns.ANSWER_LETTERS.match(lettered):
        return _by_letters(lettered, value, choices.options)
    return _by_other_names(text, choices)


def _by_letters(text: str, value: re.Match[str], options: Sequence[str]) -> tuple[str | None, str]:
    rest = text[value.end("letters") :]
    if (listed := _with_their_texts(text, options)) is not None:
        return listed or None, ""
    if corrected := patterns.CORRECTED_TO.search(rest[:_REMARK_CHARACTERS]):
        return letter_list(corrected[1]), ""
    is_list = not value["letters"].isalpha()
    is_cut = is_list and (rest[:1].isalnum() or rest.strip() in (",", "、"))
    is_hedged = _ALTERNATIVE.match(text, value.end()) or patterns.HEDGED.search(rest)
    if is_cut or is_hedged or _LIST_GOES_ON.match(rest):
        return None, ""
    return letter_list(value["letters"]), rest


def _by_other_names(text: str, choices: Choices) -> tuple[str | None, str]:
    """The longest start of the text that names options, if it ends with a clause and nothing after it names more."""
    text = text.lstrip("([【〔〈")
    for end in reversed([found.start() for found in _CLAUSE_END.finditer(text)][:20]):
        said, rest = text[:end], text[end:]
        readings = {_by_symbols(said, choices), _by_position(said), _by_text(said, choices.options)} - {None}
        if readings:
            goes_on = _ALTERNATIVE.match(rest.lstrip(",( ")) or patterns.HEDGED.search(rest)
            names_more = not rest.startswith("。") and _names_others(rest.partition("。")[0], readings, choices)
            return (None if len(readings) > 1 or goes_on or names_more else readings.pop()), rest
    return None, ""


def _names_others(text: str, readings: set[str | None], choices: Choices) -> bool:
    """A marker may be followed by its own option's text."""
    return _by_text(text, choices.options) not in readings and names_a_choice(text, choices)


def _by_symbols(text: str, choices: Choices) -> str | None:
    if choices.are_lettered:
        return None
    for letter, symbol, option in zip(LETTERS, choices.symbols, choices.options, strict=False):
        if symbol and comparable(text) == comparable(symbol + option):
            return letter
    named = [markers.parse_marker(part).symbol for part in _JOINT.split(text) if part]
    own = dict(zip(choices.symbols, LETTERS, strict=False))
    if not all(named):
        return None
    if not set(named) <= set(own):
        named = list("".join(named))
    if named and set(named) <= set(own):
        return parse_letters("".join(own[symbol] for symbol in named))
    # Options marked ① are often answered as 1.
    counts_from_one = "".join(choices.symbols).isnumeric() and "".join(named).isdigit()
    return _at_positions(named) if counts_from_one else None


def _by_position(text: str) -> str | None:
    if not patterns.POSITIONS.fullmatch(text):
        return None
    return _at_positions(re.findall(patterns.SMALL_NUMERAL, text))


def _at_positions(numerals: list[str]) -> str | None:
    positions = [numeral_value(numeral) for numeral in numerals]
    if not all(0 < position <= len(LETTERS) for position in positions):
        return None
    return parse_letters("".join(LETTERS[position - 1] for position in positions))


def _by_text(text: str, options: Sequence[str]) -> str | None:
    forms = [comparable(option) for option in options[: len(LETTERS)]]
    for parts in ([text], re.split(r"[;|]", text), re.split(r"[,、;|]", text), _JOINT.split(text)):
        named = [form for part in parts if (form := comparable(part))]
        if named and all(forms.count(form) == 1 for form in named):
            return parse_letters("".join(LETTERS[forms.index(form)] for form in named))
    return None


def names_a_choice(folded: str, choices: Choices) -> bool:
    """Whether some option is mentioned, in any of the ways in which an answer can name one."""
    if patterns.LONE_LETTERS.search(folded) or patterns.POSITIONS.search(folded):
        return True
    if not choices.are_lettered and any(symbol and symbol in folded for symbol in choices.symbols):
        return True
    said = comparable(folded)
    return any(form and form in said for form in map(comparable, choices.options))


def _with_their_texts(text: str, options: Sequence[str]) -> str | None:
    """`A.心 C.脾`. Empty if the letters and texts disagree; None if the answer is not written that way."""
    forms = dict(zip(LETTERS, map(comparable, options), strict=False))
    first = _LABELLED_OPTION.match(text)
    if not first or not comparable(said := text[first.end() :]):
        return None
    if comparable(said) in forms.values():
        return first[1] if forms.get(first[1]) == comparable(said) else ""
    marks = list(_LABELLED_OPTION.finditer(text))
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    pieces = [
        text[mark.end() : end].rstrip(" 和与及").partition("。")[0] for mark, end in zip(marks, ends, strict=True)
    ]
    fits = [forms.get(mark[1]) == comparable(piece) for mark, piece in zip(marks, pieces, strict=True)]
    if len(marks) == 1 or not fits[0] or "。" in text[: ends[0]]:
        return None
    return (parse_letters("".join(mark[1] for mark in marks)) or "") if all(fits) else ""


def concluded_answer(folded: str) -> str | None:
    """`故选B` in an explanation, if it draws only that conclusion."""
    concluded = set(map(parse_letters, patterns.CONCLUSION.findall(folded)))
    return concluded.pop() if len(concluded) == 1 else None
