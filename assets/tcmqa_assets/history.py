"""Dagster's record of the stages: what it should say, whether it does, and catching it up."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData

from tcmqa.core.code_version import code_hash
from tcmqa.core.project import Project
from tcmqa.core.stage import Stage, version_of
from tcmqa.core.storage.outputs import Built
from tcmqa.evaluation.predictions.attempts import ModelState, last_attempt, model_state
from tcmqa.graph import STAGES
from tcmqa.web.export.table_formats import markdown_text
from tcmqa_assets import metadata
from tcmqa_assets.inputs import OBSERVED, observation

DATA_VERSION = "dagster/data_version"
INPUT_VERSION, _INPUT_EVENT = "dagster/input_data_version/", "dagster/input_event_pointer/"
_MOST_DESCRIBED, _MOST_LISTED = 5, 200


def last_materialization(instance: dg.DagsterInstance, key: dg.AssetKey, model: str | None = None) -> Any:
    wanted = dg.AssetRecordsFilter(key, asset_partitions=[model] if model else None)
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def version_tags(instance: dg.DagsterInstance, project: Project, stage: Stage, built: Built) -> dict[str, str]:
    """Its own versions, and those of what it was really made from. Dagster tells by them what is out of step."""
    tags = {"tcmqa/key": built.key, DATA_VERSION: built.fingerprint, "dagster/code_version": code_hash()}
    for observed in filter(OBSERVED.__contains__, stage.files):
        tags[INPUT_VERSION + observed.name] = version_of(observed(project))
    for earlier in stage.reads:
        if earlier.is_per_model:  # Dagster compares partitions with how they stood at this event
            last = last_materialization(instance, dg.AssetKey(earlier.name))
            tags[_INPUT_EVENT + earlier.name] = str(last.storage_id) if last else "NULL"
        read = [earlier(project, model).fingerprint for model in earlier.partitions(project)]
        tags[INPUT_VERSION + earlier.name] = version_of(read) if earlier.is_per_model else read[0]
    return tags


def has_tags(event: dg.EventLogRecord | None, tags: dict[str, str]) -> bool:
    recorded = event and event.asset_materialization
    return recorded is not None and tags.items() <= (recorded.tags or {}).items()


def check_results(stage: Stage, built: Built) -> Iterator[dg.AssetCheckResult]:
    for check in stage.checks:
        found = built.violations[check.name]
        shown: dict[str, Any] = {"violations": len(found)}
        if found:
            shown["found"] = metadata.as_text_table([{"what is wrong": text} for text in found[:_MOST_LISTED]], 500)
        yield dg.AssetCheckResult(
            passed=not found,
            check_name=check.name,
            severity=dg.AssetCheckSeverity.ERROR if check.is_blocking else dg.AssetCheckSeverity.WARN,
            description=markdown_text("; ".join(found[:_MOST_DESCRIBED])) or None,
            metadata=shown,
        )


def catch_up(context: dg.AssetExecutionContext, project: Project, recorded: set[Any]) -> None:
    """Record what a step has built or found on its way. `recorded` holds what this run has dealt with."""
    for observed in OBSERVED:
        if (observed, None) in project.seen and observed not in recorded:
            recorded.add(observed)
            result = observation(project, observed)
            tags = {DATA_VERSION: version_of(observed(project))}
            last: Any = context.instance.fetch_observations(dg.AssetKey(observed.name), limit=1).records
            if not last or last[0].asset_observation.tags.get(DATA_VERSION) != tags[DATA_VERSION]:
                context.log_event(dg.AssetObservation(observed.name, metadata=result.metadata, tags=tags))
    for stage in STAGES:
        for model in stage.partitions(project):
            if (stage, model) in project.seen and (stage, model) not in recorded:
                recorded.add((stage, model))
                _record(context, project, stage, model)


def _record(context: dg.AssetExecutionContext, project: Project, stage: Stage, model: str | None) -> None:
    instance, key, built = context.instance, dg.AssetKey(stage.name), project.seen[stage, model]
    tags = version_tags(instance, project, stage, built)
    if has_tags(last_materialization(instance, key, model), tags):
        return
    shown = metadata.of_stage(project, stage, built)
    if model and model_state(project, model) != ModelState.CURRENT:  # its partition must not turn green
        if not last_attempt(project, model).error:  # else its own run has said it all
            context.log_event(dg.AssetObservation(key, "The replies so far", shown, model))
        return
    # Dagster counts an input only if it has a pointer, though it compares versions.
    inputs = [name for name in tags if name.startswith(INPUT_VERSION)]
    pointers = {name.replace(INPUT_VERSION, _INPUT_EVENT): "NULL" for name in inputs}
    context.log_event(dg.AssetMaterialization(key, "Built on the way to another asset", shown, model, pointers | tags))
    event = last_materialization(instance, key, model)
    target = AssetCheckEvaluationTargetMaterializationData(
        storage_id=event.storage_id, run_id=event.run_id, timestamp=event.timestamp
    )
    for result in check_results(stage, built):
        evaluation = dg.AssetCheckEvaluation(
            key, str(result.check_name), result.passed, result.metadata, target, result.severity, result.description
        )
        instance.report_runless_asset_event(evaluation)
