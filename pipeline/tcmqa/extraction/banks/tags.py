"""A row's other columns, such as year and chapter."""

from collections.abc import Iterator
from typing import Any

from tcmqa.core.text.columns import cell_text
from tcmqa.readers.tabular.grids import is_unnamed

LONGEST_TAG = 200  # characters; a longer cell is prose, which nobody selects by
MOST_TAGS = 50
_DEEPEST = 3


def tags_of(values: dict[str, Any], taken: set[str]) -> dict[str, str]:
    """`taken` are the columns that make up the item. A nested object's fields are named like `meta.year`."""
    tags: dict[str, str] = {}
    for name, value in _flattened(values, taken, ""):
        text = cell_text(value)
        if 0 < len(text) <= LONGEST_TAG and len(tags) < MOST_TAGS:
            tags.setdefault(cell_text(name), text)
    return tags


def _flattened(values: dict[str, Any], taken: set[str], path: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = f"{path}{key}"
        if name in taken or not str(key).strip() or is_unnamed(name):
            continue
        if isinstance(value, dict):
            yield from _flattened(value, taken, f"{name}.") if name.count(".") < _DEEPEST else ()
        elif not isinstance(value, list):
            yield name, value
        elif not any(isinstance(part, dict | list) for part in value):
            yield name, ", ".join(map(cell_text, value))
