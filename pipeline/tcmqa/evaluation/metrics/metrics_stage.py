"""The stages' files under the names of a release's tables, and the numbers computed from them."""

from dataclasses import replace
from pathlib import Path

from tcmqa.core.stage import Workbench, blocking, stage
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.workspace import TableFiles, workspace
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.audit.audit_stage import audit
from tcmqa.evaluation.metrics.definitions import Resampling
from tcmqa.evaluation.metrics.number_plan import compute_numbers
from tcmqa.evaluation.metrics.spending_tables import Books, books, spending_parts
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.evaluation.scored_set import Majority, scored_set
from tcmqa.evaluation.scores.hard_subsets import hard_subsets
from tcmqa.evaluation.scores.model_scores import scores
from tcmqa.evaluation.slices.model_slices import model_slices
from tcmqa.evaluation.slices.named_slices import named_slices
from tcmqa_schemas import corpus as corpus_tables
from tcmqa_schemas.audit import Alarm, ItemQuality, Suspect, Voice
from tcmqa_schemas.corpus import Item, SliceMember
from tcmqa_schemas.results import (
    ItemScore,
    MetricDefinition,
    MetricPart,
    ModelOutcome,
    Prediction,
    PublishedNumber,
    Signature,
)
from tcmqa_schemas.spending import ModelPrice, Spending

_RANKED_WITHOUT_ALL_ITEMS = """
    SELECT m.model, m.task, count(*) - count(s.item_id)
    FROM metrics m
    JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
    LEFT JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
    WHERE m.metric = 'rank' GROUP BY m.model, m.task, m.protocol, m.slice
    HAVING count(*) > count(s.item_id) ORDER BY ALL
"""


def table_files(
    corpus: Built,
    predictions: dict[str, Built],
    scored_set: Built,
    scores: Built,
    hard_subsets: Built,
    audit: Built,
    *more_slices: Built,
) -> TableFiles:
    """The earlier stages' tables that numbers are computed from."""
    c = corpus_tables
    return {
        **{record: corpus.paths(record) for record in (c.DocumentOutcome, c.Rejection, c.ItemSource, c.Alias)},
        **{
            record: scored_set.paths(record)
            for record in (Item, c.Response, c.AppliedDecision, c.CheckedItem, c.ScoredTask)
        },
        **{record: scores.paths(record) for record in (ModelOutcome, Signature)},
        c.HardSubset: hard_subsets.paths(c.HardSubset),
        **{record: audit.paths(record) for record in (Voice, Suspect, Alarm, ItemQuality)},
        SliceMember: _slice_files(scored_set, hard_subsets, audit, *more_slices),
        ItemScore: scores.paths(ItemScore) + scored_set.paths(Majority),
        Prediction: [path for model in scores.parts for path in predictions[model].paths(Prediction)],
    }


def _slice_files(*holders: Built) -> list[Path]:
    return [path for holder in holders for path in holder.paths(SliceMember)]


@blocking
def ranked_models_answered_the_same_items(
    work: Workbench,
    built: Built,
    scored_set: Built,
    scores: Built,
    audit: Built,
    named_slices: Built,
    model_slices: Built,
) -> list[str]:
    """A model that lacks a reply to any scored item of a task, or of a slice, has no rank there."""
    files: TableFiles = {PublishedNumber: built.paths(PublishedNumber), ItemScore: scores.paths(ItemScore)}
    files[SliceMember] = _slice_files(scored_set, audit, named_slices, model_slices)
    with workspace(work.cache, files) as db:
        found = db.execute(_RANKED_WITHOUT_ALL_ITEMS).fetchall()
    return [f"{model} is ranked on {task} without {missing} items" for model, task, missing in found]


@stage(
    reads=[corpus, predictions, scored_set, scores, hard_subsets, audit, named_slices, model_slices],
    config=["scoring.resamples", "scoring.seed"],
    files=[books],
    tables=[PublishedNumber, MetricPart, MetricDefinition, Spending, ModelPrice],
    checks=[ranked_models_answered_the_same_items],
)
def metrics(
    work: Workbench,
    corpus: Built,
    predictions: dict[str, Built],
    scored_set: Built,
    scores: Built,
    hard_subsets: Built,
    audit: Built,
    named_slices: Built,
    model_slices: Built,
    resamples: int,
    seed: int,
    books: Books,
) -> Output:
    """One row per published number, with its interval and the place of the rows that it was computed from."""
    files = table_files(corpus, predictions, scored_set, scores, hard_subsets, audit, named_slices, model_slices)
    parts = spending_parts(work, books)
    for record in (Spending, ModelPrice):
        files[record] = [path for part in parts.values() for path in part.paths(record)]
    with workspace(work.cache, files) as db:
        return replace(compute_numbers(db, Resampling(resamples, seed)), parts=parts)
