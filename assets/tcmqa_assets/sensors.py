"""Keep the leaderboard current: changed sources rebuild the corpus, that or a changed entry asks a model, and
anything new is published."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import dagster as dg

from tcmqa import freshness
from tcmqa.errors import TcmqaError
from tcmqa.project import Project
from tcmqa_assets import jobs
from tcmqa_assets.inference import MODELS
from tcmqa_assets.instance import UNFINISHED, clear_dead_runs, is_command_running
from tcmqa_assets.resources import ProjectResource

_SETTINGS = {"minimum_interval_seconds": 15, "default_status": dg.DefaultSensorStatus.RUNNING}
Evaluate = Callable[[dg.SensorEvaluationContext, Project], dg.SensorResult]


def _watching(job: object) -> Callable[[Evaluate], dg.SensorDefinition]:
    def define(evaluate: Evaluate) -> dg.SensorDefinition:
        @wraps(evaluate, assigned=("__name__", "__doc__"), updated=())
        def tick(context: dg.SensorEvaluationContext, project: ProjectResource) -> dg.SensorResult:
            try:
                opened = project.load()
                if is_command_running(opened):
                    return dg.SensorResult(skip_reason="`tcmqa run` is at work")
                clear_dead_runs(context.instance)
                return evaluate(context, opened)
            except TcmqaError as error:
                return dg.SensorResult(skip_reason=str(error))

        del tick.__wrapped__  # Dagster reads the signature to supply the resource
        return dg.sensor(job=job, description=evaluate.__doc__, **_SETTINGS)(tick)  # type: ignore[arg-type]

    return define


def _when_changed(context: dg.SensorEvaluationContext, job_name: str, state: str) -> dg.SensorResult:
    """The cursor, not a run key, remembers the state: a run key is never requested twice, even if a state returns."""
    if state == context.cursor:
        return dg.SensorResult(skip_reason="nothing has changed")
    if context.instance.get_runs_count(dg.RunsFilter(job_name=job_name, statuses=UNFINISHED)):
        return dg.SensorResult(skip_reason="the last run is still going")
    return dg.SensorResult([dg.RunRequest()], cursor=state)


@_watching(jobs.build_corpus)
def sources_changed(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    """Rebuilds the corpus when a source, its settings or a decision changes."""
    if freshness.built_corpus(project):
        return dg.SensorResult(skip_reason="the corpus is up to date", cursor="built")
    return _when_changed(context, jobs.build_corpus.name, freshness.sources_state(project))


@_watching(jobs.ask_model)
def models_changed(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    """Gives each model entry a partition, and asks it when the entry or the corpus has changed."""
    keys, known = project.config.scored_models, context.instance.get_dynamic_partitions(str(MODELS.name))
    partitions: list[Any] = [
        MODELS.build_add_request([key for key in keys if key not in known]),
        MODELS.build_delete_request([key for key in known if key not in keys]),
    ]
    if not (corpus := freshness.built_corpus(project)):
        return dg.SensorResult(skip_reason="waiting for the corpus", dynamic_partitions_requests=partitions)
    seen = json.loads(context.cursor or "{}")
    states = {key: freshness.model_state(project, key, corpus) for key in keys}
    due = freshness.due_models(project, [key for key in keys if seen.get(key) != states[key]])
    return dg.SensorResult(
        [dg.RunRequest(partition_key=key) for key in due],
        cursor=json.dumps(states),
        dynamic_partitions_requests=partitions,
    )


@_watching(jobs.publish_results)
def results_changed(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    """Publishes when a model has finished or failed, or responses, decisions or settings have changed."""
    if not (corpus := freshness.built_corpus(project)):
        return dg.SensorResult(skip_reason="waiting for the corpus")
    return _when_changed(context, jobs.publish_results.name, freshness.results_state(project, corpus))


SENSORS = [sources_changed, models_changed, results_changed]
