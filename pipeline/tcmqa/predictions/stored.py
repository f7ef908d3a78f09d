"""A model's predictions, from stored replies alone. Nothing here asks a model."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.corpus import corpus, valid_items
from tcmqa.corpus.limiting import asked_items
from tcmqa.models.pinning import pinned_model
from tcmqa.models.replies import REPLY_FIELDS, located, reply_folder
from tcmqa.predictions.first_token import letter_columns
from tcmqa.predictions.prompts import OPEN_PROTOCOL, parts_of, prompts, rotations, thinking_protocols
from tcmqa.predictions.recorded import join_recorded
from tcmqa.predictions.recorded_files import recorded_shards
from tcmqa.predictions.thinking import UNFINISHED, with_thoughts
from tcmqa.project import Project
from tcmqa.responses.collecting import PROBLEMS
from tcmqa.storage.parquet import text_schema, with_column
from tcmqa.storage.shards import intact_shards
from tcmqa.storage.stages import Output, Stage

PREDICTIONS = text_schema(
    "model protocol item_id option_order output finish reasoning thought shard",
    shard_row=pa.int32(),
    rotation=pa.int32(),
    letter_logprobs=pa.list_(pa.float64()),
    first_is_letter=pa.bool_(),
    input_tokens=pa.int32(),
    output_tokens=pa.int32(),
)
# Why a request that is due has no answer.
MISSING, REFUSED, ONLY_A_THOUGHT = "missing", "refused", "only a thought"
_DUE = text_schema("protocol item_id", rotation=pa.int32())
_STORED = text_schema("key shard", shard_row=pa.int32(), **dict(REPLY_FIELDS))


def predictions(project: Project, key: str) -> Stage:
    """Its facts say how many replies are `missing`, and which `shards` and `setups` the others come from."""
    if project.config.models[key].named_engine == "recorded":
        return _recorded(project, key)
    model = pinned_model(project, key)
    shards = intact_shards(reply_folder(project, model)) if model else []
    parts = [prompts(project, part) for part in parts_of(project.config.models[key])]
    thinking = thinking_protocols(project.config.protocols.model_dump())

    def build() -> Output:
        asked = pa.concat_tables(part.table("prompts").drop_columns(["prompt"]) for part in parts)
        newest_first = [
            located(shard, ["key", *dict(REPLY_FIELDS)]).select(_STORED.names) for shard in reversed(shards)
        ]
        stored = pa.concat_tables([_STORED.empty_table(), *newest_first], promote_options="permissive")
        positions = pc.index_in(asked["key"], stored["key"].combine_chunks())
        replies = stored.take(positions.drop_null())
        for name in ("protocol", "item_id", "rotation", "option_order"):
            replies = replies.append_column(name, asked[name].filter(positions.is_valid()))
        return _output(key, replies, asked.select(_DUE.names), thinking, [])

    inputs = {"prompts": [part.fingerprint for part in parts], "shards": list(map(_name, shards)), "thinking": thinking}
    return project.limited_stage(f"predictions/{key}", inputs, build)


def _recorded(project: Project, key: str) -> Stage:
    # The corpus first: a stored file tells it that an earlier run has pinned the option orders.
    items = (corpus(project).fingerprint, valid_items(project).hashes["rejections"])
    shards = recorded_shards(project, key)
    protocols: list[str] = list(dict.fromkeys(project.config.models[key].protocols))
    thinking = thinking_protocols(project.config.protocols.model_dump())
    inputs = {
        "items": items,
        "shards": {name: _name(shard) for name, shard in shards.items()},
        "protocols": protocols,
        "thinking": thinking,
    }

    def build() -> Output:
        replies, problems = join_recorded(project, key, shards)
        return _output(key, replies, _due_of_recorded(project, protocols), thinking, problems)

    return project.limited_stage(f"predictions/{key}", inputs, build)


def _due_of_recorded(project: Project, protocols: list[str]) -> pa.Table:
    items = asked_items(project, ["item_id", "options"])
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


def _name(shard: Path) -> str:
    return f"{shard.parent.name}/{shard.name}"


def as_predictions(replies: pa.Table, thinking: Collection[str]) -> pa.Table:
    """One model's stored replies, with the columns that follow from them."""
    replies = with_thoughts(replies, thinking)
    for name, column in letter_columns(replies).items():
        replies = with_column(replies, name, column)
    return replies


def _output(key: str, replies: pa.Table, due: pa.Table, thinking: list[str], problems: list[dict]) -> Output:
    replies = as_predictions(replies, thinking).append_column("model", pa.repeat(key, len(replies)))
    order = [(name, "ascending") for name in _DUE.names]
    table = replies.select(PREDICTIONS.names).cast(PREDICTIONS).sort_by(order)
    due = _with_gaps(due, table, thinking).sort_by(order)
    facts = {
        "missing": len(due) - len(table),
        "has_gaps": bool(pc.any(pc.not_equal(due["gap"], "")).as_py()),
        "shards": sorted(table["shard"].unique().to_pylist()),
        "setups": _setups(replies),
    }
    return Output({"predictions": table, "due": due, "problems": pa.Table.from_pylist(problems, PROBLEMS)}, facts)


def _with_gaps(due: pa.Table, table: pa.Table, thinking: list[str]) -> pa.Table:
    told_not_to = pc.invert(pc.is_in(table["protocol"], pa.array(thinking, pa.string())))
    thought_instead = pc.and_(told_not_to, pc.equal(pc.fill_null(table["thought"], ""), UNFINISHED))
    gaps = pc.if_else(pc.equal(table["finish"], "refused"), REFUSED, pc.if_else(thought_instead, ONLY_A_THOUGHT, ""))
    answered = table.select(_DUE.names).append_column("gap", gaps)
    if len(answered) == len(due):
        return answered
    joined = due.join(answered, _DUE.names).select(answered.column_names)
    return with_column(joined, "gap", pc.fill_null(joined["gap"], MISSING))


def _setups(replies: pa.Table) -> dict[str, list[str | None]]:
    """By protocol. None stands for replies whose setup was not stored."""
    generated = replies.select(["protocol", "setup", "finish"]).filter(pc.field("finish").isin(["stop", "length"]))
    distinct = generated.group_by("protocol").aggregate([("setup", "distinct", pc.CountOptions("all"))])
    return {row["protocol"]: sorted(row["setup_distinct"], key=str) for row in distinct.to_pylist()}
