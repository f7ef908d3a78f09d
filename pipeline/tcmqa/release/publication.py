"""Publish a release: write it beside the last one, then move the pointer."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from tcmqa.core.code_version import VERSION
from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, Workbench, stage
from tcmqa.core.storage.files import (
    FORMAT_VERSION,
    file_hash,
    locked,
    read_json,
    remove,
    replacing,
    sweep_temporary,
    write_json,
)
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.workspace import workspace
from tcmqa.corpus.all_items import corpus
from tcmqa.corpus.schema_filter import valid_items
from tcmqa.corpus.synonyms import matching_rules
from tcmqa.errors import NewerFormatError, StorageError
from tcmqa.evaluation.audit.audit_stage import audit, audit_rules
from tcmqa.evaluation.metrics.metrics_stage import metrics, table_files
from tcmqa.evaluation.metrics.number_plan import PLAN_VERSION
from tcmqa.evaluation.overlap.overlap_stage import overlaps
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.evaluation.scored_set import scored_set
from tcmqa.evaluation.scores.hard_subsets import hard_subsets
from tcmqa.evaluation.scores.model_scores import scores
from tcmqa.evaluation.scores.per_item import reading_rules
from tcmqa.evaluation.slices.model_slices import model_slices
from tcmqa.evaluation.slices.named_slices import named_slices
from tcmqa.formats import Rules
from tcmqa.release.release_file import write_release
from tcmqa.release.results import LATEST, PARTIAL, Results
from tcmqa.study.responses import responses
from tcmqa_schemas.corpus import Example, LapsedId, Leftover, Problem
from tcmqa_schemas.overlaps import Overlap, TrainingFile
from tcmqa_schemas.results import (
    InputFile,
    MetricDefinition,
    MetricPart,
    Prompt,
    PublishedNumber,
    ReleaseInfo,
    ResponseScore,
)
from tcmqa_schemas.spending import ModelPrice, Spending
from tcmqa_schemas.tables import TableRow, as_table, table

_FILE = "release.duckdb"
# A reader may still have the one before open.
_UNNAMED_KEPT = 1


@table("tables")
class PublishedTable(TableRow):
    """A table of the release"""

    name: Annotated[str, "Its name in the DuckDB file"]
    rows: Annotated[int, "How many rows it has"]
    one_row_is: Annotated[str, "What a row stands for"]


@Observed
def rule_files(project: Project) -> list[InputFile]:
    named = {"decisions": project.decisions.name, "synonyms": project.config.scoring.synonyms}
    present = {kind: path for kind, path in named.items() if path and (project.root / path).is_file()}
    return [InputFile(kind, path, file_hash(project.root / path)) for kind, path in present.items()]


@stage(
    reads=[
        valid_items,
        corpus,
        predictions,
        responses,
        scored_set,
        scores,
        hard_subsets,
        audit,
        named_slices,
        model_slices,
        overlaps,
        metrics,
    ],
    config=["published_settings"],
    files=[rule_files, matching_rules],
    tables=[PublishedTable],
)
def release(
    work: Workbench,
    valid_items: Built,
    corpus: Built,
    predictions: dict[str, Built],
    responses: Built,
    scored_set: Built,
    scores: Built,
    hard_subsets: Built,
    audit: Built,
    named_slices: Built,
    model_slices: Built,
    overlaps: Built,
    metrics: Built,
    published_settings: dict[str, Any],
    rule_files: list[InputFile],
    matching_rules: Rules,
) -> Output:
    """One row per table of the DuckDB file results/latest.duckdb. A limited run never replaces a full release."""
    scored = [predictions[model] for model in scores.parts]
    holders: dict[type[TableRow], list[Built]] = {
        Leftover: [valid_items],
        LapsedId: [corpus],
        Example: [corpus],
        Problem: [responses, scored_set, *scored],
        InputFile: [responses, *scored],
        Prompt: scored,
        ResponseScore: [scores],
        Overlap: [overlaps],
        TrainingFile: [overlaps],
        **{record: [metrics] for record in (PublishedNumber, MetricPart, MetricDefinition, Spending, ModelPrice)},
    }
    files = table_files(corpus, predictions, scored_set, scores, hard_subsets, audit, named_slices, model_slices)
    for record, outputs in holders.items():
        files[record] = list(dict.fromkeys(path for built in outputs for path in built.paths(record)))
    derived = {
        "rules": asdict(matching_rules),
        "reading_rules": reading_rules(),
        "audit_rules": audit_rules(),
        "number_plan": PLAN_VERSION,
        "encoder_revision": corpus.facts["encoder"],
    }
    with locked(work.lock("publish")):
        names = _pointer_names(work)
        folder = work.results / "releases" / work.key
        if not _is_intact(folder):
            with replacing(folder) as temporary, workspace(work.cache, files) as db:
                temporary.mkdir()
                db.register("rule_files", as_table(InputFile, rule_files))
                info = _info(work, published_settings | derived)
                write_release(db, files, info, scored_set.facts["signature"], temporary / _FILE)
                write_json(temporary / "manifest.json", {"sha256": file_hash(temporary / _FILE)})
        for name in names:
            _point(work.pin(work.results / f"{name}.duckdb"), folder / _FILE)
        _sweep(work, folder)
        return Output({PublishedTable: _tables(work, names[-1])}, {"release_id": work.key, "name": names[-1]})


def _info(work: Workbench, settings: dict[str, Any]) -> ReleaseInfo:
    return ReleaseInfo(
        release_id=work.key,
        format_version=FORMAT_VERSION,
        tcmqa_version=VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        title=settings["report"]["title"],
        item_limit=work.limit,
        is_partial=bool(work.limit),
        settings=json.dumps(settings, ensure_ascii=False),
        digests="",
    )


def _pointer_names(work: Workbench) -> list[str]:
    """The last is what the release goes by."""
    has_full_release = _is_full(work)
    if not work.limit:
        return [LATEST]
    work.pin(work.results / f"{LATEST}.duckdb")
    return [PARTIAL] if has_full_release else [PARTIAL, LATEST]


def _is_full(work: Workbench) -> bool:
    """Also refuses to go on over a newer version's release."""
    if not (work.results / f"{LATEST}.duckdb").exists():
        return False
    try:
        with Results(work.root) as results:
            return not results.info["is_partial"]
    except NewerFormatError:
        raise
    except StorageError:
        return True


