"""A table is declared as the record of one row. Its Arrow schema, its SQL and its descriptions come from that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, TypeVar, dataclass_transform, get_args, get_origin, get_type_hints

import pyarrow as pa

# Marks a column that stages need, but that is neither published nor previewed.
PRIVATE = object()
BOXES = pa.list_(pa.struct([("page", pa.int32()), *((edge, pa.float32()) for edge in ("x0", "y0", "x1", "y1"))]))
_ARROW_TYPES = {str: pa.string(), int: pa.int32(), float: pa.float64(), bool: pa.bool_(), bytes: pa.binary()}


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    description: str
    is_private: bool


class TableRow:
    """The docstring says what one row is. Each field is `Annotated[type, description]`, perhaps with an Arrow type."""

    __slots__ = ()
    table_name: ClassVar[str]
    has_more_columns: ClassVar[bool] = False


R = TypeVar("R", bound=TableRow)


@dataclass_transform()
def table(name: str) -> Callable[[type[R]], type[R]]:
    def declare(record: type[R]) -> type[R]:
        record.table_name = name
        return dataclass(slots=True)(record)

    return declare


def _arrow_type(annotation: Any) -> pa.DataType:
    if annotation in _ARROW_TYPES:
        return _ARROW_TYPES[annotation]
    inner = _arrow_type(get_args(annotation)[0])
    return pa.list_(inner) if get_origin(annotation) is list else inner  # else it is `inner | None`


@cache
def _columns(record: type) -> list[Column]:
    columns = []
    for name, hint in get_type_hints(record, include_extras=True).items():
        if get_origin(hint) is not ClassVar:
            annotation, description, *marks = get_args(hint)
            given = [mark for mark in marks if isinstance(mark, pa.DataType)]
            arrow_type = given[0] if given else _arrow_type(annotation)
            columns.append(Column(name, arrow_type, description, any(mark is PRIVATE for mark in marks)))
    return columns


def public_columns(record: type) -> list[Column]:
    return [column for column in _columns(record) if not column.is_private]


def schema_of(record: type) -> pa.Schema:
    return pa.schema([(column.name, column.type) for column in _columns(record)])


def as_table(record: type[R], rows: Sequence[R] | pa.Table) -> pa.Table:
    """From records, or from a table that has all the record's columns."""
    schema = schema_of(record)
    if not isinstance(rows, pa.Table):
        return pa.table({name: list(map(attrgetter(name), rows)) for name in schema.names}, schema)
    return rows if record.has_more_columns else rows.select(schema.names).cast(schema)


def as_records(record: type[R], rows: pa.Table) -> list[R]:
    return list(map(record, *(rows[name].to_pylist() for name in schema_of(record).names)))
