"""Forms of a text for matching and comparing. What is shown stays as printed."""

import re
import unicodedata
from functools import cache
from typing import Any

# CJK Radicals Supplement: glyphs that PDF fonts emit for whole characters, and that NFKC leaves alone.
_SUPPLEMENT = (
    "⺁厂⺇几⺊卜⺌小⺎兀⺒巳⺓幺⺜日⺝月⺟母⺠民⺧牛⺩王⺫目⺬示⺮竹⺯糹⺱网⺶羊⺼肉⺽臼⻁虎⻂衣⻃西⻄西⻅见⻆角⻈讠⻉贝⻊足⻋车"
    "⻐钅⻑長⻒镸⻓长⻔门⻗雨⻘青⻙韦⻚页⻛风⻜飞⻝食⻠饣⻡首⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻱龜⻲亀⻳龟"
)
_LOOKALIKES: dict[int, str | None] = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0x2F00, 0x2FD6), *range(0xF900, 0xFADA))},
    **{ord(radical): character for radical, character in zip(_SUPPLEMENT[::2], _SUPPLEMENT[1::2], strict=True)},
    ord("⼾"): "户",
    **dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff\u00ad\0")),
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),  # half a surrogate pair cannot be stored
    0xA0: " ",
}
_HAS_LOOKALIKE = re.compile("[\0\xa0\xad\u200b-\u200d\u2060\u2e80-\u2fdf\ud800-\udfff\uf900-\ufad9\ufeff]")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0x202F: 0x20, 0x2003: 0x20}

_SIGNS = {"−": "-", "–": "-", "—": "-", "―": "-", "~": "-", "〜": "-", "∼": "-", "∶": ":", "﹪": "%"}
_MEANINGFUL_PUNCTUATION = "-%‰/*#&"
_PAUSE = "\x01"
_PAUSE_BETWEEN_WORDS = re.compile(r"(?<!\d)[\x01.:]+|[\x01.:]+(?![\d\x01.:])")


def repair(text: str) -> str:
    """Undo encoding accidents: radicals standing for characters, and invisible marks."""
    return text.translate(_LOOKALIKES) if _HAS_LOOKALIKE.search(text) else text


def narrow(text: str) -> str:
    """Full-width letters, digits and punctuation as ASCII. The length is kept, so offsets carry over."""
    return text.translate(_NARROW)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("tw2s")


class _Simplified(dict[int, str]):
    """Character by character, so that a text's form never depends on its context."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if code >= 0x3400 and character.isalpha():
            converted = _converter().convert(_converter().convert(character))
            character = converted if len(converted) == 1 else character
        self[code] = character
        return character


class _Folded(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = simplify(narrow(chr(code)))
        return self[code]


class _Comparable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        form = ""
        for character in narrow(repair(chr(code))):
            character = _SIGNS.get(character, character)
            category = unicodedata.category(character)
            if character in "℃℉µ" or "\u3380" <= character <= "\u33df":
                form += unicodedata.normalize("NFKC", character)
            elif character in ".:" or character in _MEANINGFUL_PUNCTUATION:
                form += character
            elif category.startswith("P"):
                form += _PAUSE
            elif not character.isspace() and category not in ("Cc", "Cf"):
                form += simplify(character)
        self[code] = form
        return form


_simplified = _Simplified()
_folded = _Folded()
_comparable = _Comparable()


def simplify(text: str) -> str:
    return text.translate(_simplified)


def fold(text: str) -> str:
    """Narrow and Simplified, for matching patterns. The length is kept, so offsets carry over."""
    return text.translate(_folded)


def comparable(text: str) -> str:
    """Without width, spacing, sentence punctuation and script. 1.5, 1:5, 1、5, 15, 10⁹ and 109 all stay apart."""
    return _PAUSE_BETWEEN_WORDS.sub("", text.translate(_comparable)).replace(_PAUSE, ",")


def name_key(name: object) -> str:
    """A column name or label, whatever its case, script, spacing and punctuation."""
    return "".join(filter(str.isalnum, fold(repair(str(name))).lower()))


def join_wrapped(parts: list[str]) -> str:
    """Rejoin the lines of one paragraph; only Latin words get their space back."""
    text = ""
    for part in filter(None, map(str.strip, parts)):
        spaced = text[-1:].isascii() and text[-1:] not in "-/(" and part[0].isascii() and part[0].isalnum()
        within_number = text[-1:].isdigit() and part[0].isdigit()
        text += " " + part if spaced and not within_number else part
    return text
