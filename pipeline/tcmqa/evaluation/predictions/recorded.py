"""Join recorded replies to items."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import ROTATION
from tcmqa.core.stage import Workbench
from tcmqa.core.storage.outputs import Built
from tcmqa.core.storage.parquet import text_schema
from tcmqa.core.text.letters import parse_letters, remap
from tcmqa.corpus.all_items import asked_items
from tcmqa.corpus.first_joins import MOVED
from tcmqa.corpus.lookup import Found, NotFound
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions import recorded_runs
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL, rotations
from tcmqa.evaluation.predictions.recorded_repeats import Repeats, repeats_of
from tcmqa.evaluation.predictions.recorded_rotations import with_rotated_orders
from tcmqa.evaluation.predictions.recorded_runs import RecordedFile
from tcmqa_schemas.corpus import Problem

_MOST_REPORTED = 10_000
_FEWEST_TO_TELL_THE_KEY = 5
_DUE = text_schema("protocol item_id", rotation=pa.int32(), sample=pa.int32())
_PLACED = _DUE.append(pa.field("option_order", pa.string()))
# Problems of a whole file, which leave its rows usable.
_UNCLEAR_COLUMN, _REMARK, _ANOTHER_RUN = "unclear column", "remark", "another run"
_STRUCTURED = "its output is structured data, not a reply's text"
_CANNOT_NAME_SEVERAL = "it is the likeliest single option, and its item has several correct ones"
_Place = tuple[str, str, int, int]  # protocol, item, rotation and sample


class Joined(NamedTuple):
    replies: pa.Table  # those that count
    due: pa.Table  # protocol, item_id, rotation and sample of each reply that the model should have
    problems: list[Problem]


def join_recorded(
    work: Workbench, corpus: Built, model: str, protocols: list[str], samples: dict[str, int], shards: dict[str, Path]
) -> Joined:
    """`samples` is how many replies per item each protocol asks for; a file's own repeats may be more.

    Of further replies, the first counts.
    """
    files = [recorded_runs.joined_file(work, corpus, name, shard) for name, shard in shards.items()]
    logs = recorded_runs.logs_among(files)
    repeats = repeats_of(files, logs)
    recorded_runs.check_one_model(logs)
    fewest = min((samples[protocol] for protocol in protocols), default=1)
    recorded_runs.check_asked_once(logs, {name: max(found.counts) for name, found in repeats.items()}, fewest)
    items = asked_items(corpus, work.limit, "item_id", "options", "format", "answer")
    join = _Join(items, model, protocols, samples)
    for file in recorded_runs.further_runs(logs):
        join.report(file.name, None, _ANOTHER_RUN, f"it is not of the same run as {logs[0][0].name}; both are used")
    generated_first = sorted(files, key=lambda file: file.names_one)
    replies = pa.concat_tables([join.add(file, repeats[file.name]) for file in generated_first])
    if not len(replies) and join.problems and join.rows:
        first = min(join.problems, key=lambda problem: problem.kind in (_UNCLEAR_COLUMN, _REMARK, _ANOTHER_RUN))
        raise ModelError(f"none of its replies fits an item. {first.origin}, line {first.line}: {first.reason}")
    replies = with_rotated_orders(replies, items).append_column("samples", join.samples_needed(replies))
    return Joined(replies, join.due(), join.problems[:_MOST_REPORTED])


class _Join:
    """Each place takes one reply."""

    def __init__(self, items: pa.Table, model: str, protocols: list[str], samples: dict[str, int]) -> None:
        self._items, self._model, self._protocols, self._samples = items, model, protocols, samples
        self._unrotated = [protocol for protocol in protocols if protocol != ROTATION]
        self.rows = {item_id: row for row, item_id in enumerate(items["item_id"].to_pylist())}
        self._taken: dict[_Place, str | None] = {}  # to the id that its row gave
        self._repeats: dict[str, dict[str, int]] = {protocol: {} for protocol in samples}  # where more than it asks for
        self._generated: set[str] = set()
        self.problems: list[Problem] = []

    def add(self, file: RecordedFile, repeats: Repeats) -> pa.Table:
        self._report_on(file)
        self._refuse_the_key_itself(file)
        columns = [file.items, self._faults(file), *map(file.column, ("id", "protocol", "rotation", "line")), *repeats]
        joined: list[tuple[int, str, str, int, int, str]] = []
        for row, (item, fault, given_id, named, rotation, line, number, count) in enumerate(zip(*columns, strict=True)):
            if isinstance(item, Found) and (count > 1 or number):
                self._expect(item, named, max(count, (number or 0) + 1))
            found = fault or item
            if isinstance(found, NotFound):
                if found.kind == "ambiguous":
                    raise ModelError(f"{file.name}, line {line}: {found.reason}")
                self.report(file.name, line, *found)
            elif found.item_id in self.rows:
                protocols = self._protocols_of(found, named)
                if not protocols:
                    self.report(file.name, line, "unknown", _why_no_protocol(named))
                for protocol in protocols:
                    turn = self._turn(found, rotation) if protocol == ROTATION else 0
                    place = (protocol, found.item_id, turn, 0 if protocol == ROTATION else number or 0)
                    if turn < 0:
                        self.report(file.name, line, "unknown", "it names no rotation that its item has")
                        continue
                    free = place if place not in self._taken else self._free(place, file, number, count)
                    if free:
                        self._taken[free] = given_id
                        joined.append((row, protocol, found.item_id, turn, free[3], found.order))
                    else:
                        self._report_surplus(file, line, place, given_id)
        if file.tool and not file.names_one:
            self._generated |= file.item_ids
        rows, *values = list(zip(*joined, strict=True)) or [()] * 6
        table = file.replies().take(pa.array(rows, pa.int64()))
        for column, listed in zip(_PLACED, values, strict=True):
            table = table.append_column(column, pa.array(listed, column.type))
        return table

    def samples_needed(self, places: pa.Table) -> pa.Array:
        """For each row's protocol and item."""
        needed = np.ones(len(places), np.int32)
        for protocol, more in self._repeats.items():
            if more or self._samples[protocol] > 1:
                rows = np.flatnonzero(pc.equal(places["protocol"], protocol).to_numpy())
                item_ids = places["item_id"].take(rows).to_pylist()
                needed[rows] = [more.get(item_id, self._samples[protocol]) for item_id in item_ids]
        return pa.array(needed)

    def due(self) -> pa.Table:
        self._expect_of_unanswered()
        once = pa.concat_tables(self._once_each())
        needed = self.samples_needed(once).to_numpy()
        rows = np.repeat(np.arange(len(once)), needed)
        samples = np.arange(len(rows)) - (np.cumsum(needed) - needed)[rows]
        return once.take(rows).append_column("sample", pa.array(samples, pa.int32()))

    def report(self, name: str, line: int | None, kind: str, reason: str) -> None:
        self.problems.append(Problem(self._model, name, line, kind, reason))

    def _once_each(self) -> Iterator[pa.Table]:
        schema, is_choice = _DUE.remove(3), pc.greater(pc.list_value_length(self._items["options"]), 0)
        choices, others = self._items.filter(is_choice), self._items.filter(pc.invert(is_choice))
        for protocol, items in [(OPEN_PROTOCOL, others), *((protocol, choices) for protocol in self._unrotated)]:
            yield pa.table([pa.repeat(protocol, len(items)), items["item_id"], pa.repeat(0, len(items))], schema=schema)
        if ROTATION in self._protocols:
            rows = [
                {"protocol": ROTATION, "item_id": item["item_id"], "rotation": turn}
                for item in choices.to_pylist()
                for turn in range(len(rotations(item["options"])))
            ]
            yield pa.Table.from_pylist(rows, schema)

    def _expect(self, item: Found, named: str | None, count: int) -> None:
        """Also for a row whose request failed."""
        for protocol in self._protocols_of(item, named):
            if protocol != ROTATION and count > self._repeats[protocol].get(item.item_id, self._samples[protocol]):
                self._repeats[protocol][item.item_id] = count

    def _expect_of_unanswered(self) -> None:
        """An item without any row lacks as many replies as the others have."""
        for protocol, more in self._repeats.items():
            if more:
                answered = {item_id for under, item_id, _, _ in self._taken if under == protocol}
                fewest = min((more.get(item_id, self._samples[protocol]) for item_id in answered), default=1)
                more |= dict.fromkeys(self.rows.keys() - answered - more.keys(), max(fewest, self._samples[protocol]))

    def _free(self, place: _Place, file: RecordedFile, number: int | None, count: int) -> _Place | None:
        """Another for a row whose place is taken. A second log's repeats come after the first's."""
        protocol = place[0]
        if protocol == ROTATION or (number is not None and not file.tool):
            return None
        if file.names_one and place[1] in self._generated:
            return None
        samples = range(0 if number is None else count, max(count, self._samples[protocol]))
        return next((other for sample in samples if (other := (*place[:3], sample)) not in self._taken), None)

    def _faults(self, file: RecordedFile) -> list[NotFound | None]:
        """For each row, why it is no reply to its item."""
        faults = [NotFound("unreadable", problem) if problem else None for problem in file.column("problem")]
        if file.first("is_structured"):
            rows = [row for row, item in enumerate(file.items) if isinstance(item, Found) and item.order]
            is_structured = file.column("is_structured")
            structured = [row for row in rows if is_structured[row]]
            if 2 * len(structured) > len(rows):
                line = file.stored["line"][structured[0]]
                advice = 'Map the field that holds it, as in columns = { output = "reply.text" }'
                raise ModelError(f"{file.name}, line {line}: {_STRUCTURED}. {advice}")
            for row in structured:
                faults[row] = NotFound("unreadable", _STRUCTURED)
        if file.names_one:
            several = set(self._items.filter(pc.field("format") == "multi_choice")["item_id"].to_pylist())
            for row, item in enumerate(file.items):
                if isinstance(item, Found) and item.item_id in several:
                    faults[row] = faults[row] or NotFound("unreadable", _CANNOT_NAME_SEVERAL)
        return faults

    def _protocols_of(self, found: Found, named: str | None) -> list[str]:
        if not found.order:
            return [OPEN_PROTOCOL]
        if named:
            return [named] if named in self._protocols else []
        return self._unrotated

    def _turn(self, found: Found, turn: int | None) -> int:
        orders = rotations(self._items["options"][self.rows[found.item_id]].as_py())
        return turn if turn is not None and turn < len(orders) else -1

    def _report_on(self, file: RecordedFile) -> None:
        for row in sorted(file.moved):
            self.report(file.name, file.stored["line"][row].as_py(), "moved", MOVED)
        if remark := file.stored.select(["line", "remark"]).drop_null()[:1].to_pylist():
            self.report(file.name, remark[0]["line"], _REMARK if file.tool else _UNCLEAR_COLUMN, remark[0]["remark"])

    def _refuse_the_key_itself(self, file: RecordedFile) -> None:
        """Where the column is in doubt, replies that are all the bare key settle it."""
        if file.tool or not (doubt := file.first("remark")):
            return
        keys = self._items["answer"].to_pylist()
        are_keys = [
            remap(parse_letters(output or "") or "", item.order) == keys[self.rows[item.item_id]]
            for item, output in zip(file.items, file.column("output"), strict=True)
            if isinstance(item, Found) and item.order and item.item_id in self.rows
        ]
        if len(are_keys) >= _FEWEST_TO_TELL_THE_KEY and all(are_keys):
            raise ModelError(f"{file.name}: every reply is exactly its item's key. The {doubt}")

    def _report_surplus(self, file: RecordedFile, line: int, place: _Place, given_id: str | None) -> None:
        item_id = place[1]
        if file.names_one and item_id in self._generated:
            self.report(file.name, line, "repeated", f"item {item_id} also has a generated reply, which counts")
            return
        kind = "repeated" if given_id and self._taken[place] == given_id else "copy"
        self.report(file.name, line, kind, f"item {item_id} already has a reply; the first counts")


def _why_no_protocol(named: str | None) -> str:
    if named:
        return f"its protocol {named} is not among this model's"
    return 'it names no protocol; a rotated reply needs `protocol` = "rotation"'
