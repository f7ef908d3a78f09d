"""Tell UTF-8, UTF-16, GB18030 and Big5 apart."""

import codecs
from contextlib import suppress

from tcmqa.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 1 << 20
# The first level of GB2312 and of Big5: the characters in everyday use.
_EVERYDAY = (("gb2312", b"\xb0\xa1", b"\xd7\xf9"), ("big5", b"\xa4\x40", b"\xc6\x7e"))


def detect(data: bytes) -> str:
    """The encoding of a file, judged by its start."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE_BYTES]
    if sample.count(0) > max(1, len(sample) // 500):  # UTF-16 has one in every digit, letter and line end
        candidates = ["utf-16-le", "utf-16-be"]
    else:
        text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
        # A stray bad byte does not make a UTF-8 file Chinese-encoded; decoding names its line.
        if text.count("\ufffd") * 20 <= sum(not character.isascii() for character in text[:200_000]):
            return "utf-8"
        candidates = ["gb18030", "cp950", "big5hkscs"]
    scores = {}
    for encoding in candidates:
        with suppress(UnicodeDecodeError):
            scores[encoding] = _plausibility(codecs.getincrementaldecoder(encoding)().decode(sample)[:20_000])
    best = max(scores, key=lambda encoding: scores[encoding], default=None)
    if best is None or scores[best] < 0.6:
        raise InputError("not text in UTF-8, UTF-16, GB18030 or Big5; save it as UTF-8")
    return best


def _plausibility(text: str) -> float:
    """The share of characters that Chinese text is commonly made of."""
    ordinary = {character: _is_ordinary(character) for character in set(text)}
    return sum(ordinary[character] for character in text) / max(len(text), 1)


def _is_ordinary(character: str) -> bool:
    if character.isascii():
        return character.isprintable() or character.isspace()
    if character in "，。、；：？！（）《》“”‘’【】．　～—" or "\uff01" <= character <= "\uff5e":
        return True
    return any(low <= character.encode(encoding, "ignore") <= high for encoding, low, high in _EVERYDAY)


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with every line ending as a line feed."""
    encoding = encoding or detect(data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f'"{encoding}" is not a known encoding') from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not valid {encoding}; save the file as UTF-8") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
