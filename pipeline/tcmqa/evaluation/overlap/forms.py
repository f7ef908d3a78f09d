"""Text as it is compared, for many records at once. Items and training records pass through the same code."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcmqa.core.text.normal_forms import comparable, narrow

FIELD_END, RECORD_END = "\x1e", "\x1d"
# What stood before a character, and was dropped. The greatest counts.
NOTHING, PAUSE, LINE, FIELD, RECORD = range(5)
_SPACE, _OPENS, _CLOSES, _MARK, _POINT, _COLON, _LINE_END, _FIELD_END, _RECORD_END = range(1, 10)
_FIRST_KEPT = 16  # smaller codes stand for what is dropped
_GAPS = np.array([NOTHING, *[PAUSE] * 6, LINE, FIELD, RECORD], np.uint8)
_BETWEEN_DIGITS = np.array([0, 0, *map(ord, ",,,.:"), 0, 0, 0], np.uint16)
_DROPPED = (
    dict.fromkeys("\n\r\u2028\u2029", _LINE_END)
    | dict.fromkeys("([【", _OPENS)
    | dict.fromkeys(")]】", _CLOSES)
    | dict.fromkeys("*#`|", _MARK)  # Markdown
    | {".": _POINT, ":": _COLON, "∶": _COLON, FIELD_END: _FIELD_END, RECORD_END: _RECORD_END}
)
# Near copies' framing words, in pairs of characters: they say nothing about a question's subject.
_FRAMING_PAIRS = """
    下列 以下 下述 下面 各项 选项 几项 各组 项中 哪一 一项 一种 一个 哪几 哪项 哪个 哪种 哪些 哪组 何者 何项 何种
    患者 病人 治疗 应该 应首 宜首 应选 宜选 应用 宜用 应取 宜取 应为 宜为 应是 选用 选择 首选 什么 请问
"""
_ONLY_AFTER_WHICH = ("一项", "一种", "一个", "项中")  # these frame only as part of a longer word
_FRAMING_CHARACTERS = "的其是为有性"
_PRIVATE_USE, _PRIVATE_CODES = 0xE000, 0x1900


@dataclass(frozen=True)
class Forms:
    """`plain` is without width, spacing, punctuation and script; `core` is without framing words too."""

    plain: str
    gaps: bytes  # before each character of `plain`
    origins: NDArray[np.intp]  # for each character of `plain`, its place in the text
    core: str
    core_codes: NDArray[np.uint16]
    places: NDArray[np.intp]  # for each character of `core`, its place in `plain`
    record_starts: NDArray[np.intp]  # in `plain`; the last is the end of the last record


class _Codes:
    """`comparable` as a table of 16-bit codes, filled as characters turn up."""

    def __init__(self) -> None:
        self._table = np.zeros(0x110000, np.uint16)

    def of(self, points: NDArray[np.uint32]) -> NDArray[np.uint16]:
        codes = self._table.take(points)
        if not codes.all():
            for point in np.unique(points[codes == 0]).tolist():
                self._table[point] = _code_of(chr(point))
            codes = self._table.take(points)
        return codes


@cache
def _from_hong_kong() -> Any:
    """`comparable` knows Taiwan's forms, but not such as 敍 and 衞."""
    import opencc

    return opencc.OpenCC("hk2s")


def _code_of(character: str) -> int:
    if dropped := _DROPPED.get(narrow(character)):
        return dropped
    form = comparable(character)
    if not form:
        return _MARK if unicodedata.category(character).startswith("P") else _SPACE
    code = ord(_from_hong_kong().convert(form)[0] if len(form) == 1 and form >= "\u3400" else form[0])
    code = code if len(form) == 1 else ord(character)
    return code if code <= 0xFFFF else _PRIVATE_USE + code % _PRIVATE_CODES


_codes = _Codes()
# The few characters that `comparable` spells as several, such as ℃ and ㎎.
_SPELLED_OUT = [ord("℃"), ord("℉"), *range(0x3380, 0x33E0)]


def code_set(characters: str) -> NDArray[np.bool_]:
    """A table that says for each code whether it is one of these."""
    table = np.zeros(0x10000, bool)
    table[list(map(ord, characters))] = True
    return table


