"""Which of Dagster's runs are alive. A killed one stays `started`, and would block its sensor and the models' pool."""

import time
from contextlib import suppress

import dagster as dg
import psutil
from filelock import FileLock, Timeout

from tcmqa.core.project import Project

COMMAND_TAG = {"tcmqa/command": "run"}
PARTIAL_TAG = "tcmqa/partial"
CAUSE_TAG = "tcmqa/cause"  # on a run that failed by itself, rather than being killed
_ACTIVE = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
_SECONDS_TO_START = 60


def is_by_command(run: dg.DagsterRun) -> bool:
    return COMMAND_TAG.items() <= run.tags.items()


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED, *_ACTIVE])))


def tidy_up_unless_busy(
    instance: dg.DagsterInstance, project: Project, seconds_to_start: float = _SECONDS_TO_START
) -> bool:
    """False if `tcmqa run` is at work. Its lock is held, so that one which starts now is not taken for dead."""
    path = project.lock("run.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(Timeout), FileLock(path, timeout=0.5):
        clear_dead_runs(instance, seconds_to_start)
        return True
    return False


def clear_dead_runs(instance: dg.DagsterInstance, seconds_to_start: float = _SECONDS_TO_START) -> None:
    """Call only while no other `tcmqa run` is at work."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=_ACTIVE)):
        run = record.dagster_run
        if is_by_command(run) or _is_gone(instance, record, seconds_to_start):
            run = instance.get_run_by_id(run.run_id) or run  # it may just have ended
            if not run.is_finished:
                instance.report_run_failed(run, "Its process is gone")


def _is_gone(instance: dg.DagsterInstance, record: dg.RunRecord, seconds_to_start: float) -> bool:
    if not isinstance(instance.run_launcher, dg.DefaultRunLauncher):
        return False  # it runs elsewhere, and Dagster's run monitoring watches it
    started = instance.all_logs(record.dagster_run.run_id, dg.DagsterEventType.RUN_START)
    if not started:
        launched = record.update_timestamp.timestamp()
        return launched < min(psutil.Process().create_time(), time.time() - seconds_to_start)
    try:
        process = psutil.Process(started[-1].get_dagster_event().pid)
        is_a_namesake = process.create_time() > started[-1].timestamp + _SECONDS_TO_START
        return bool(is_a_namesake or process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
