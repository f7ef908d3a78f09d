"""The library's one way to Dagster: by the code location's name, as `dagster` itself finds it."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.inference.model_entries import require_model
from tcmqa.release.results import LATEST, PARTIAL

_ASKED_AGAIN = ("empty", "refused", "too_long")


def launching() -> Any:
    return import_module("tcmqa_assets.launching")


def run_project(
    project: Project, models: list[str], force: bool, ask_again: Sequence[str] = ()
) -> tuple[str, dict[str, str]]:
    """Returns the release that the run published, and each failed model's reason."""
    check_call(project, models, ask_again)
    failures = launching().run_pipeline(project, models, force, list(ask_again))
    return PARTIAL if project.limit else LATEST, failures


def check_call(project: Project, models: Sequence[str], ask_again: Sequence[str]) -> None:
    if project.limit is not None and project.limit < 1:
        raise UsageError("the limit must be at least 1")
    if unknown := [kind for kind in ask_again if kind not in _ASKED_AGAIN]:
        raise UsageError(f'"{unknown[0]}" is no kind of reply to ask again; there are {", ".join(_ASKED_AGAIN)}')
    for key in models:
        require_model(project, key)
        if key not in project.config.scored_models:
            raise UsageError(f'the model "{key}" has no protocols, so it only extracts')
