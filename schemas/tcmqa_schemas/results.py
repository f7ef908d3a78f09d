"""The published tables about models and numbers."""

from typing import Annotated

import pyarrow as pa

from tcmqa_schemas.corpus import ItemId
from tcmqa_schemas.tables import TableRow, table

ModelKey = Annotated[str, "The model's key in the config, or practitioners"]
ProtocolName = Annotated[str, "How the items were asked"]
Family = Annotated[str, "The model's family"]
Parameters = Annotated[float | None, "The model's size, in billions"]
Rotation = Annotated[int, "By how many places the options were turned"]
Sample = Annotated[int, "Which of the item's repeated replies it is, from 0"]
AskedOrder = Annotated[str, "The item's letter for each position as asked"]
MetricId = Annotated[str, "The number's id, which `tcmqa trace` follows to its pages"]
MetricName = Annotated[str, "What is measured; metric_definitions explains it"]
TaskOfNumber = Annotated[str, "The task that it is about"]
Value = Annotated[float, "The number; shares are fractions"]
Low = Annotated[float | None, "The lower end of its 95% interval"]
High = Annotated[float | None, "The upper end of its 95% interval"]
Size = Annotated[int, "How many rows it was computed from", pa.int64()]


@table("release")
class ReleaseInfo(TableRow):
    """One row: what this file is. With item_limit set, it is a partial trial run"""

    release_id: Annotated[str, "A hash of all that it was made from"]
    format_version: Annotated[int, "The version of its stored format"]
    tcmqa_version: Annotated[str, "The version that wrote it"]
    created: Annotated[str, "When, in UTC"]
    title: Annotated[str, "The report's title"]
    item_limit: Annotated[int | None, "The run's --limit"]
    is_partial: Annotated[bool, "Whether it had one"]
    settings: Annotated[str, "The settings that bear on its numbers, as JSON"]
    digests: Annotated[str, "Of the tables that `verify` cannot recompute, as JSON"]


@table("inputs")
class InputFile(TableRow):
    """A file, other than a source, that the release was made from"""

    kind: Annotated[str, "decisions, synonyms, response, recorded or replies"]
    path: Annotated[str, "Its path in the project; a response file goes by its hash"]
    sha256: Annotated[str, "The hash of its content"]


@table("models")
class ModelOutcome(TableRow):
    """A configured model: complete, estimated, partial, failed or not run"""

    model: ModelKey
    name: Annotated[str | None, "Its name on the hub or the server; with an adapter, that of its base"]
    family: Family
    parameters: Parameters
    engine: Annotated[str | None, "What ran it"]
    revision: Annotated[str | None, "The commit, or a hash of its files"]
    dtype: Annotated[str | None, "The precision that it ran in"]
    status: Annotated[str, "complete, estimated, partial, failed or not run"]
    reason: Annotated[str | None, "Why it is not complete"]
    adapter: Annotated[str | None, "The LoRA over it: a hub name, or a folder's name"] = None
    adapter_revision: Annotated[str | None, "The adapter's commit, or a hash of its files"] = None
    series: Annotated[str | None, "The training run that it is a checkpoint of"] = None
    step: Annotated[int | None, "The checkpoint's training step"] = None
    precision: Annotated[float | None, "In points, if it is asked only a sample"] = None


@table("signatures")
class Signature(TableRow):
    """All that produced a model's numbers under a protocol"""

    model: ModelKey
    protocol: ProtocolName
    signature: Annotated[str, "In one line, for citing"]
    settings: Annotated[str, "In full, as JSON"]


@table("prompts")
class Prompt(TableRow):
    """What engines were asked, before the model's chat template"""

    protocol: ProtocolName
    item_id: ItemId
    rotation: Rotation
    prompt: Annotated[str, "The text"]
    examples: Annotated[list[str], "The ids of the solved examples in it, in order"]