def forms_of(texts: list[str]) -> Forms:
    """Places in `origins` count one character after each text."""
    joined = RECORD_END.join(["", *texts, "\uffff"])
    if joined.count(RECORD_END) != len(texts) + 1:
        joined = RECORD_END.join(["", *(text.replace(RECORD_END, FIELD_END) for text in texts), "\uffff"])
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    codes = _codes.of(points)
    dropped = np.flatnonzero(codes < _FIRST_KEPT)
    _keep_within_numbers(codes, dropped)
    _drop_bracketed_letters(codes)
    is_kept = codes >= _FIRST_KEPT
    origins, dropped = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
    plain, gaps = codes[origins], np.zeros(len(origins), np.uint8)
    following, levels = dropped - np.arange(len(dropped)), _GAPS[codes[dropped]]
    for level in (PAUSE, LINE, FIELD, RECORD):
        gaps[following[levels == level]] = level
    record_starts = following[levels == RECORD]
    if len(signs := np.flatnonzero(_is_spelled_out().take(plain))):
        plain, gaps, origins, record_starts = _spelled_out(signs, plain, gaps, origins, record_starts)
    places = np.flatnonzero(~_framing(plain, gaps))
    core = plain[places]
    return Forms(_text(plain), gaps.tobytes(), origins - 1, _text(core), core, places, record_starts)


def _text(codes: NDArray[np.uint16]) -> str:
    return codes.tobytes().decode("utf-16-le")


def _keep_within_numbers(codes: NDArray[np.uint16], dropped: NDArray[np.intp]) -> None:
    """1.5, 1:5, 1、5 and 15 stay apart."""
    dropped = dropped[1:]  # the first is the start
    after_digit = dropped[(codes[dropped - 1] - ord("0")) < 10]
    within = after_digit[(codes[after_digit + 1] - ord("0")) < 10]
    signs = _BETWEEN_DIGITS[codes[within]]
    codes[within[signs > 0]] = signs[signs > 0]


def _drop_bracketed_letters(codes: NDArray[np.uint16]) -> None:
    """(C) labels an option, or is the answer in a question's blank."""
    opened = np.flatnonzero(codes[:-2] == _OPENS)
    letters = opened[(codes[opened + 2] == _CLOSES) & ((codes[opened + 1] - ord("A")) < 10)] + 1
    codes[letters] = _MARK


@cache
def _is_spelled_out() -> NDArray[np.bool_]:
    return code_set("".join(map(chr, _SPELLED_OUT)))


def _spelled_out(
    signs: NDArray[np.intp], plain: NDArray[Any], gaps: NDArray[Any], origins: NDArray[Any], record_starts: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    spellings = [comparable(chr(code)) for code in plain[signs].tolist()]
    plain[signs] = [ord(spelling[0]) for spelling in spellings]
    after = np.repeat(signs, [len(spelling) - 1 for spelling in spellings])
    more = [ord(character) for spelling in spellings for character in spelling[1:]]
    return (
        np.insert(plain, after + 1, more),
        np.insert(gaps, after + 1, NOTHING),
        np.insert(origins, after + 1, origins[after]),
        record_starts + np.searchsorted(after, record_starts),
    )


@cache
def _framing_tables() -> tuple[NDArray[np.bool_], NDArray[np.uint8], NDArray[np.uint8]]:
    """Single characters; a number for each character of a pair; and for two numbers, 1 if they frame, 2 if they may."""
    pairs = _FRAMING_PAIRS.split()
    numbers, kinds = np.zeros(0x10000, np.uint8), np.zeros((64, 64), np.uint8)
    for number, character in enumerate(sorted(set("".join(pairs))), 1):
        numbers[ord(character)] = number
    for pair in pairs:
        kinds[numbers[ord(pair[0])], numbers[ord(pair[1])]] = 2 if pair in _ONLY_AFTER_WHICH else 1
    return code_set(_FRAMING_CHARACTERS), numbers, kinds


def _framing(plain: NDArray[np.uint16], gaps: NDArray[np.uint8]) -> NDArray[np.bool_]:
    singles, numbers, kinds = _framing_tables()
    is_framing, numbered = singles.take(plain), numbers.take(plain)
    starts = np.flatnonzero((numbered[:-1] > 0) & (numbered[1:] > 0) & (gaps[1:] < FIELD))
    found = kinds[numbered[starts], numbered[starts + 1]]
    sure, maybe = starts[found == 1], starts[found == 2]
    is_framing[sure] = is_framing[sure + 1] = True
    is_framing[maybe[is_framing[maybe]] + 1] = True
    return is_framing
