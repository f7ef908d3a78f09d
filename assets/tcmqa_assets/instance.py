"""A project's Dagster instance, which `tcmqa run`, the UI and workers share."""

from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock, Timeout

from tcmqa.project import Project
from tcmqa.storage.files import locked, replacing, write_text
from tcmqa_assets.inference import MODELS, POOL

COMMAND_TAG = {"tcmqa/command": "run"}
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


def instance_home(project: Project) -> Path:
    return project.cache / "dagster"


def open_instance(project: Project) -> dg.DagsterInstance:
    home, settings = instance_home(project), yaml.safe_dump(_settings(project))
    with locked(project.lock("instance")):
        if not (home / "dagster.yaml").exists():
            with replacing(home) as temporary:  # a half-made database would stay broken
                write_text(temporary / "dagster.yaml", settings)
                with dg.DagsterInstance.from_config(str(temporary)) as new:
                    new.get_runs_count()
                    new.get_dynamic_partitions(str(MODELS.name))
        elif (home / "dagster.yaml").read_text(encoding="utf-8") != settings:
            write_text(home / "dagster.yaml", settings)
        instance = dg.DagsterInstance.from_config(str(home))
        # The default limit alone does not hold on a fresh instance.
        instance.event_log_storage.set_concurrency_slots(POOL, project.config.cluster.parallel_models)
        instance.add_dynamic_partitions(str(MODELS.name), project.config.scored_models)
    return instance


def _settings(project: Project) -> dict[str, Any]:
    """A dagster.yaml in the project overrides these, for instance to keep runs in PostgreSQL."""
    own = project.root / "dagster.yaml"
    return {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
        "concurrency": {"pools": {"granularity": "run", "default_limit": project.config.cluster.parallel_models}},
        "run_monitoring": {"enabled": True, "start_timeout_seconds": 600},
    } | (yaml.safe_load(own.read_text(encoding="utf-8")) or {} if own.exists() else {})


def is_command_running(project: Project) -> bool:
    lock = project.lock("run.lock")
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def clear_dead_runs(instance: dg.DagsterInstance, of_the_ui: bool = False) -> None:
    """A killed run stays `started` and blocks the models' pool. Call only while no such run can be alive."""
    for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)):
        by_command = COMMAND_TAG.items() <= run.tags.items()
        if by_command != of_the_ui and (by_command or run.status != dg.DagsterRunStatus.QUEUED):
            instance.report_run_failed(run, "Its process is gone")
