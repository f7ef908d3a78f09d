"""Turn a file's bytes into text, or refuse where its encoding is in doubt."""

import math

from charset_normalizer import CharsetMatch, from_bytes

from tcmqa.errors import InputError

# Of equally good readings, the earlier wins.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp950", "utf_16_le", "utf_16_be"]
_UNMARKED = ["utf_16_le", "utf_16_be"]  # any short file passes for these, but a real one has a zero byte per line
_MOST_CHAOS = 0.3


def detect(data: bytes) -> str:
    """`data` must not end inside a character."""
    allowed = [name for name in _ENCODINGS if 0 in data or name not in _UNMARKED]
    # With no threshold, valid UTF-8 is among the readings however odd its text.
    readings = from_bytes(data, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False)
    best = min(readings, key=_rank, default=None)
    if best is None or _rank(best)[0] > _MOST_CHAOS:
        raise InputError(
            "not text in valid UTF-8, UTF-16, GB18030 or Big5; save it as UTF-8, "
            'or give a source its `encoding =` in tcmqa.toml, such as "utf-8" or "gb18030"'
        )
    return best.encoding


def _rank(reading: CharsetMatch) -> tuple[float, int]:
    is_certain = reading.bom or "utf_8" in reading.could_be_from_charset
    return 0 if is_certain else reading.chaos, _ENCODINGS.index(reading.encoding)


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
