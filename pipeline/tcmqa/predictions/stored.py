"""A model's predictions, from stored replies alone. Nothing here asks a model."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.corpus import corpus, valid_items
from tcmqa.corpus.limiting import asked_items
from tcmqa.models.pinning import pinned_model
from tcmqa.models.replies import REPLY_FIELDS, located, reply_folder
from tcmqa.predictions.first_token import letter_columns
from tcmqa.predictions.prompts import parts_of, prompts, rotations
from tcmqa.predictions.recorded import join_recorded
from tcmqa.predictions.recorded_files import recorded_shards
from tcmqa.project import Project
from tcmqa.responses.collecting import PROBLEMS
from tcmqa.storage.parquet import text_schema
from tcmqa.storage.shards import intact_shards
from tcmqa.storage.stages import Output, Stage

PREDICTIONS = text_schema(
    "model protocol item_id option_order output finish shard",
    shard_row=pa.int32(),
    rotation=pa.int32(),
    letter_logprobs=pa.list_(pa.float64()),
    first_is_letter=pa.bool_(),
)
_STORED = text_schema("key shard", shard_row=pa.int32(), **dict(REPLY_FIELDS))


def predictions(project: Project, key: str) -> Stage:
    """Its facts say how many replies are `missing`, and which `shards` it draws on."""
    if project.config.models[key].named_engine == "recorded":
        return _recorded(project, key)
    model = pinned_model(project, key)
    shards = intact_shards(reply_folder(project, model)) if model else []
    parts = [prompts(project, part) for part in parts_of(project.config.models[key])]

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
        return _output(key, replies, len(asked), [])

    inputs = {"prompts": [part.fingerprint for part in parts], "shards": list(map(_name, shards))}
    return project.limited_stage(f"predictions/{key}", inputs, build)


def _recorded(project: Project, key: str) -> Stage:
    shards = recorded_shards(project, key)
    protocols = list(dict.fromkeys(project.config.models[key].protocols))
    inputs = {
        "items": (corpus(project).fingerprint, valid_items(project).hashes["rejections"]),
        "shards": {name: _name(shard) for name, shard in shards.items()},
        "protocols": protocols,
    }

    def build() -> Output:
        options = asked_items(project, ["options"])["options"]
        choices = int(np.count_nonzero(pc.list_value_length(options).to_numpy()))
        due = len(options) - choices + choices * sum(protocol != "rotation" for protocol in protocols)
        if "rotation" in protocols:
            due += sum(len(rotations(listed)) for listed in options.to_pylist() if listed)
        replies, problems = join_recorded(project, key, shards)
        return _output(key, replies, due, problems)

    return project.limited_stage(f"predictions/{key}", inputs, build)


def _name(shard: Path) -> str:
    return f"{shard.parent.name}/{shard.name}"


def _output(key: str, replies: pa.Table, due: int, problems: list[dict]) -> Output:
    for name, column in (letter_columns(replies) | {"model": pa.repeat(key, len(replies))}).items():
        replies = replies.append_column(name, column)
    order = [(name, "ascending") for name in ("protocol", "item_id", "rotation")]
    table = replies.select(PREDICTIONS.names).cast(PREDICTIONS).sort_by(order)
    facts = {"missing": due - len(table), "shards": sorted(table["shard"].unique().to_pylist())}
    return Output({"predictions": table, "problems": pa.Table.from_pylist(problems, PROBLEMS)}, facts)
