"""How wide text is, and where it breaks. A name is wrapped, never cut, so that two never look the same."""

import re
from functools import cache

_SLACK = 1.04  # the reader's font may be a little wider than Helvetica
# A word with the sign that follows it, or one other character with the punctuation that may not start a line.
_PIECE = re.compile(r"[A-Za-z0-9.%]+[-_/ ,)]*|.[，。、；：）]*", re.DOTALL)


@cache
def _ascii_widths() -> dict[str, float]:
    import pymupdf

    font = pymupdf.Font("helv")
    return {chr(code): font.glyph_advance(code) for code in range(32, 127)}


def width_of(text: str, size: float) -> float:
    widths = _ascii_widths()
    return size * _SLACK * sum(widths.get(character, 1 if character >= "\u2e80" else 0.7) for character in text)


def wrapped(text: str, width: float, size: float) -> list[str]:
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in [piece] if width_of(piece, size) <= width else piece:
            if lines[-1] and width_of((lines[-1] + part).rstrip(), size) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]
