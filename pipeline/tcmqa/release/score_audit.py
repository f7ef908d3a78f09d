"""Score a release's stored replies again.

Where it was made under earlier rules for reading, its readings stand: its scores must follow from them, and the
replies that the present rules would read otherwise are counted.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.progress import track
from tcmqa.core.storage.files import has_hash
from tcmqa.core.storage.last_release import ITEMS
from tcmqa.core.storage.parquet import with_column
from tcmqa.evaluation.predictions.stored_replies import as_predictions
from tcmqa.evaluation.scored_set import Majority, derive_slices
from tcmqa.evaluation.scores.per_item import ITEM_COLUMNS, reading_rules, score_predictions
from tcmqa.evaluation.scores.rater_scores import score_text_answers
from tcmqa.formats import Rules
from tcmqa.inference.reply_store import read_shard
from tcmqa.release.results import PREDICTIONS, Results
from tcmqa_schemas.corpus import SliceMember
from tcmqa_schemas.results import ResponseScore
from tcmqa_schemas.tables import as_table

TOLERANCE = 1e-9
_MOST_NAMED = 5
_COUNTS = ("input_tokens", "output_tokens")
_READINGS = ("scan", "reading", "first_token")
_NOT_FROM_ITS_READING = f"""
    SELECT item_id, [answer] || [also_right[n] FOR n IN generate_series(1, len(also_right))] AS keys
    FROM scores JOIN {ITEMS} USING (item_id)
    WHERE model = $1 AND scan IS NOT NULL AND (
        accuracy_read != list_contains(keys, reading)::INTEGER
        OR accuracy != list_contains(keys, CASE
            WHEN list_contains($2::TEXT[], protocol) AND format = 'single_choice' THEN coalesce(first_token, '')
            WHEN list_contains($3::TEXT[], protocol) THEN reading
            ELSE scan
        END)::INTEGER
    ) ORDER BY item_id
"""


@dataclass
class Rescored:
    differences: list[str] = field(default_factory=list)
    read_otherwise: int = 0


def rescore(results: Results) -> Rescored:
    query = "SELECT model FROM predictions UNION SELECT model FROM scores UNION SELECT ? FROM responses ORDER BY 1"
    models = [row["model"] for row in results.rows(query, PRACTITIONERS)]
    items = results.arrow(f"SELECT {', '.join(ITEM_COLUMNS)}, scored FROM {ITEMS}")
    found = Rescored()
    with track("Rescoring", len(models)) as advance:
        for model in models:
            published = results.arrow("FROM scores WHERE model = ? ORDER BY protocol, item_id", model)
            if model == PRACTITIONERS:
                _rescore_practitioners(results, published, items, found)
            else:
                _rescore_model(results, model, published, items, found)
            advance(1)
    return found


def _rescore_model(results: Results, model: str, published: pa.Table, items: pa.Table, found: Rescored) -> None:
    has_our_rules = results.settings.get("reading_rules") == reading_rules()
    listed = results.arrow(f"FROM {PREDICTIONS} WHERE model = ? ORDER BY shard, shard_row", model)
    replies = _as_stored(results, listed)
    checked = ["output", "finish", *(["reasoning", "thought", "letter_logprobs"] if has_our_rules else [])]
    if results.settings.get("number_plan", 1) >= 2:
        checked += _COUNTS
    found.differences += _compare(f"{model}: the stored reply", listed, replies.select(checked))
    again = score_predictions(replies, items, Rules(**results.settings["rules"]), results.protocols)
    again = again.filter(pc.is_in(again["item_id"], items["item_id"].filter(items["scored"]).combine_chunks()))
    if not has_our_rules and len(again) == len(published):
        again = again.drop_columns(["rule"])
        stands = _read_otherwise(published, again)
        found.read_otherwise += int(stands.sum())
        if published["scan"].null_count < len(published):
            wrong = _not_from_their_readings(results, model)[:_MOST_NAMED]
            found.differences += [f"{model}: the score for item {item} is not its reading's" for item in wrong]
        published, again = published.filter(~stands), again.filter(~stands)
    found.differences += _compare(f"{model}: the score", published, again)


def _not_from_their_readings(results: Results, model: str) -> list[str]:
    protocols = results.protocols
    by_first_token = [name for name in protocols.names if protocols.named(name).reading == "first_token"]
    read_carefully = [name for name in protocols.names if protocols.reading_of_text(name) == "careful"]
    return [row["item_id"] for row in results.rows(_NOT_FROM_ITS_READING, model, by_first_token, read_carefully)]


def _read_otherwise(published: pa.Table, again: pa.Table) -> np.ndarray:
    """A choice has its readings stored. For rotations and other formats, any change in a score may be the rules'."""
    differing = _differing(published, again)
    has_readings = published["scan"].is_valid().to_numpy()
    in_readings = np.logical_or.reduce([differing[name] for name in _READINGS])
    in_anything = np.logical_or.reduce(list(differing.values()))
    return np.asarray(in_readings | (in_anything & ~has_readings))


