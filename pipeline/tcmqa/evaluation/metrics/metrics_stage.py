"""The stages' files under the names of a release's tables, and the numbers computed from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb

from tcmqa.core.stage import Workbench, blocking, stage
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.metrics.definitions import Resampling
from tcmqa.evaluation.metrics.number_plan import compute_numbers
from tcmqa.evaluation.metrics.spending_tables import Books, books, spending_parts
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.evaluation.scored_set import Majority, scored_set
from tcmqa.evaluation.scores.hard_subsets import hard_subsets
from tcmqa.evaluation.scores.model_scores import scores
from tcmqa_schemas import corpus as corpus_tables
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
from tcmqa_schemas.tables import TableRow, as_table

_MEMORY_LIMIT = "2GB"
_RANKED_WITHOUT_ALL_ITEMS = """
    SELECT m.model, m.task, count(*) - count(s.item_id)
    FROM metrics m
    JOIN slices c ON c.task = m.task AND c.slice = 'all'
    LEFT JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
    WHERE m.metric = 'rank' GROUP BY m.model, m.task, m.protocol HAVING count(*) > count(s.item_id) ORDER BY ALL
"""
TableFiles = dict[type[TableRow], list[Path]]


def table_files(
    corpus: Built, predictions: dict[str, Built], scored_set: Built, scores: Built, hard_subsets: Built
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
        SliceMember: scored_set.paths(SliceMember) + hard_subsets.paths(SliceMember),
        ItemScore: scores.paths(ItemScore) + scored_set.paths(Majority),
        Prediction: [path for model in scores.parts for path in predictions[model].paths(Prediction)],
    }


def quoted(text: object) -> str:
    """An SQL string literal, for the few places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet_source(paths: list[Path]) -> str:
    # DuckDB reads a path as a glob, and a folder such as a=b as a column.
    literal = [quoted("".join(f"[{c}]" if c in "[*?" else c for c in str(path))) for path in paths]
    return f"read_parquet([{', '.join(literal)}], union_by_name = true, hive_partitioning = false)"


@contextmanager
def workspace(work: Workbench, files: TableFiles) -> Iterator[duckdb.DuckDBPyConnection]:
    config = {"memory_limit": _MEMORY_LIMIT, "temp_directory": str(work.cache / "spill")}
    with duckdb.connect(config=config) as db:  # type: ignore[arg-type]
        db.execute("SET enable_progress_bar = false")
        for record, paths in files.items():
            if paths:
                db.execute(f"CREATE VIEW {record.table_name} AS FROM {parquet_source(paths)}")
            else:
                db.from_arrow(as_table(record, [])).create(record.table_name)
        yield db


@blocking
def ranked_models_answered_the_same_items(work: Workbench, built: Built, scored_set: Built, scores: Built) -> list[str]:
    """A model that lacks a reply to any scored item of a task has no rank there."""
    holders: dict[type[TableRow], Built] = {PublishedNumber: built, SliceMember: scored_set, ItemScore: scores}
    with workspace(work, {record: holder.paths(record) for record, holder in holders.items()}) as db:
        found = db.execute(_RANKED_WITHOUT_ALL_ITEMS).fetchall()
    return [f"{model} is ranked on {task} without {missing} items" for model, task, missing in found]


@stage(
    reads=[corpus, predictions, scored_set, scores, hard_subsets],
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
    resamples: int,
    seed: int,
    books: Books,
) -> Output:
    """One row per published number, with its interval and the place of the rows that it was computed from."""
    files, parts = table_files(corpus, predictions, scored_set, scores, hard_subsets), spending_parts(work, books)
    for record in (Spending, ModelPrice):
        files[record] = [path for part in parts.values() for path in part.paths(record)]
    with workspace(work, files) as db:
        return replace(compute_numbers(db, Resampling(resamples, seed)), parts=parts)
