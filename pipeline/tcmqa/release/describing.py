"""The small tables that say what a release was made from: models, signatures, tasks and input files."""

from dataclasses import asdict
from pathlib import PurePath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.config.settings import PRACTITIONERS
from tcmqa.corpus.embedding import encoder_revision
from tcmqa.corpus.synonyms import matching_rules
from tcmqa.formats.interface import CHOICE_FORMATS
from tcmqa.formats.registry import primary_measure
from tcmqa.predictions.prompts import Part, parts_of
from tcmqa.predictions.recorded_files import recorded_files
from tcmqa.project import Project, step
from tcmqa.release.signatures import model_signature, signature
from tcmqa.responses import scored_set
from tcmqa.responses.collecting import origin_of, response_files
from tcmqa.responses.scored_set import STUDY_PROTOCOL
from tcmqa.scoring import ModelResult, model_results
from tcmqa.scoring.per_item import reading_rules
from tcmqa.storage.files import file_hash
from tcmqa.storage.parquet import text_schema

_SCHEMAS = {
    "models": text_schema("model name family engine revision dtype status reason", parameters=pa.float64()),
    "signatures": text_schema("model protocol signature settings"),
    "tasks": text_schema("task format measure", is_choice=pa.bool_()),
    "inputs": text_schema("kind path sha256"),
}


@step
def descriptions(project: Project) -> dict[str, pa.Table]:
    results, tasks = model_results(project), _tasks(project)
    kinds = {task["is_choice"] for task in tasks}
    signatures = [signature(project, PRACTITIONERS, STUDY_PROTOCOL, {"raters": project.config.study.raters}, {})]
    for result in (result for result in results if result.scores):
        by_protocol: dict[str, list[Part]] = {}
        for part in parts_of(project.config.models[result.key]):
            if part.is_choice in kinds:
                by_protocol.setdefault(part.protocol, []).append(part)
        signatures += [model_signature(project, result, protocol, parts) for protocol, parts in by_protocol.items()]
    rows = {
        "models": [_model(project, result) for result in results],
        "signatures": signatures,
        "tasks": tasks,
        "inputs": _inputs(project),
    }
    return {name: pa.Table.from_pylist(rows[name], schema) for name, schema in _SCHEMAS.items()}


def release_settings(project: Project) -> dict[str, Any]:
    config = project.config
    sections = {
        name: getattr(config, name).model_dump()
        for name in ("extract", "dedup", "scoring", "study", "hard", "recognition", "report")
    }
    sources = {pattern: spec.model_dump(exclude_defaults=True) for pattern, spec in config.sources.items()}
    return sections | {
        "sources": sources,
        "rules": asdict(matching_rules(project)),
        "protocols": config.protocols.model_dump(),
        "prompts": config.prompts,
        "reading_rules": reading_rules(),
        "encoder_revision": encoder_revision(project) if config.recognition.tasks else None,
    }


def _tasks(project: Project) -> list[dict[str, Any]]:
    scored = scored_set(project)
    members = scored.table("slices").filter(pc.field("slice") == "all")
    formats = (
        members.join(scored.table("items", ["item_id", "format"]), "item_id")
        .group_by("task")
        .aggregate([("format", "distinct")])
    )
    return [
        {
            "task": task,
            "format": names[0] if len(names) == 1 else "choice",
            "measure": primary_measure(names[0]),
            "is_choice": names[0] in CHOICE_FORMATS,
        }
        for task, names in sorted(zip(formats["task"].to_pylist(), formats["format_distinct"].to_pylist(), strict=True))
    ]


def _model(project: Project, result: ModelResult) -> dict[str, Any]:
    spec, handle = project.config.models[result.key], result.pinned and result.pinned.handle
    row = {"model": result.key, "family": result.family, "status": result.status, "reason": result.reason}
    name = PurePath(spec.name).name if spec.name and PurePath(spec.name).is_absolute() else spec.name
    if not handle or not result.pinned:
        return row | {"name": name, "engine": spec.engine, "parameters": spec.parameters}
    return row | {
        "name": name,
        "parameters": result.pinned.parameters,
        "engine": handle.engine,
        "revision": handle.revision,
        "dtype": handle.dtype,
    }


def _inputs(project: Project) -> list[dict[str, str]]:
    files = [("response", origin_of(sha256), sha256) for sha256 in response_files(project).values()]
    plain = {"decisions": project.decisions.name, "synonyms": project.config.scoring.synonyms}
    files += [
        (kind, path, file_hash(project.root / path))
        for kind, path in plain.items()
        if path and (project.root / path).exists()
    ]
    for result in model_results(project):
        if result.predictions:
            files += [
                ("replies", f"replies/{shard}", file_hash(project.replies / shard))
                for shard in result.predictions.facts["shards"]
            ]
            if project.config.models[result.key].named_engine == "recorded":
                files += [("recorded", path, sha256) for path, sha256 in recorded_files(project, result.key).items()]
    return [{"kind": kind, "path": path, "sha256": sha256} for kind, path, sha256 in sorted(set(files))]
