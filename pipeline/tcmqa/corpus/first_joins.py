"""The items that a file's rows were first joined to, kept in pins/.

A row that gives only a bank's id is about the bank as it was then. When the bank is renumbered or its options are
reordered, nothing in the row shows it, and only the earlier join does.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from tcmqa.core.stage import Workbench
from tcmqa.core.storage.files import digest, replacing
from tcmqa.core.storage.outputs import Built
from tcmqa.core.storage.parquet import read_parquet, text_schema, write_parquet
from tcmqa.corpus.lookup import Found, NotFound, Reference, lookup

_JOINS = text_schema("item_id option_order", row=pa.int32())
MOVED = "its bank's ids or options have moved since the file was first read; it stays joined as it was then"


class Joined(NamedTuple):
    items: list[Found | NotFound]
    moved: set[int]  # the rows that would now be joined otherwise


def join_rows(work: Workbench, corpus: Built, rows: Sequence[Reference], file: object) -> Joined:
    """`file` stands for the file's content and how it was read, so a changed file is joined anew."""
    finder = lookup(corpus)
    items = finder.find_all(rows)
    loose = [at for at, row in enumerate(rows) if not row.options and not finder.is_our_id(row.id)]
    if not loose:
        return Joined(items, set())
    path = work.pin(work.pins / "joins" / f"{digest(file, len(rows))}.parquet")
    first = _read(path)
    differing = [at for at, found in first.items() if items[at] != found and not _is_doubt(items[at])]
    earlier = {at: finder.carried(first[at]) for at in differing}
    moved = {at: found for at, found in earlier.items() if found and found != items[at]}
    is_renumbered = any(found.item_id != items[at][0] for at, found in moved.items())
    for at in differing:
        if at in moved:
            items[at] = moved[at]
        elif is_renumbered and not earlier[at]:
            items[at] = NotFound("unknown", "its item is gone, and the bank has been renumbered")
    if new := {at: item for at in loose if at not in first and isinstance(item := items[at], Found)}:
        _write(path, first | {at: finder.as_printed(rows[at], item) for at, item in new.items()})
    return Joined(items, set(moved))


def _read(path: Path) -> dict[int, Found]:
    columns = (read_parquet(path) if path.exists() else _JOINS.empty_table()).to_pydict()
    return dict(zip(columns["row"], map(Found, columns["item_id"], columns["option_order"]), strict=True))


def _write(path: Path, joins: dict[int, Found]) -> None:
    columns = [[found.item_id for found in joins.values()], [found.order for found in joins.values()], list(joins)]
    with replacing(path) as temporary:
        write_parquet(pa.table(columns, schema=_JOINS), temporary)


def _is_doubt(found: Found | NotFound) -> bool:
    """An id that a further bank has made ambiguous stays an error, which the file's owner can mend."""
    return isinstance(found, NotFound) and found.kind == "ambiguous"
