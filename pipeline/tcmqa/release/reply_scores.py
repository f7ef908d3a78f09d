"""The answer that was scored, reply by reply."""

from collections import defaultdict
from collections.abc import Iterator
from math import isclose
from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import ROTATION, Protocols
from tcmqa.core.storage.last_release import ITEMS
from tcmqa.evaluation.scores.per_item import ITEM_COLUMNS, score_each_reply
from tcmqa.formats import Rules
from tcmqa.formats.registry import format_names
from tcmqa.release.results import ResultRow, Results

ReplyKey = tuple[str, str, str, int, int]
_REPLY_KEY = ("model", "protocol", "item_id", "rotation", "sample")


def key_of(reply: ResultRow) -> ReplyKey:
    return reply["model"], reply["protocol"], reply["item_id"], reply["rotation"], reply["sample"]


def is_one_of_several(reply: ResultRow) -> bool:
    return bool(reply["protocol"] == ROTATION or reply["samples"] > 1)


class ScoredLetters:
    """Which column of `scores` holds the letters that `accuracy` went by."""

    def __init__(self, protocols: Protocols) -> None:
        self._protocols = protocols
        self._columns: dict[tuple[str, bool], str] = {}

    def column(self, protocol: str, format_name: str) -> str:
        asked = protocol, format_name == "multi_choice"
        if asked not in self._columns:
            reading = self._protocols.reading_of_text(protocol) if asked[1] else self._protocols.named(protocol).reading
            self._columns[asked] = "reading" if reading == "careful" else reading
        return self._columns[asked]


def readings_of(results: Results, replies: pa.Table) -> Iterator[ResultRow]:
    """Each reply as the present rules read and score it, unless the plug-in of its format is not installed."""
    query = f"SELECT {', '.join(ITEM_COLUMNS)} FROM {ITEMS} WHERE item_id IN (SELECT unnest(?::TEXT[]))"
    items = results.arrow(query, replies["item_id"].unique().to_pylist())
    items = items.filter(pc.field("format").isin(format_names()))
    replies = replies.filter(pc.is_in(replies["item_id"], items["item_id"].combine_chunks()))
    for scored in (
        score_each_reply(replies, items, Rules(**results.settings["rules"]), results.protocols) if len(replies) else ()
    ):
        for reply, row in zip(scored.replies.select(_REPLY_KEY).to_pylist(), scored.each.to_pylist(), strict=True):
            yield reply | row


def scores_of_repeats(results: Results, replies: pa.Table) -> dict[ReplyKey, ResultRow]:
    """A release stores one score for all of an item's rotations or samples, so each of them is read again here.

    Those are left out that no longer add up to the stored score, as when a later version reads them otherwise.
    """
    replies = replies.filter((pc.field("protocol") == ROTATION) | (pc.field("samples") > 1))
    if not len(replies):
        return {}
    by_item: dict[tuple[str, str, str], list[ResultRow]] = defaultdict(list)
    for row in readings_of(results, replies):
        by_item[key_of(row)[:3]].append(row)
    stored, measures = _stored_means(results, replies), results.measures()
    agreeing = [rows for key, rows in by_item.items() if _adds_up(rows, stored.get(key), measures)]
    return {key_of(row): row for rows in agreeing for row in rows}


def _stored_means(results: Results, replies: pa.Table) -> dict[tuple[str, str, str], ResultRow]:
    among = " AND ".join(f"{name} IN (SELECT unnest(?::TEXT[]))" for name in _REPLY_KEY[:3])
    rows = results.rows(f"FROM scores WHERE {among}", *(replies[name].unique().to_pylist() for name in _REPLY_KEY[:3]))
    return {(row["model"], row["protocol"], row["item_id"]): row for row in rows}


def _adds_up(rows: list[ResultRow], stored: ResultRow | None, measures: list[str]) -> bool:
    if stored is None:
        return False
    if stored["protocol"] == ROTATION:
        stored = {"accuracy": stored["accuracy_rotation_mean"]}
    return all(
        isclose(fmean(row.get(measure) or 0 for row in rows), stored[measure], abs_tol=1e-9)
        for measure in measures
        if stored.get(measure) is not None
    )
