"""Whole numbers in any usual notation."""

import unicodedata

_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def numeral_value(text: str) -> int:
    """12, ⑫, XII and 十二 are all 12."""
    if text.isdecimal():
        return int(text)
    if text.isascii():
        values = [_ROMAN[letter] for letter in text]
        return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
    total = digit = 0
    for character in text.replace("两", "二"):
        value = int(unicodedata.numeric(character))
        total, digit = (total + (digit or 1) * value, 0) if character in "十百" else (total, value)
    return total + digit
