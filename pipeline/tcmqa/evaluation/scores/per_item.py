"""Score predictions against items. A pure function, so that `verify` can run it on a release."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.code_version import code_hash, plug_ins_hash
from tcmqa.core.config.protocols import ROTATION, Protocols
from tcmqa.core.storage.files import digest
from tcmqa.core.storage.parquet import with_column
from tcmqa.errors import TcmqaError
from tcmqa.evaluation.predictions.thought_columns import answer_texts
from tcmqa.evaluation.scores.choice_scores import score_choices
from tcmqa.evaluation.scores.rotation import score_rotations
from tcmqa.evaluation.scores.samples import score_samples
from tcmqa.formats import Rules, Score
from tcmqa.formats.registry import decode_answer, open_formats, question_of
from tcmqa_schemas.results import ItemScore
from tcmqa_schemas.tables import schema_of

ITEM_COLUMNS = ["item_id", "format", "question", "options", "answer", "also_right", "hints"]
# Every other column of scores is a measure: a number per item, or NULL where it does not apply.
LABELS = schema_of(ItemScore)
_READING_CODE = ("formats", "evaluation/predictions", "evaluation/scores", "core/text")
_MEASURE_NAME = re.compile(r"[a-z][a-z0-9_]*")


def reading_rules() -> str:
    """Changes with the code that reads and scores a reply."""
    return digest(code_hash(*_READING_CODE), plug_ins_hash())


class ScoredReplies(NamedTuple):
    """Of one protocol, and all to choice items or none."""

    protocol: str
    replies: pa.Table
    each: pa.Table  # a row for each of them


def score_predictions(predictions: pa.Table, items: pa.Table, rules: Rules, protocols: Protocols) -> pa.Table:
    """For one model's predictions: a row per protocol and item."""
    tables = [LABELS.empty_table()]
    for scored in score_each_reply(predictions, items, rules, protocols):
        table = _per_item(scored)
        table = table.append_column("model", pa.repeat(predictions["model"][0], len(table)))
        tables.append(table.append_column("protocol", pa.repeat(scored.protocol, len(table))))
    return pa.concat_tables(tables, promote_options="default").sort_by(
        [("protocol", "ascending"), ("item_id", "ascending")]
    )


def score_each_reply(
    predictions: pa.Table, items: pa.Table, rules: Rules, protocols: Protocols
) -> Iterator[ScoredReplies]:
    matched = items.take(pc.index_in(predictions["item_id"], items["item_id"].combine_chunks()))
    for name in ITEM_COLUMNS[1:]:
        predictions = predictions.append_column(name, matched[name])
    predictions = with_column(predictions, "output", answer_texts(predictions))
    for protocol in predictions["protocol"].unique().to_pylist():
        replies = _until_stop(predictions.filter(pc.field("protocol") == protocol), protocols.named(protocol).stop)
        if len(others := replies.filter(pc.field("option_order") == "")):
            yield ScoredReplies(protocol, others, _score_open(others, rules))
        if len(choices := replies.filter(pc.field("option_order") != "")):
            each = score_choices(choices, protocols.named(protocol).reading, protocols.reading_of_text(protocol))
            is_read = each["accuracy"].is_valid()
            if pc.any(is_read).as_py():
                yield ScoredReplies(protocol, choices.filter(is_read), each.filter(is_read))


def _until_stop(replies: pa.Table, stop: list[str]) -> pa.Table:
    """As if the engine had ended there, which a server or a plug-in may not have."""
    if not stop:
        return replies
    any_stop = re.compile("|".join(map(re.escape, stop)))
    parted = [any_stop.split(text, maxsplit=1) for text in replies["output"].to_pylist()]
    is_stopped = pa.array([len(parts) > 1 for parts in parted])
    replies = with_column(replies, "finish", pc.if_else(is_stopped, "stop", replies["finish"]))
    return with_column(replies, "output", pa.array([parts[0] for parts in parted], pa.string()))


def _per_item(scored: ScoredReplies) -> pa.Table:
    protocol, replies, each = scored
    if protocol == ROTATION and "chosen" in each.column_names:
        return score_rotations(replies, each)
    if pc.max(replies["samples"]).as_py() > 1:
        return score_samples(replies, each)
    return each.select([name for name in each.column_names if name != "chosen"])


def _score_open(replies: pa.Table, rules: Rules) -> pa.Table:
    rows: list[dict[str, Any]] = []
    for reply in replies.select([*ITEM_COLUMNS, "output", "finish"]).to_pylist():
        question = question_of(reply["question"], reply["hints"])
        predicted = open_formats()[reply["format"]].read(reply["output"], question)
        score = score_reading(predicted, reply, rules)
        rows.append(
            {
                "item_id": reply["item_id"],
                "reading": None if predicted is None else json.dumps(predicted, ensure_ascii=False),
                "pairs": json.dumps(score.pairs, ensure_ascii=False) if score.pairs else None,
                "unreadable": float(predicted is None),
                "cut_off": float(reply["finish"] == "length"),
                "too_long": float(reply["finish"] == "too_long"),
                "refused": float(reply["finish"] == "refused"),
                **measures_of(score),
            }
        )
    return open_table(rows)


def score_reading(predicted: Any, item: dict[str, Any], rules: Rules) -> Score:
    """Of what an open format has read, from a model or a practitioner. `item` has the `ITEM_COLUMNS`."""
    format_ = open_formats()[item["format"]]
    scored = format_.scored_part(predicted, question_of(item["question"], item["hints"]), rules)
    score = format_.score(scored, decode_answer(format_.name, item["answer"]), rules)
    if score.measures.get(format_.primary) is None:
        raise TcmqaError(f'the format {format_.name} gave no "{format_.primary}" for item {item["item_id"]}')
    return score


def measures_of(score: Score) -> dict[str, float | None]:
    return {name: None if value is None else float(value) for name, value in score.measures.items()}


def open_table(rows: list[dict[str, Any]]) -> pa.Table:
    """Rows of `scores`, with whatever measures their formats have."""
    names = dict.fromkeys(name for row in rows for name in row)
    if odd := [name for name in names if not _MEASURE_NAME.fullmatch(name)]:
        raise TcmqaError(f'"{odd[0]}" cannot name a measure: use lower-case letters, digits and "_"')
    return pa.Table.from_pylist(
        rows, pa.schema([(name, pa.string() if name in LABELS.names else pa.float64()) for name in names])
    )
