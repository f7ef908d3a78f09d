"""Refuse to compare text with a number. DuckDB would convert the text, so that the section 1.10 equalled 1.1."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from tcmqa.core.config.conditions import parts_of
from tcmqa.errors import UsageError
from tcmqa.evaluation.slices.tag_columns import is_number

_NUMERIC = re.compile(r"U?(?:TINY|SMALL|BIG|HUGE)?INT|DECIMAL|DOUBLE|FLOAT")
_SIDES = ("left", "right", "input", "lower", "upper")
_SEARCHES = ("contains", "list_contains", "list_has", "array_contains", "array_has")  # `x IN [1, 2]` is the first

Node = dict[str, Any]


class _Operand(NamedTuple):
    sql: str
    type: str
    text: str | None  # if it is a text in quotes


def check_comparisons(db: Any, where: str) -> None:
    """`db` has the table `items`."""
    statement = json.loads(db.execute("SELECT json_serialize_sql(?)", [f"SELECT ({where}\n)"]).fetchall()[0][0])
    for nodes in list(_compared(statement)):
        operands = [operand for node in nodes if (operand := _operand(db, statement, node))]
        if numbers := [operand for operand in operands if _NUMERIC.match(operand.type)]:
            for operand in operands:
                _check_against(numbers[0], operand)


def _check_against(number: _Operand, other: _Operand) -> None:
    if other.text is not None and not is_number(other.text):
        raise UsageError(f"it compares {number.sql}, which is a number, with the text {other.sql}")
    if other.text is None and other.type.startswith("VARCHAR"):
        raise UsageError(
            f"it compares {other.sql}, which is text, with the number {number.sql}. Put the value in 'single quotes' "
            f"to compare as text, or take the number out: TRY_CAST(regexp_extract({other.sql}, '[0-9.]+') AS DOUBLE)"
        )


def _compared(statement: Node) -> Iterator[list[Node]]:
    for node in parts_of(statement):
        if node.get("class") in ("COMPARISON", "BETWEEN"):
            yield [node[side] for side in _SIDES if side in node]
        elif node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN") or node.get("function_name") in _SEARCHES:
            yield node.get("children") or [argument["expression"] for argument in node.get("arguments", ())]


def _operand(db: Any, statement: Node, node: Node) -> _Operand | None:
    """`statement` is rewritten to select it alone."""
    statement["statements"][0]["node"]["select_list"] = [node]
    select = db.execute("SELECT json_deserialize_sql(?)", [json.dumps(statement)]).fetchall()[0][0]
    try:
        (type_,) = db.sql(f"{select} FROM items").types
    except duckdb.Error:  # a lambda's variable, or a fault that the whole condition will show
        return None
    sql = select.removeprefix("SELECT ")
    is_quoted = node["class"] == "CONSTANT" and sql.startswith("'")
    return _Operand(sql, str(type_), sql[1:-1] if is_quoted else None)


def types_of_tags(where: str, tags: dict[str, pa.Array], sources: pa.ChunkedArray) -> list[str]:
    """A sentence on each tag that the condition names."""
    named = [name for name in tags if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", where, re.IGNORECASE)]
    return [_type_of(name, tags[name], sources) for name in named]


def _type_of(name: str, values: pa.Array, sources: pa.ChunkedArray) -> str:
    if values.type != pa.string():
        kind = "true or false" if values.type == pa.bool_() else "a number"
        return f"The tag {name} is {kind} in every file; add ::TEXT to use it as text"
    odd = ((text, source) for text, source in zip(values.to_pylist(), sources.to_pylist(), strict=True) if text)
    found = next(((text, source) for text, source in odd if not is_number(text)), None)
    return f"The tag {name} is text" + (f', since {found[1]} has "{found[0]}"' if found else "")
