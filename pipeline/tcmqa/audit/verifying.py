"""Recompute a release from its stored replies, and check the files that it was made from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.audit.tracing import resampling_of
from tcmqa.config.settings import PRACTITIONERS
from tcmqa.formats import Rules
from tcmqa.metrics.computing import compute_numbers
from tcmqa.predictions.first_token import letter_columns
from tcmqa.progress import track
from tcmqa.release.results import Results
from tcmqa.release.writing import table_digests
from tcmqa.responses.scored_set import derive_slices
from tcmqa.scoring.per_item import ITEM_COLUMNS, score_predictions
from tcmqa.storage.files import file_hash, visible_files
from tcmqa.storage.parquet import read_parquet, with_column

_TOLERANCE = 1e-9
_MOST_NAMED = 5


@dataclass(frozen=True)
class Verification:
    numbers: int
    files: int
    differences: list[str]

    @property
    def ok(self) -> bool:
        return not self.differences


def verify(results: Results) -> Verification:
    files = list(_files(results))
    differences = [
        f"{name} {'has changed' if path.is_file() else 'is missing'}"
        for name, path, sha256 in files
        if not _has_hash(path, sha256)
    ]
    differences += _changed_responses(results)
    with results.cursor() as db:
        stored = json.loads(results.info["digests"])
        differences += [
            f"the table {name} was altered after the release"
            for name, found in table_digests(db).items()
            if found != stored[name]
        ]
    differences += _rescore(results)
    with results.cursor() as db:
        numbers = compute_numbers(db, resampling_of(results))["numbers"]
    differences += _compare_numbers(results, numbers)
    return Verification(len(numbers), len(files), differences)


def _has_hash(path: Path, sha256: str) -> bool:
    return path.is_file() and file_hash(path) == sha256


def _files(results: Results) -> Iterator[tuple[str, Path, str]]:
    for document in results.rows("FROM documents WHERE status NOT IN ('skipped', 'failed') ORDER BY path"):
        yield f"the source {document['path']}", results.source_file(document), document["sha256"]
    # A named release keeps the replies; it does not depend on the project's other files any more.
    for row in results.rows("FROM inputs WHERE kind = 'replies' OR (kind != 'response' AND NOT ?)", results.is_named):
        yield row["path"], results.home / row["path"], row["sha256"]


def _changed_responses(results: Results) -> list[str]:
    if results.is_named:
        return []
    present = {file_hash(path) for path in visible_files(results.root / "responses") if path.is_file()}
    files = results.rows("FROM inputs WHERE kind = 'response'")
    return [
        f"{row['path']} under responses/ has changed or is missing" for row in files if row["sha256"] not in present
    ]


def _rescore(results: Results) -> list[str]:
    items = results.arrow(f"SELECT {', '.join(ITEM_COLUMNS)} FROM items")
    scored = results.arrow("SELECT item_id FROM items WHERE scored")["item_id"].combine_chunks()
    models = [
        row["model"]
        for row in results.rows("SELECT model FROM predictions UNION SELECT model FROM scores ORDER BY model")
    ]
    differences = []
    with track("Rescoring", len(models)) as advance:
        for model in models:
            published = results.arrow("FROM scores WHERE model = ? ORDER BY protocol, item_id", model)
            if model == PRACTITIONERS:
                again = _majority(results)
            else:
                listed = results.arrow("FROM predictions WHERE model = ? ORDER BY shard, shard_row", model)
                replies = _as_stored(results, listed)
                differences += _compare(
                    f"{model}: the stored reply", listed, replies, ["output", "finish", "letter_logprobs"]
                )
                again = score_predictions(replies, items, Rules(**results.settings["rules"]))
                again = again.filter(pc.is_in(again["item_id"], scored))
            differences += _compare(
                f"{model}: the score", published, again, [n for n in again.column_names if n in published.column_names]
            )
            advance(1)
    return differences


def _majority(results: Results) -> pa.Table:
    tables = (
        "SELECT * EXCLUDE (chance) FROM items",
        "FROM item_sources",
        "FROM documents",
        "SELECT * EXCLUDE (correct) FROM responses",
    )
    items, sources, documents, given = map(results.arrow, tables)
    return derive_slices(items, sources, documents, given, results.settings["study"]["raters"])["majority"]


def _as_stored(results: Results, listed: pa.Table) -> pa.Table:
    """The predictions with what their shards hold. Those of a changed shard, named already, stay as listed."""
    hashes = {row["path"]: row["sha256"] for row in results.rows("FROM inputs WHERE kind = 'replies'")}
    parts = [listed.slice(0, 0)]
    for shard in listed["shard"].unique().to_pylist():
        rows = listed.filter(pc.field("shard") == shard)
        if _has_hash(path := results.home / "replies" / shard, hashes.get(f"replies/{shard}", "")):
            stored = read_parquet(path, ["output", "finish", "tokens", "logprobs"]).take(rows["shard_row"])
            read = letter_columns(stored.append_column("option_order", rows["option_order"]))
            for name, column in (read | {"output": stored["output"], "finish": stored["finish"]}).items():
                rows = with_column(rows, name, column.cast(rows.schema.field(name).type))
        parts.append(rows)
    return pa.concat_tables(parts)


def _compare(what: str, published: pa.Table, again: pa.Table, columns: list[str]) -> list[str]:
    if len(published) != len(again):
        return [f"{what}s number {len(again)}, but the release has {len(published)}"]
    differing: dict[int, str] = {}
    for name in columns:
        for row in np.flatnonzero(~_same(published[name].combine_chunks(), again[name].combine_chunks())).tolist():
            differing.setdefault(row, name)
    named = [
        f"{what} for item {published['item_id'][row]} differs in {name}"
        for row, name in list(differing.items())[:_MOST_NAMED]
    ]
    return named + [f"{what} differs for {len(differing) - _MOST_NAMED} more items"] * (len(differing) > _MOST_NAMED)


def _same(ours: pa.Array, theirs: pa.Array) -> np.ndarray:
    if pa.types.is_list(ours.type):
        same = _same(pc.list_value_length(ours), pc.list_value_length(theirs))
        if same.all():
            same[pc.list_parent_indices(ours).to_numpy()[~_same(ours.flatten(), theirs.flatten())]] = False
        return same
    if pa.types.is_floating(ours.type):
        first, second = (side.to_numpy(zero_copy_only=False) for side in (ours, theirs))
        return np.isclose(first, second, rtol=_TOLERANCE, atol=_TOLERANCE, equal_nan=True)
    equal = pc.coalesce(pc.equal(ours, theirs), pc.and_(ours.is_null(), theirs.is_null()))
    return equal.to_numpy(zero_copy_only=False).copy()


def _compare_numbers(results: Results, numbers: pa.Table) -> list[str]:
    published = {row["metric_id"]: row for row in results.rows("FROM published")}
    differences = []
    for again in numbers.to_pylist():
        shown = published.pop(again["metric_id"], None)
        if not shown:
            differences.append(f"{number_name(again)} is missing from the release")
            continue
        for name in ("value", "ci_low", "ci_high", "n", "model", "metric", "slice", "task", "protocol"):
            ours, theirs = shown[name], again[name]
            is_close = (
                isinstance(ours, float)
                and isinstance(theirs, float)
                and abs(ours - theirs) <= _TOLERANCE * max(1, abs(ours))
            )
            if ours != theirs and not is_close:
                differences.append(f"{number_name(shown)}: {name} is published as {ours}, but is {theirs}")
                break
    return differences + [f"{number_name(row)} is published, but follows from nothing" for row in published.values()]


def number_name(row: dict) -> str:
    parts = (row["model"], row["protocol"], row["task"], row["metric"], row["slice"])
    return f"{row['metric_id']} ({' · '.join(filter(None, parts))})"
