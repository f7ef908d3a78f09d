"""Find our fields among a file's columns, and read cells whatever their type."""

import ast
import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from tcmqa.core.text.normal_forms import name_key, repair

_LIST_SEPARATOR = re.compile(r"\s*[,，;；、|\n]\s*")
_REMARK = re.compile(r"\s*[（(][^（()）]*[)）]\s*$")


class Columns:
    """`names` lists each field's usual column names, best first. `mapping` is the user's, and wins.

    `shared` are the fields that an object hands down to the records that are nested in it.
    """

    def __init__(
        self, names: Mapping[str, str], mapping: Mapping[Any, str | list[str]] | None = None, shared: Iterable[str] = ()
    ) -> None:
        self.shared = tuple(shared)
        self._usual = {field: [name_key(name) for name in listed.split()] for field, listed in names.items()}
        self._mapping = dict(mapping or {})
        mapped = [name for given in self._mapping.values() for name in ([given] if isinstance(given, str) else given)]
        self._known = {key for keys in self._usual.values() for key in keys} | set(map(name_key, mapped))
        self._plans: dict[tuple[str, ...], dict[str, Any]] = {}

    def knows(self, column: object) -> bool:
        return column is not None and not self._known.isdisjoint(_keys(column))

    def is_mapped(self, field: str) -> bool:
        return field in self._mapping

    def field_of(self, column: str) -> str | None:
        """The first field among whose usual names it is."""
        if not self.knows(column):
            return None
        return next((field for field, keys in self._usual.items() if not set(_keys(column)).isdisjoint(keys)), None)

    def plan(self, header: Iterable[str]) -> dict[str, Any]:
        """Field to column, for the fields that this header has."""
        header = tuple(header)
        if header not in self._plans:
            present = {key: column for column in reversed(header) for key in _keys(column)}
            plan: dict[str, Any] = {}
            for field, keys in self._usual.items():
                if (found := next((present[key] for key in keys if key in present), None)) is not None:
                    plan[field] = found
            for field, given in self._mapping.items():
                if isinstance(given, str):
                    plan[field] = present.get(name_key(given), given)
                else:
                    plan[field] = [present.get(name_key(name), name) for name in given]
            self._plans[header] = plan
        return self._plans[header]

    def rivals(self, field: str, header: Iterable[str]) -> list[str]:
        """The other columns whose names would also do for a field that the user has not mapped."""
        header = tuple(header)
        if field in self._mapping:
            return []
        usual, chosen = set(self._usual[field]), self.plan(header).get(field)
        return [column for column in header if column != chosen and not usual.isdisjoint(_keys(column))]

    def fields(self, values: dict[str, Any]) -> dict[str, Any]:
        return {field: _look_up(values, column) for field, column in self.plan(values).items()}


def _keys(column: object) -> tuple[str, str]:
    """`正确答案（必填）` is also `正确答案`."""
    return name_key(column), name_key(_REMARK.sub("", str(column)) or column)


def _look_up(values: dict[str, Any], column: str | list[str]) -> Any:
    """A list names several columns; `a.b` reaches into a nested object."""
    if isinstance(column, list):
        return [_look_up(values, name) for name in column]
    if column in values:
        return values[column]
    found: Any = values
    for part in column.split("."):
        found = structured(found)
        found = found.get(part) if isinstance(found, dict) else None
    return found


def cell_text(value: Any) -> str:
    """Empty for a missing value; 7 for a spreadsheet's 7.0."""
    if isinstance(value, str):
        return repair(value).strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)


def cell_id(value: Any) -> str | None:
    """An id, also where a spreadsheet has written 7 as 7.0."""
    text = cell_text(value)
    return (text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text) or None


def structured(value: Any) -> Any:
    """The list or object that a cell holds as JSON or as Python printed it; anything else as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{") and len(value) < 100_000:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                if isinstance(parsed := parse(value.strip()), list | dict):
                    return parsed
    return value


def split_list(value: Any) -> list[str]:
    value = structured(value)
    parts = map(cell_text, value) if isinstance(value, list) else _LIST_SEPARATOR.split(cell_text(value))
    return [part for part in parts if part]
