"""Tags as typed columns, so that `year >= 2020` compares numbers, and a misspelt tag is an error."""

import re

import pyarrow as pa

from tcmqa.core.text.normal_forms import narrow

# 01 is a code and 1.10 a section: as numbers they would equal 1 and 1.1.
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.0)?", re.ASCII)
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,11})(?:\.\d*[1-9]|\.0)?", re.ASCII)


def is_number(text: str) -> bool:
    return bool(_WHOLE.fullmatch(narrow(text)) or _DECIMAL.fullmatch(narrow(text)))


def tag_columns(tags: pa.ChunkedArray) -> dict[str, pa.Array]:
    """SQL's names ignore case, so `Year` and `year` are one tag. A copy without a tag has null."""
    texts: dict[str, list[str | None]] = {}
    spellings: dict[str, str] = {}
    for row, pairs in enumerate(tags.to_pylist()):
        for name, text in pairs or ():
            spelled = spellings.setdefault(name.lower(), name)
            if spelled not in texts:
                texts[spelled] = [None] * len(tags)
            texts[spelled][row] = text
    return {name: _typed(texts[name]) for name in sorted(texts)}


def _typed(texts: list[str | None]) -> pa.Array:
    plain = {text: narrow(text) for text in set(texts) if text}
    if all(map(_WHOLE.fullmatch, plain.values())):
        return pa.array([int(plain[text].removesuffix(".0")) if text else None for text in texts], pa.int64())
    if all(map(_DECIMAL.fullmatch, plain.values())):
        return pa.array([float(plain[text]) if text else None for text in texts], pa.float64())
    if all(text.lower() in ("true", "false") for text in plain):
        return pa.array([text.lower() == "true" if text else None for text in texts], pa.bool_())
    return pa.array(texts, pa.string())
