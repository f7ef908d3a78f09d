"""The code location for one project."""

from pathlib import Path

import dagster as dg

from tcmqa.core.config import Config, load_config
from tcmqa.errors import UsageError
from tcmqa_assets import inputs, jobs, published, schedules, sensors, stages
from tcmqa_assets.cluster import celery_executor
from tcmqa_assets.resources import ProjectResource


def build_definitions(root: Path, limit: int | None = None) -> dg.Definitions:
    try:
        config = load_config(root)
    except UsageError:  # the UI still loads; sensors and runs say what is wrong
        config = Config()
    return dg.Definitions(
        assets=[*inputs.ASSETS, *stages.ASSETS, published.published_tables],
        jobs=[jobs.build_corpus, jobs.ask_model, jobs.publish_results, schedules.watch_publishers],
        sensors=sensors.SENSORS,
        schedules=[schedules.hub_schedule(config.watch)],
        resources={"project": ProjectResource(root=str(root), limit=limit)},
        executor=celery_executor(config.cluster.broker) if config.cluster.broker else dg.in_process_executor,
    )


def ask_model_job(root: str, limit: int | None) -> dg.JobDefinition:
    """What a Celery worker calls to rebuild the job."""
    return build_definitions(Path(root), limit).resolve_job_def(jobs.ask_model.name)