@table("predictions")
class Prediction(TableRow):
    """A raw reply, and where it is stored"""

    model: ModelKey
    protocol: ProtocolName
    item_id: ItemId
    output: Annotated[str, "The reply, with letters in the order asked"]
    finish: Annotated[str, "stop, length, too_long or refused"]
    rotation: Rotation
    option_order: AskedOrder
    letter_logprobs: Annotated[list[float] | None, "Each shown letter's log-probability as the first token"]
    first_is_letter: Annotated[bool | None, "Whether the likeliest first token is a letter"]
    shard: Annotated[str, "Its file under replies/"]
    shard_row: Annotated[int, "Its row there, from 0"]
    reasoning: Annotated[str | None, "Its thought"]
    thought: Annotated[str | None, "Whether that ended or is unfinished"]
    input_tokens: Annotated[int | None, "Tokens of the prompt, where counted"]
    output_tokens: Annotated[int | None, "Tokens of the reply, where counted"]
    sample: Sample
    samples: Annotated[int, "How many replies its item needs to be scored"]


@table("scores")
class ItemScore(TableRow):
    """A model's readings and measures on a scored item"""

    has_more_columns = True  # one per measure: a number, or null where it does not apply

    model: ModelKey
    protocol: ProtocolName
    item_id: ItemId
    scan: Annotated[str | None, "The letters by the literal scan"]
    reading: Annotated[str | None, "The answer by the careful reading"]
    rule: Annotated[str | None, "The rule that the careful reading went by"]
    first_token: Annotated[str | None, "The likeliest letter as the first token"]
    margin_bin: Annotated[str | None, "How far that letter leads the next"]
    pairs: Annotated[str | None, "Predicted and gold labels that were matched, as JSON"]
    sample_answers: Annotated[str | None, "With samples: each one's answer in turn, or - for none"]
    majority_answer: Annotated[str | None, "The answer that most of them gave"]


@table("response_scores")
class ResponseScore(TableRow):
    """A practitioner's text answer to a scored item, as it was read and scored"""

    item_id: ItemId
    practitioner: Annotated[str, "The pseudonym"]
    reading: Annotated[str | None, "What its format read in it, as JSON; null for not knowing"]
    score: Annotated[float, "Its format's primary measure"]


@table("metrics")
class PublishedNumber(TableRow):
    """A published number about a model or the practitioners"""

    metric_id: MetricId
    model: Annotated[str | None, "The model's key, or practitioners; null for the corpus"]
    protocol: Annotated[str | None, "How the items were asked"]
    task: TaskOfNumber
    metric: MetricName
    slice: Annotated[str, "The items that it is about, such as all or single"]
    value: Value
    ci_low: Low
    ci_high: High
    n: Size
    signature: Annotated[str | None, "All that produced it, in one line; null before the release"]
    basis: Annotated[str, "The kind of evidence that metric_rows selects for it"]
    item_slice: Annotated[str, "The slice that its rows come from"]
    measure: Annotated[str | None, "The column that gives each row's value"]
    other_measure: Annotated[str | None, "The column that gives a second value"]
    other_model: Annotated[str | None, "The model that it compares with"]
    other_protocol: Annotated[str | None, "That model's protocol"]


@table("corpus_metrics")
class CorpusNumber(PublishedNumber):
    """A published number about the corpus; it has no model or protocol"""


@table("metric_parts")
class MetricPart(TableRow):
    """A number that another is computed from"""

    metric_id: MetricId
    part_id: Annotated[str, "The id of the number that goes into it"]
    other_value: Annotated[float, "That number's weight, sign or standard error"]


@table("metric_definitions")
class MetricDefinition(TableRow):
    """What a metric means"""

    metric: Annotated[str, "Its name"]
    description: Annotated[str, "What it measures"]
    unit: Annotated[str, "share, count, number or p"]


@table("leaderboard")
class LeaderboardRow(TableRow):
    """A model's primary score on a task under a protocol"""

    task: TaskOfNumber
    protocol: ProtocolName
    rank: Annotated[int | None, "Its place among complete models; null if it lacks a reply, or is an estimate"]
    model: ModelKey
    family: Family
    parameters: Parameters
    metric: MetricName
    value: Value
    ci_low: Low
    ci_high: High
    n: Size
    rank_best: Annotated[int | None, "The best place that the paired tests leave open"]
    rank_worst: Annotated[int | None, "The worst"]
    coverage: Annotated[float, "The share of the scored items that it has a reply to"]
    partial_run: Annotated[bool, "Whether the run had a --limit"]
    metric_id: MetricId
