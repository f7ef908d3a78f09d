"""The library's one way to Dagster: by the code location's name, as `dagster` itself finds it."""

from importlib import import_module
from typing import Any

from tcmqa.errors import UsageError
from tcmqa.models.entries import require_model
from tcmqa.project import Project
from tcmqa.release.results import LATEST, PARTIAL


def launching() -> Any:
    return import_module("tcmqa_assets.launching")


def run_project(project: Project, models: list[str], force: bool) -> tuple[str, dict[str, str]]:
    """Returns the release that the run published, and each failed model's reason."""
    if project.limit is not None and project.limit < 1:
        raise UsageError("the limit must be at least 1")
    for key in models:
        require_model(project, key)
        if key not in project.config.scored_models:
            raise UsageError(f'the model "{key}" has no protocols, so it only extracts')
    failures = launching().run_pipeline(project, models, force)
    return PARTIAL if project.limit else LATEST, failures
