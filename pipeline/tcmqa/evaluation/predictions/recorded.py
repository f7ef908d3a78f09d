"""Join recorded replies to items."""

from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.stage import Workbench
from tcmqa.core.storage.outputs import Built
from tcmqa.core.storage.parquet import text_schema
from tcmqa.corpus.all_items import asked_items
from tcmqa.corpus.first_joins import MOVED, join_rows
from tcmqa.corpus.lookup import Found, NotFound, Reference
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL, rotations
from tcmqa.inference.reply_store import REPLY_FIELDS, located
from tcmqa_schemas.corpus import Problem

_MOST_REPORTED = 10_000
_DUE = text_schema("protocol item_id", rotation=pa.int32())


class Joined(NamedTuple):
    replies: pa.Table  # those that count
    due: pa.Table  # protocol, item_id, rotation and sample of each reply that the model should have
    problems: list[Problem]


def join_recorded(
    work: Workbench, corpus: Built, model: str, protocols: list[str], samples: dict[str, int], shards: dict[str, Path]
) -> Joined:
    """`samples` is how many replies per item each protocol asks for. Of further replies, the first counts."""
    join = _Join(work, corpus, model, protocols)
    tables = [join.add(name, shard) for name, shard in shards.items()]
    if not any(map(len, tables)) and join.problems and join.rows:
        first = next((problem for problem in join.problems if problem.kind != "unclear column"), join.problems[0])
        raise ModelError(f"none of its replies fits an item. {first.origin}, line {first.line}: {first.reason}")
    replies = pa.concat_tables(tables)
    replies = replies.append_column("sample", pa.repeat(0, len(replies)).cast(pa.int32()))
    replies = replies.append_column("samples", pa.repeat(1, len(replies)).cast(pa.int32()))
    due = _due(asked_items(corpus, work.limit, "item_id", "options"), protocols)
    return Joined(replies, due.append_column("sample", pa.repeat(0, len(due))), join.problems[:_MOST_REPORTED])


def _due(items: pa.Table, protocols: list[str]) -> pa.Table:
    is_choice = pc.greater(pc.list_value_length(items["options"]), 0)
    choices = items.filter(is_choice)

    def once_each(protocol: str, ids: pa.ChunkedArray) -> pa.Table:
        return pa.table([pa.repeat(protocol, len(ids)), ids, pa.repeat(0, len(ids))], schema=_DUE)

    tables = [once_each(OPEN_PROTOCOL, items["item_id"].filter(pc.invert(is_choice)))]
    tables += [once_each(protocol, choices["item_id"]) for protocol in protocols if protocol != "rotation"]
    if "rotation" in protocols:
        rows = [
            {"protocol": "rotation", "item_id": item["item_id"], "rotation": turn}
            for item in choices.to_pylist()
            for turn in range(len(rotations(item["options"])))
        ]
        tables.append(pa.Table.from_pylist(rows, _DUE))
    return pa.concat_tables(tables)


class _Join:
    def __init__(self, work: Workbench, corpus: Built, model: str, protocols: list[str]) -> None:
        self._work, self._corpus, self._model, self._protocols = work, corpus, model, protocols
        self._unrotated = [protocol for protocol in protocols if protocol != "rotation"]
        items = asked_items(corpus, work.limit, "item_id", "options")
        self._options = items["options"]
        self.rows = {item_id: row for row, item_id in enumerate(items["item_id"].to_pylist())}
        self._seen: dict[tuple[str, str, int], str | None] = {}
        self.problems: list[Problem] = []

    def add(self, name: str, shard: Path) -> pa.Table:
        stored = located(shard)
        names = (*Reference._fields, "protocol", "rotation", "problem", "line")
        *references, protocols_named, turns, problems, lines = (
            stored[column].to_pylist() if stored[column].null_count < len(stored) else [None] * len(stored)
            for column in names
        )
        items, moved = join_rows(self._work, self._corpus, list(map(Reference, *references)), shard.parent.name)
        for row in sorted(moved):
            self._report(name, stored["line"][row].as_py(), "moved", MOVED)
        for row in stored.select(["line", "remark"]).drop_null().to_pylist():
            self._report(name, row["line"], "unclear column", row["remark"])
        joined: list[tuple[int, str, str, int, str]] = []
        for row, (item, given_id, protocol, rotation, problem, line) in enumerate(
            zip(items, references[0], protocols_named, turns, problems, lines, strict=True)
        ):
            found = NotFound("unreadable", problem) if problem else item
            if isinstance(found, NotFound):
                if found.kind == "ambiguous":
                    raise ModelError(f"{name}, line {line}: {found.reason}")
                self._report(name, line, *found)
            elif found.item_id in self.rows:
                protocols = self._protocols_of(found, protocol)
                if not protocols:
                    self._report(name, line, "unknown", f"its protocol {protocol} is not among this model's")
                for asked_under in protocols:
                    turn, order = self._rotated(found, rotation) if asked_under == "rotation" else (0, found.order)
                    place = (asked_under, found.item_id, turn)
                    if turn < 0:
                        self._report(name, line, "unknown", "it names no rotation that its item has")
                    elif place not in self._seen:
                        self._seen[place] = given_id
                        joined.append((row, *place, order))
                    else:
                        kind = "repeated" if given_id and self._seen[place] == given_id else "copy"
                        self._report(name, line, kind, f"item {found.item_id} already has a reply; the first counts")
        rows, *values = list(zip(*joined, strict=True)) or [()] * 5
        table = stored.select([*dict(REPLY_FIELDS), "shard", "shard_row"]).take(pa.array(rows, pa.int64()))
        for column, listed in zip(("protocol", "item_id", "rotation", "option_order"), values, strict=True):
            table = table.append_column(column, pa.array(listed, pa.int32() if column == "rotation" else pa.string()))
        return table

    def _protocols_of(self, found: Found, named: str | None) -> list[str]:
        if not found.order:
            return [OPEN_PROTOCOL]
        if named:
            return [named] if named in self._protocols else []
        return self._unrotated

    def _rotated(self, found: Found, turn: int | None) -> tuple[int, str]:
        orders = rotations(self._options[self.rows[found.item_id]].as_py())
        return (turn, orders[turn]) if turn is not None and turn < len(orders) else (-1, "")

    def _report(self, name: str, line: int, kind: str, reason: str) -> None:
        self.problems.append(Problem(self._model, name, line, kind, reason))
