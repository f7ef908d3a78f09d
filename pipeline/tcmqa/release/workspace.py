"""The stages' files under the names of a release's tables, and the numbers computed from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tcmqa.corpus import corpus, recognition_items, valid_items
from tcmqa.extraction import extracted_records
from tcmqa.metrics.computing import compute_numbers
from tcmqa.metrics.definitions import Resampling
from tcmqa.predictions.prompts import parts_of, prompts
from tcmqa.project import Project, step
from tcmqa.release.describing import descriptions
from tcmqa.responses import responses, scored_set
from tcmqa.scoring import hard_subsets, model_results
from tcmqa.scoring.per_item import LABELS
from tcmqa.storage.files import digest, file_hash
from tcmqa.storage.stages import Output, Stage

_MEMORY_LIMIT = "2GB"


@step
def table_files(project: Project) -> dict[str, list[Path]]:
    extracted, scored, hard = extracted_records(project), scored_set(project), hard_subsets(project)
    results = [result for result in model_results(project) if result.scores]
    specs = [project.config.models[result.key] for result in results]
    asked = sorted({part for spec in specs if spec.named_engine != "recorded" for part in parts_of(spec)})
    return {
        **{name: [extracted.path(name)] for name in ("documents", "leftovers")},
        **{name: [corpus(project).path(name)] for name in ("item_sources", "aliases")},
        **{name: [scored.path(name)] for name in ("items", "responses", "decisions", "checks")},
        "rejections": [valid_items(project).path("rejections"), recognition_items(project).path("rejections")],
        "slices": [scored.path("slices"), hard.path("slices")],
        "hard_subsets": [hard.path("subsets")],
        "problems": [responses(project).path("problems"), scored.path("problems")],
        "scores": [*(result.scores.path("scores") for result in results if result.scores), scored.path("majority")],
        "predictions": [result.predictions.path("predictions") for result in results if result.predictions],
        "prompts": [prompts(project, part).path("prompts") for part in asked],
    }


def workspace_state(project: Project) -> dict[str, str]:
    files = {name: digest(list(map(file_hash, paths))) for name, paths in table_files(project).items()}
    return files | {name: digest(table.to_pylist()) for name, table in descriptions(project).items()}


def quoted(text: object) -> str:
    """An SQL string literal, for the few places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet_source(paths: list[Path]) -> str:
    # DuckDB reads a path as a glob, and a folder such as a=b as a column.
    literal = [quoted("".join(f"[{c}]" if c in "[*?" else c for c in str(path))) for path in paths]
    return f"read_parquet([{', '.join(literal)}], union_by_name = true, hive_partitioning = false)"


@contextmanager
def workspace(project: Project) -> Iterator[duckdb.DuckDBPyConnection]:
    config = {"memory_limit": _MEMORY_LIMIT, "temp_directory": str(project.cache / "spill")}
    with duckdb.connect(config=config) as db:  # type: ignore[arg-type]
        db.execute("SET enable_progress_bar = false")
        files = table_files(project)
        for name, paths in files.items():
            if paths and name not in ("scores", "items"):
                db.execute(f"CREATE VIEW {name} AS FROM {parquet_source(paths)}")
        hard = "hard OR item_id IN (SELECT item_id FROM slices WHERE slice = 'hard')"
        db.execute(f"CREATE VIEW items AS SELECT * REPLACE ({hard} AS hard) FROM {parquet_source(files['items'])}")
        labels = ", ".join(f"NULL::TEXT AS {name}" for name in LABELS.names)
        stored = parquet_source(files["scores"])
        db.execute(f"CREATE VIEW scores AS (SELECT {labels} WHERE false) UNION ALL BY NAME (FROM {stored})")
        for name, table in descriptions(project).items():
            db.register(name, table)
        yield db


@step
def metrics(project: Project) -> Stage:
    resampling = Resampling(project.config.scoring.resamples, project.config.scoring.seed)

    def build() -> Output:
        with workspace(project) as db:
            return Output(compute_numbers(db, resampling))

    return project.limited_stage("metrics", {**workspace_state(project), "resampling": resampling}, build)
