"""A model's predictions, from stored replies alone. Nothing here asks a model."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.model_spec import ModelSpec
from tcmqa.core.config.protocols import Protocols
from tcmqa.core.config.settings import Prompting
from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, Workbench, stage
from tcmqa.core.storage.files import file_hash
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import text_schema, with_column
from tcmqa.core.storage.shards import intact_shards
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.first_token import letter_columns
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL, DueRequest, parts_of, prompts_for
from tcmqa.evaluation.predictions.recorded import join_recorded
from tcmqa.evaluation.predictions.recorded_files import recorded_files, recorded_shard
from tcmqa.evaluation.predictions.screening import SampledItem, draw_sample
from tcmqa.evaluation.predictions.thought_columns import UNFINISHED, with_thoughts
from tcmqa.inference.model_pins import pinned_model
from tcmqa.inference.reply_store import REPLY_FIELDS, located, reply_folder
from tcmqa_schemas.corpus import Item, ItemId, Problem
from tcmqa_schemas.results import InputFile, Prediction, Prompt, ProtocolName, Rotation, Sample
from tcmqa_schemas.tables import TableRow, as_table, schema_of, table

# Why a request that is due has no answer.
MISSING, REFUSED, ONLY_A_THOUGHT = "missing", "refused", "only a thought"
NO_FIRST_TOKEN = "no first token"
_STORED = text_schema("key shard", shard_row=pa.int32(), **dict(REPLY_FIELDS))


@table("due")
class DueReply(TableRow):
    """A reply that the model should have"""

    protocol: ProtocolName
    item_id: ItemId
    rotation: Rotation
    sample: Sample
    gap: Annotated[str, "missing, refused, only a thought or no first token; empty if there is an answer"]


_DUE = schema_of(DueReply).remove(4)


@dataclass(frozen=True)
class StoredReplies:
    spec: ModelSpec
    shards: list[str] = field(default_factory=list)  # an engine's, oldest first, by path under replies/
    files: dict[str, str] = field(default_factory=dict)  # recorded ones, with their hashes
    failure: str | None = None
    is_pinned: bool = True


@dataclass
class _Found:
    replies: pa.Table
    due: pa.Table
    prompts: dict[str, Built] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


@Observed
def stored_replies(project: Project, model: str) -> StoredReplies:
    spec = project.config.models[model]
    if spec.named_engine == "recorded":
        try:
            return StoredReplies(spec, files=recorded_files(project, spec))
        except (ModelError, OSError) as error:
            return StoredReplies(spec, failure=str(error))
    if not (pinned := pinned_model(project, model, spec)):
        return StoredReplies(spec, is_pinned=False)
    shards = intact_shards(reply_folder(project, pinned))
    return StoredReplies(spec, [shard.relative_to(project.replies).as_posix() for shard in shards])


@stage(
    reads=[corpus],
    config=["prompting", "scoring.seed"],
    files=[stored_replies],
    tables=[Prediction, DueReply, DueRequest, Prompt, Problem, InputFile, SampledItem],
    is_per_model=True,
    takes_limit=True,
)
def predictions(
    work: Workbench, model: str, corpus: Built, prompting: Prompting, seed: int, stored_replies: StoredReplies
) -> Output:
    """One row per reply of this model. A stored reply is never asked for twice, unless the run config says so."""
    spec = stored_replies.spec
    try:
        find = _recorded if spec.named_engine == "recorded" else _of_an_engine
        found = find(work, model, corpus, stored_replies, prompting)
    except ModelError as error:
        return Output(facts={"failure": str(error), "has_gaps": True})
    sample = draw_sample(corpus, work.limit, spec.precision, seed) if spec.precision else []
    if spec.precision:
        is_sampled = pc.field("item_id").isin(pa.array([row.item_id for row in sample], pa.string()))
        found.replies, found.due = found.replies.filter(is_sampled), found.due.filter(is_sampled)
    output = _output(work, model, corpus, found.replies, found.due, prompting.protocols, stored_replies.files)
    output.tables |= {Problem: found.problems, SampledItem: sample}
    output.parts = found.prompts
    return output


def _of_an_engine(
    work: Workbench, model: str, corpus: Built, stored_replies: StoredReplies, prompting: Prompting
) -> _Found:
    parts = {part.name: prompts_for(work, corpus, prompting, part) for part in parts_of(stored_replies.spec)}
    asked = pa.concat_tables(part.table(DueRequest) for part in parts.values())
    newest_first = [
        located(work.replies / shard, ["key", *dict(REPLY_FIELDS)]).select(_STORED.names)
        for shard in reversed(stored_replies.shards)
    ]
    stored = pa.concat_tables([_STORED.empty_table(), *newest_first], promote_options="permissive")
    positions = pc.index_in(asked["key"], stored["key"].combine_chunks())
    replies = stored.take(positions.drop_null())
    for name in ("option_order", "samples", *_DUE.names):
        replies = replies.append_column(name, asked[name].filter(positions.is_valid()))
    return _Found(replies, asked.select(_DUE.names), prompts=parts)


def _recorded(work: Workbench, model: str, corpus: Built, stored: StoredReplies, prompting: Prompting) -> _Found:
    if stored.failure:
        raise ModelError(stored.failure)
    shards = {name: recorded_shard(work, name, sha256, stored.spec) for name, sha256 in stored.files.items()}
    samples = {name: prompting.protocols.named(name).samples for name in (*stored.spec.protocols, OPEN_PROTOCOL)}
    joined = join_recorded(work, corpus, model, list(dict.fromkeys(stored.spec.protocols)), samples, shards)
    return _Found(joined.replies, joined.due.cast(_DUE), problems=joined.problems)


def as_predictions(replies: pa.Table, thinking: Collection[str]) -> pa.Table:
    """One model's stored replies, with the columns that follow from them."""
    replies = with_thoughts(replies, thinking)
    for name, column in letter_columns(replies).items():
        replies = with_column(replies, name, column)
    return replies


