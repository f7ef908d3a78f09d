"""Watch the hub for new models. It only edits the config; the sensors do the rest."""

import dagster as dg

from tcmqa.core.config.settings import Watch
from tcmqa.inference.hub_watch import check_publishers
from tcmqa_assets.resources import ProjectResource


@dg.op
def enter_new_models(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    with project.opened(context) as opened:
        context.log.info(f"New or revised: {', '.join(check_publishers(opened)) or 'none'}")


@dg.job(executor_def=dg.in_process_executor, description="Enter the watched publishers' new models and revisions")
def watch_publishers() -> None:
    enter_new_models()


def hub_schedule(watch: Watch) -> dg.ScheduleDefinition:
    status = dg.DefaultScheduleStatus.RUNNING if watch.publishers else dg.DefaultScheduleStatus.STOPPED
    return dg.ScheduleDefinition(
        name="watch_hub", job=watch_publishers, cron_schedule=watch.cron, default_status=status
    )
