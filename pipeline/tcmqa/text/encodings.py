"""Turn a file's bytes into text, or refuse where its encoding is in doubt."""

import math

from charset_normalizer import from_bytes

from tcmqa.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp950", "big5hkscs"]
_UNMARKED = ["utf_16_le", "utf_16_be"]
_FEWEST_BYTES_IF_UNMARKED = 64  # fewer nearly always pass for UTF-16
_FEWEST_CHARACTERS_IF_ODD = 20  # fewer, in UTF-8 with one bad byte, often pass for slightly odd GB18030
_MOST_CHAOS = 0.2
_REMEDY = 'save it as UTF-8, or give a source its `encoding =` in tcmqa.toml, such as "utf-8", "gb18030" or "cp950"'


def detect(data: bytes) -> str:
    """`data` must not end inside a character."""
    allowed = _ENCODINGS if len(data) < _FEWEST_BYTES_IF_UNMARKED else _ENCODINGS + _UNMARKED
    # With no threshold, valid UTF-8 is among the readings however odd its text.
    readings = from_bytes(data, cp_isolation=allowed, threshold=math.inf, chunk_size=16384, preemptive_behaviour=False)
    for reading in readings:
        if reading.bom or "utf_8" in reading.could_be_from_charset:
            return reading.encoding
    best = readings.best()
    may_be_odd = best is not None and best.multi_byte_usage * len(data) >= _FEWEST_CHARACTERS_IF_ODD
    if best is None or best.chaos > (_MOST_CHAOS if may_be_odd else 0):
        raise InputError(f"not text in valid UTF-8, nor clearly in UTF-16, GB18030 or Big5; {_REMEDY}")
    for other in readings:
        if not best < other and str(other) != str(best):
            raise InputError(f"it reads equally well as {best.encoding} and as {other.encoding}; {_REMEDY}")
    return best.encoding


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