def _rescore_practitioners(results: Results, published: pa.Table, items: pa.Table, found: Rescored) -> None:
    tables = [results.arrow(f"FROM {name}") for name in (ITEMS, "item_sources", "documents", "responses")]
    whole_items, sources, documents, given = tables
    derived = derive_slices(whole_items, sources, documents, given, results.settings["study"]["raters"])
    is_majority = pc.field("raters").is_valid()
    what = f"{PRACTITIONERS}: the score"
    found.differences += _compare(what, published.filter(is_majority), derived[Majority])
    if not results.has_table(ResponseScore.table_name):
        return
    subset = set(derived[SliceMember].filter(pc.field("slice") == "subset")["item_id"].to_pylist())
    again = score_text_answers(given, items, subset, Rules(**results.settings["rules"]))
    each, each_again = results.arrow("FROM response_scores ORDER BY ALL"), as_table(ResponseScore, again.each)
    means, means_again = published.filter(~is_majority), again.per_item
    if results.settings["reading_rules"] != reading_rules() and len(each) == len(each_again):
        stands = np.logical_or.reduce(list(_differing(each, each_again).values()))
        found.read_otherwise += int(stands.sum())
        is_read_alike = ~pc.field("item_id").isin(each["item_id"].filter(stands).combine_chunks())
        means, means_again = means.filter(is_read_alike), means_again.filter(is_read_alike)
    else:
        found.differences += _compare(f"{PRACTITIONERS}: a text answer's score", each, each_again)
    found.differences += _compare(what, means, means_again)


def _as_stored(results: Results, listed: pa.Table) -> pa.Table:
    """The predictions with what their shards hold. With a changed shard, named already, they stay as listed."""
    hashes = {row["path"]: row["sha256"] for row in results.rows("FROM inputs WHERE kind = 'replies'")}
    parts = []
    for shard in listed["shard"].unique().to_pylist():
        if not has_hash(path := results.home / "replies" / shard, hashes.get(f"replies/{shard}", "")):
            return listed
        rows = listed.filter(pc.field("shard") == shard)
        stored = read_shard(path, ["output", "finish", "reasoning", "tokens", "logprobs", *_COUNTS]).take(
            rows["shard_row"]
        )
        for name in stored.column_names:
            rows = with_column(rows, name, stored[name])
        parts.append(rows)
    if not parts:
        return listed
    return as_predictions(pa.concat_tables(parts), results.protocols.thinking)


def _differing(published: pa.Table, again: pa.Table) -> dict[str, np.ndarray]:
    """For each column that both have, which rows differ."""
    names = [name for name in again.column_names if name in published.column_names]
    return {name: ~_same(published[name].combine_chunks(), again[name].combine_chunks()) for name in names}


def _compare(what: str, published: pa.Table, again: pa.Table) -> list[str]:
    if len(published) != len(again):
        return [f"{what}s number {len(again)}, but the release has {len(published)}"]
    differing: dict[int, str] = {}
    for name, rows in _differing(published, again).items():
        for row in np.flatnonzero(rows).tolist():
            differing.setdefault(row, name)
    first = list(differing.items())[:_MOST_NAMED]
    named = [f"{what} for item {published['item_id'][row]} differs in {name}" for row, name in first]
    if len(differing) > _MOST_NAMED:
        named.append(f"{what} differs for {len(differing) - _MOST_NAMED} more items")
    return named


def _same(ours: pa.Array, theirs: pa.Array) -> np.ndarray:
    if pa.types.is_list(ours.type):
        same = _same(pc.list_value_length(ours), pc.list_value_length(theirs))
        if same.all():
            same[pc.list_parent_indices(ours).to_numpy()[~_same(ours.flatten(), theirs.flatten())]] = False
        return same
    if pa.types.is_floating(ours.type):
        first, second = (side.to_numpy(zero_copy_only=False) for side in (ours, theirs))
        return np.asarray(np.isclose(first, second, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True))
    equal = pc.coalesce(pc.equal(ours, theirs), pc.and_(ours.is_null(), theirs.is_null()))
    return np.asarray(equal.to_numpy(zero_copy_only=False).copy())