def _is_intact(folder: Path) -> bool:
    with suppress(OSError, StorageError):
        return (read_json(folder / "manifest.json") or {}).get("sha256") == file_hash(folder / _FILE)
    return False


def _point(pointer: Path, target: Path) -> None:
    if pointer.resolve() == target:
        return
    remove(pointer.with_name(pointer.name + ".wal"))  # left by a client that opened the old file for writing
    with replacing(pointer) as temporary:
        try:
            temporary.symlink_to(os.path.relpath(target, pointer.parent))  # relative, so that the project can move
        except OSError:  # a file system without links
            shutil.copyfile(target, temporary)


def _sweep(work: Workbench, new: Path) -> None:
    latest, partial = (work.results / f"{name}.duckdb" for name in (LATEST, PARTIAL))
    if not work.limit:
        remove(partial)
    sweep_temporary(work.results)
    sweep_temporary(new.parent, we_hold_its_lock=True)
    in_use = {new, latest.resolve().parent, partial.resolve().parent}
    others = sorted(set(new.parent.iterdir()) - in_use, key=lambda folder: -folder.stat().st_mtime_ns)
    for old in others[_UNNAMED_KEPT:]:
        remove(old)


def _tables(work: Workbench, name: str) -> list[PublishedTable]:
    with Results(work.root, name) as results:
        query = """SELECT table_name AS name, estimated_size AS rows, comment AS one_row_is
            FROM duckdb_tables() WHERE database_name = 'opened' ORDER BY name"""  # exact, since no row was ever deleted
        return [PublishedTable(**row) for row in results.rows(query)]
