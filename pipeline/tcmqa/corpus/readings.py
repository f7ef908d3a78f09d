"""What has been read at each place of each file, kept for good in pins/, so that an item outlives a better reading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa

from tcmqa.core.storage.files import replacing
from tcmqa.core.storage.last_release import rows_of_last_release
from tcmqa.core.storage.parquet import read_parquet, write_parquet
from tcmqa.core.text.letters import LETTERS
from tcmqa.corpus.identity import identify_choice, identify_open
from tcmqa_schemas import corpus
from tcmqa_schemas.tables import TableRow, as_table, table

_PUBLISHED = """
    SELECT document_id, page, line, number, source_id, s.ocr, s.task, hints, item_id, merged, s.option_order, options,
        coalesce(printed_question, question) AS question, aliases
    FROM item_sources s JOIN items USING (item_id) JOIN (
        SELECT item_id, list({'id': alias_id, 'order': option_order} ORDER BY alias_id) AS aliases
        FROM aliases GROUP BY item_id
    ) USING (item_id)
    WHERE derived_from IS NULL ORDER BY item_id, merged NULLS FIRST, document_id, page, line
"""


@table("readings")
class Reading(TableRow):
    """A text that has stood at a place, as it was read or as it was corrected"""

    document_id: corpus.DocumentId
    page: corpus.Page
    line: corpus.LineNumber
    number: Annotated[int | None, "The number printed before it"]
    source_id: corpus.SourceId
    ocr: corpus.IsOcr
    task: corpus.TaskName
    hints: corpus.Hints
    copy_id: Annotated[str, "The id of this text"]
    question: corpus.Question
    options: Annotated[list[str], "In their printed order"]
    letters: Annotated[str, "Each printed option's letter under that id"]
    successor: Annotated[str | None, "The id of the reading that stands for it"] = None
    move: Annotated[str | None, "The successor's letter for each of its own"] = None
    lapse: Annotated[str | None, "Why it has no successor, although its file is no longer read so"] = None


def stored_readings(root: Path, path: Path) -> pa.Table:
    """A project from before this pin, or one that has lost it, has them in its last release."""
    if path.exists():
        return as_table(Reading, read_parquet(path))
    by_item: dict[str, list[dict[str, Any]]] = {}
    for row in rows_of_last_release(root, _PUBLISHED):
        by_item.setdefault(row["item_id"], []).append(row)
    return as_table(Reading, [reading for copies in by_item.values() for reading in _as_published(copies)])


def store_readings(readings: pa.Table, path: Path) -> None:
    with replacing(path) as temporary:
        write_parquet(readings, temporary)


def letters_between(before: str, after: str) -> str:
    """Given each printed option's letter under two ids: the second's letter for each of the first's."""
    return "".join(letter for _, letter in sorted(zip(before, after, strict=True)))


def _as_published(copies: list[dict[str, Any]]) -> Iterator[Reading]:
    """A release does not say which of an item's ids is whose. Each copy gets that of its text, and the ids that are
    left, which corrections have made or retired, follow the copy that the item is worded by."""
    orders = {alias["id"]: alias["order"] for alias in copies[0]["aliases"]}
    readings = [_reading(copy, _own_id(copy, orders), orders) for copy in copies]
    yield from readings
    for alias_id in sorted(set(orders) - {reading.copy_id for reading in readings}):
        other = _reading(copies[0], alias_id, orders)
        other.successor, other.move = readings[0].copy_id, letters_between(other.letters, readings[0].letters)
        yield other


def _printed_options(copy: dict[str, Any]) -> list[str]:
    return [copy["options"][LETTERS.index(letter)] for letter in copy["option_order"]]


def _own_id(copy: dict[str, Any], ids: dict[str, str]) -> str:
    if len(ids) == 1:
        return str(copy["item_id"])
    if copy["options"]:
        printed = identify_choice(copy["question"], _printed_options(copy)).item_id
    else:
        printed = identify_open(copy["question"], copy["task"], copy["hints"]).item_id
    return printed if printed in ids else copy["item_id"]


def _reading(copy: dict[str, Any], copy_id: str, orders: dict[str, str]) -> Reading:
    place = {
        name: copy[name] for name in ("document_id", "page", "line", "number", "source_id", "ocr", "task", "hints")
    }
    letters = "".join(LETTERS[orders[copy_id].index(letter)] for letter in copy["option_order"])
    return Reading(**place, copy_id=copy_id, question=copy["question"], options=_printed_options(copy), letters=letters)
