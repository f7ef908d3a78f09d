"""Each stage's asset, as its declaration gives it."""

import inspect
from collections.abc import Iterator
from typing import Any, cast

import dagster as dg

from tcmqa.core.code_version import code_hash
from tcmqa.core.project import Project
from tcmqa.core.stage import CheckFailed, Stage
from tcmqa.core.storage.outputs import Built
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import ModelError, TcmqaError
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.graph import CORPUS_STAGES, STAGES
from tcmqa.inference.model_entries import require_model
from tcmqa.release.publication import release
from tcmqa.web.report.report_pages import report, report_folder
from tcmqa_assets import history, metadata, wishes
from tcmqa_assets.inputs import OBSERVED
from tcmqa_assets.instance import MODELS, POOL
from tcmqa_assets.resources import ProjectResource
from tcmqa_assets.runs import is_by_command

_GROUPS = {"predictions": "inference", "responses": "practitioners", "scored_set": "practitioners"}


class Asking(dg.Config):
    force: bool = False  # ask again for replies that are stored
    ask_again: list[str] = []  # noqa: RUF012  # or only for these kinds of them: empty, refused, too_long


def _declared(stage: Stage) -> dict[str, Any]:
    checks = [
        dg.AssetCheckSpec(check.name, asset=stage.name, description=check.find.__doc__, blocking=check.is_blocking)
        for check in stage.checks
    ]
    return {
        "name": stage.name,
        "group_name": _GROUPS.get(stage.name, "corpus" if stage in CORPUS_STAGES else "results"),
        "description": inspect.getdoc(stage.build),
        "deps": [read.name for read in stage.reads] + [file.name for file in stage.files if file in OBSERVED],
        "check_specs": checks,
        "code_version": code_hash(),
        "metadata": {"dagster/column_schema": metadata.column_schema(stage.tables[0])},
    }


def built_for(context: dg.AssetExecutionContext, project: Project, stage: Stage) -> Built:
    """With all that it needs. Only `tcmqa run` may publish before each model that can be asked has had its turn."""
    if release in stage.lineage() and not is_by_command(context.run) and not release.found(project):
        for earlier in release.reads:
            for model in earlier.partitions(project):
                earlier(project, model)
        if awaited := wishes.awaited_models(context.instance, project):
            raise TcmqaError(
                f"`latest` waits for {', '.join(awaited)}, which can still be asked. Materialise those partitions of "
                "predictions, or let the sensors do so. `tcmqa run --model KEY` publishes without waiting"
            )
    return stage(project, try_again=context.op_def.name == stage.name)


def _events(
    context: dg.AssetExecutionContext, project: Project, stage: Stage, model: str | None = None, **facts: Any
) -> Iterator[Any]:
    built = project.seen[stage, model]
    if stage is release:
        facts["path"] = dg.MetadataValue.path(project.results / f"{built.facts['name']}.duckdb")
    if stage is report:
        facts["path"] = dg.MetadataValue.path(report_folder(project.root, release(project).facts["name"]))
    yield dg.MaterializeResult(
        metadata=metadata.of_stage(project, stage, built) | facts,
        data_version=dg.DataVersion(built.fingerprint),
        tags=history.version_tags(context.instance, project, stage, built),
    )
    yield from history.check_results(stage, built)


def _asset_of(stage: Stage) -> dg.AssetsDefinition:
    @dg.asset(**_declared(stage))  # type: ignore[untyped-decorator]
    def materialise(context: dg.AssetExecutionContext, project: ProjectResource) -> Iterator[Any]:
        with project.opened(context) as opened:
            project.recorded.add((stage, None))
            try:
                built_for(context, opened, stage)
            except Exception as error:
                history.catch_up(context, opened, project.recorded)
                if isinstance(error, CheckFailed) and (stage, None) in opened.seen:
                    yield from _events(context, opened, stage)
                raise
            history.catch_up(context, opened, project.recorded)
            yield from _events(context, opened, stage)

    return cast("dg.AssetsDefinition", materialise)


@dg.asset(partitions_def=MODELS, pool=POOL, **_declared(predictions))  # type: ignore[untyped-decorator]
def _predictions(context: dg.AssetExecutionContext, config: Asking, project: ProjectResource) -> Iterator[Any]:
    model = context.partition_key
    with project.opened(context) as opened:
        require_model(opened, model)
        project.recorded.add((predictions, model))
        try:
            corpus(opened)
            history.catch_up(context, opened, project.recorded)  # now, since asking may take days
            asked = predict(opened, model, config.force, tuple(config.ask_again))
        except ModelError as error:
            if not corpus.found(opened):  # it was the extracting model that failed
                raise
            shown = metadata.of_stage(opened, predictions, predictions(opened, model))
            context.log_event(dg.AssetObservation(predictions.name, "It failed", {"cause": str(error)} | shown, model))
            raise
        finally:
            history.catch_up(context, opened, project.recorded)
        missing = predictions(opened, model).facts["missing"]
        yield from _events(context, opened, predictions, model, asked=asked, missing=missing)


ASSETS = [_predictions, *(_asset_of(stage) for stage in STAGES if stage is not predictions)]
