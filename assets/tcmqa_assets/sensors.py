"""Keep the leaderboard current. Each sensor compares what is built with what is wanted, and remembers nothing."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import dagster as dg

from tcmqa.core.code_version import look_at_code_again
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.attempts import ModelState, last_attempt, model_state
from tcmqa_assets import jobs, wishes
from tcmqa_assets.instance import MODELS
from tcmqa_assets.resources import ProjectResource
from tcmqa_assets.runs import tidy_up_unless_busy, unfinished_runs

_SETTINGS = {"minimum_interval_seconds": 10, "default_status": dg.DefaultSensorStatus.RUNNING}
Evaluate = Callable[[dg.DagsterInstance, Project], dg.SensorResult]


def _watching(job: object) -> Callable[[Evaluate], dg.SensorDefinition]:
    """A mistake in the config or the decisions is raised, and so fails the tick."""

    def define(evaluate: Evaluate) -> dg.SensorDefinition:
        @wraps(evaluate, assigned=("__name__", "__doc__"), updated=())
        def tick(context: dg.SensorEvaluationContext, project: ProjectResource) -> dg.SensorResult:
            look_at_code_again()
            opened = project.load()
            if not tidy_up_unless_busy(context.instance, opened):
                return _skip("`tcmqa run` is at work")
            return evaluate(context.instance, opened)

        del tick.__wrapped__  # Dagster reads the signature to supply the resource
        return dg.sensor(job=job, description=evaluate.__doc__, **_SETTINGS)(tick)  # type: ignore[arg-type]

    return define


def _skip(reason: str, **more: Any) -> dg.SensorResult:
    return dg.SensorResult(skip_reason=reason, **more)


def _granted(instance: dg.DagsterInstance, wish: wishes.Wish | None) -> dg.SensorResult:
    if not wish:
        return _skip("up to date")
    reason = wish.held_back(instance)
    return _skip(reason) if reason else dg.SensorResult([wish.request()])


def _has_corpus(project: Project) -> bool:
    return corpus.found(project) is not None


@_watching(jobs.build_corpus)
def sources_changed(instance: dg.DagsterInstance, project: Project) -> dg.SensorResult:
    """Builds the corpus whenever it is not that of the sources, their settings and the corrections."""
    if any("dagster/partition" not in run.tags for run in unfinished_runs(instance)):  # a model may take days
        return _skip("a run is still going")
    return _granted(instance, wishes.corpus_wish(instance, project))


@_watching(jobs.ask_model)
def models_changed(instance: dg.DagsterInstance, project: Project) -> dg.SensorResult:
    """Gives each model entry a partition, and runs those whose replies are not those of the corpus."""
    keys, known = project.config.scored_models, instance.get_dynamic_partitions(str(MODELS.name))
    partitions: list[Any] = [
        MODELS.build_add_request([key for key in keys if key not in known]),
        MODELS.build_delete_request([key for key in known if key not in keys]),
    ]
    running = unfinished_runs(instance)
    if not _has_corpus(project) or any(run.job_name == jobs.build_corpus.name for run in running):
        return _skip("waiting for the corpus", dynamic_partitions_requests=partitions)
    busy = {run.tags.get("dagster/partition") for run in running}
    held_back = {wish: wish.held_back(instance) for wish in wishes.model_wishes(instance, project)}
    if requests := [wish.request() for wish, reason in held_back.items() if not reason and wish.model not in busy]:
        return dg.SensorResult(requests, dynamic_partitions_requests=partitions)
    reasons = [reason or f"{wish.model} is being asked" for wish, reason in held_back.items()]
    for key in keys:
        if model_state(project, key) == ModelState.FAILED:
            last = last_attempt(project, key)
            standing = "has stopped" if last.is_out_of_budget else "failed, and waits for a change or a backfill"
            reasons.append(f"{key} {standing}: {last.error}")
    return _skip("; ".join(reasons) or "up to date", dynamic_partitions_requests=partitions)


@_watching(jobs.publish_results)
def results_changed(instance: dg.DagsterInstance, project: Project) -> dg.SensorResult:
    """Publishes whenever the release is not that of the project, once no model is due."""
    if not _has_corpus(project):
        return _skip("waiting for the corpus")
    if due := [str(wish.model) for wish in wishes.model_wishes(instance, project) if not wish.held_back(instance)]:
        return _skip(f"waiting for {', '.join(due)}")
    if unfinished_runs(instance):
        return _skip("a run is still going")
    return _granted(instance, wishes.results_wish(instance, project))


SENSORS = [sources_changed, models_changed, results_changed]
