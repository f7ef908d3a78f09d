"""Data as scripts, since a page that is opened from disk may load a script but not fetch a file."""

import json
from collections.abc import Callable
from typing import Any

from tcmqa.core.language import LANGUAGES, in_language, stored

Makers = dict[str, Callable[[], Any]]  # by the name that static/views/data.js asks for
Said = dict[str, str]  # by language


def as_json(data: Any) -> str:
    """Safe within a page too. A record's fields that hold nothing are left out."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=_fields)
    return text.replace("<", "\\u003c")


def as_script(name: str, stamp: str, data: Any) -> bytes:
    return f"tcmqa.give({as_json(name)},{as_json(stamp)},{as_json(data)});\n".encode()


def _fields(record: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value is not False and value not in (None, [], {})}


def said(english: str) -> Said:
    return in_all(stored(english))


def in_all(message: str) -> Said:
    return {language: in_language(message, language) for language in LANGUAGES}


def compact(value: float | None) -> float | None:
    """1 rather than 1.0. JSON has no NaN, which is no value here either."""
    if value is None or value != value:
        return None
    return int(value) if value.is_integer() else value
