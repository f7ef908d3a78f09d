"""A project's Dagster instance, which `tcmqa run`, the UI and workers share."""

from typing import Any

import dagster as dg
import yaml

from tcmqa.core.project import Project
from tcmqa.core.storage.files import locked, replacing, write_text

MODELS = dg.DynamicPartitionsDefinition(name="models")
POOL = "models"


def open_instance(project: Project) -> dg.DagsterInstance:
    home, settings = project.dagster_home, yaml.safe_dump(_settings(project))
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
        for removed in set(instance.get_dynamic_partitions(str(MODELS.name))) - set(project.config.scored_models):
            instance.delete_dynamic_partition(str(MODELS.name), removed)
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
