"""Slices that depend on models: the items that they have in common, were sampled for, or were trained on."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import with_column
from tcmqa.evaluation.overlap.overlap_stage import overlaps
from tcmqa.evaluation.predictions.screening import SampledItem
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.evaluation.scored_set import members_of, scored_set
from tcmqa.evaluation.scores.model_scores import scores
from tcmqa.evaluation.slices.slice_names import COMMON, COMMON_COVERAGE, SAMPLE, SEEN, UNSEEN
from tcmqa_schemas.corpus import SliceMember
from tcmqa_schemas.overlaps import OK, SKIPPED, Overlap, TrainingFile
from tcmqa_schemas.results import ItemScore, ModelOutcome
from tcmqa_schemas.tables import as_table


@stage(reads=[predictions, scored_set, scores, overlaps], tables=[SliceMember])
def model_slices(
    work: Workbench, predictions: dict[str, Built], scored_set: Built, scores: Built, overlaps: Built
) -> Output:
    """One row per scored item and slice that depends on models: common to them, in one's sample, or seen by one."""
    members = members_of(scored_set, "all")
    slices = [*_common(members, scores), *_seen_and_unseen(members, overlaps)]
    for model in scores.parts:
        if predictions[model].count(SampledItem):
            sampled = members.join(predictions[model].table(SampledItem), ["task", "item_id"], join_type="left semi")
            slices.append((SAMPLE.of(model), sampled))
    tables = [as_table(SliceMember, with_column(rows, "slice", pa.repeat(name, len(rows)))) for name, rows in slices]
    table = pa.concat_tables([as_table(SliceMember, []), *tables])
    return Output({SliceMember: table.sort_by([(name, "ascending") for name in table.column_names])})


def _seen_and_unseen(members: pa.Table, overlaps: Built) -> Iterator[tuple[str, pa.Table]]:
    """Only if all of a model's training data was read, since an item could be in the rest."""
    files, hits = overlaps.rows(TrainingFile), overlaps.table(Overlap, "model", "item_id")
    for model in {file.model for file in files} - {file.model for file in files if file.status not in (OK, SKIPPED)}:
        is_seen = pc.field("item_id").isin(hits.filter(pc.field("model") == model)["item_id"].combine_chunks())
        yield SEEN.of(model), members.filter(is_seen)
        yield UNSEEN.of(model), members.filter(~is_seen)


def _common(members: pa.Table, scores: Built) -> Iterator[tuple[str, pa.Table]]:
    """Only where that lets a partial model be ranked."""
    partial = [model for model in scores.rows(ModelOutcome) if model.status == "partial" and not model.precision]
    answered: dict[str, list[pa.ChunkedArray]] = defaultdict(list)
    for model in partial:
        scored = scores.parts[model.model].table(ItemScore, "protocol", "item_id")
        for protocol in scored["protocol"].unique().to_pylist():
            answered[protocol].append(scored.filter(pc.field("protocol") == protocol)["item_id"])
    for task in members["task"].unique().to_pylist():
        own = members.filter(pc.field("task") == task)
        for protocol, of_each_model in answered.items():
            common = own
            for item_ids in of_each_model:
                is_answered = pc.field("item_id").isin(item_ids.combine_chunks())
                if len(own.filter(is_answered)) / len(own) >= COMMON_COVERAGE:
                    common = common.filter(is_answered)
            if len(common) < len(own):
                yield COMMON.of(protocol), common