def _output(
    work: Workbench,
    model: str,
    corpus: Built,
    replies: pa.Table,
    due: pa.Table,
    protocols: Protocols,
    recorded: dict[str, str],
) -> Output:
    replies = as_predictions(replies, protocols.thinking).append_column("model", pa.repeat(model, len(replies)))
    order = [(name, "ascending") for name in _DUE.names]
    table = as_table(Prediction, replies).sort_by(order)
    due = _with_gaps(due, table, corpus, protocols).sort_by(order)
    files = [InputFile("recorded", path, sha256) for path, sha256 in recorded.items()]
    for shard in sorted(table["shard"].unique().to_pylist()):
        files.append(InputFile("replies", f"replies/{shard}", file_hash(work.replies / shard)))
    facts = {
        "missing": len(due) - len(table),
        "has_gaps": bool(pc.any(pc.not_equal(due["gap"], "")).as_py()),
        "setups": _setups(replies),
        "samples": _sample_counts(table),
    }
    return Output({Prediction: table, DueReply: due, InputFile: files}, facts)


def _with_gaps(due: pa.Table, table: pa.Table, corpus: Built, protocols: Protocols) -> pa.Table:
    told_not_to = pc.invert(pc.is_in(table["protocol"], pa.array(protocols.thinking, pa.string())))
    thought_instead = pc.and_(told_not_to, pc.equal(pc.fill_null(table["thought"], ""), UNFINISHED))
    gaps = pc.if_else(thought_instead, ONLY_A_THOUGHT, "")
    if by_first_token := [name for name in protocols.names if protocols.named(name).reading == "first_token"]:
        gaps = pc.if_else(_lacks_first_token(table, corpus, by_first_token), NO_FIRST_TOKEN, gaps)
    gaps = pc.if_else(pc.equal(table["finish"], "refused"), REFUSED, gaps)
    answered = table.select(_DUE.names).append_column("gap", gaps)
    if len(answered) == len(due):
        return answered
    joined = due.join(answered, _DUE.names).select(answered.column_names)
    return with_column(joined, "gap", pc.fill_null(joined["gap"], MISSING))


def _lacks_first_token(table: pa.Table, corpus: Built, protocols: list[str]) -> pa.ChunkedArray:
    singles = corpus.table(Item, "item_id", "format").filter(pc.field("format") == "single_choice")["item_id"]
    needs_one = pc.and_(pc.is_in(table["protocol"], pa.array(protocols)), pc.is_in(table["item_id"], singles))
    return pc.and_(needs_one, pc.and_(table["letter_logprobs"].is_null(), pc.not_equal(table["finish"], "too_long")))


def _sample_counts(table: pa.Table) -> dict[str, list[int]]:
    """By protocol. Recorded logs may differ in how often they repeat."""
    distinct = table.select(["protocol", "samples"]).group_by("protocol").aggregate([("samples", "distinct")])
    return {row["protocol"]: sorted(row["samples_distinct"]) for row in distinct.to_pylist()}


def _setups(replies: pa.Table) -> dict[str, list[str | None]]:
    """By protocol. None stands for replies whose setup was not stored."""
    generated = replies.select(["protocol", "setup", "finish"]).filter(pc.field("finish").isin(["stop", "length"]))
    distinct = generated.group_by("protocol").aggregate([("setup", "distinct", pc.CountOptions("all"))])
    return {row["protocol"]: sorted(row["setup_distinct"], key=str) for row in distinct.to_pylist()}
