"""The library's one way to Dagster: by the code location's name, as `dagster` itself finds it."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from tcmqa.core.project import Project
from tcmqa.core.storage.files import digest, locked, write_text
from tcmqa.errors import UsageError
from tcmqa.evaluation.predictions.attempts import ModelState, model_state
from tcmqa.inference.model_entries import require_model
from tcmqa.release.results import LATEST, PARTIAL
from tcmqa.web.report.report_pages import report

_ASKED_AGAIN = ("empty", "refused", "too_long")


def launching() -> Any:
    return import_module("tcmqa_assets.launching")


def run_project(
    project: Project, models: list[str], force: bool, ask_again: Sequence[str] = ()
) -> tuple[str, dict[str, str]]:
    """Returns the release that the run published, and each failed model's reason."""
    check_call(project, models, ask_again)
    name = PARTIAL if project.limit else LATEST
    with locked(project.lock("run"), "another `tcmqa run` in this project"):
        # Starting Dagster takes longer than finding that there is nothing for it to do.
        if not (models or force or ask_again) and _is_as_last_recorded(Project(project.root, project.limit)):
            return name, {}
        _last_run(project).unlink(missing_ok=True)
        failures = launching().run_pipeline(project, models, force, list(ask_again))
        if not models and (state := _finished_state(Project(project.root, project.limit))):
            write_text(_last_run(project), state)
    return name, failures


def _last_run(project: Project) -> Path:
    return project.cache / "last-run.txt"


def _is_as_last_recorded(project: Project) -> bool:
    return _last_run(project).is_file() and _last_run(project).read_text() == _finished_state(project)


def _finished_state(project: Project) -> str | None:
    """Of every stage, and of Dagster's record of its runs. None while anything is due."""
    runs = project.dagster_home / "history" / "runs.db"
    if not runs.is_file() or (project.root / "dagster.yaml").exists() or not report.found(project):
        return None
    built = [stage(project, model) for stage in report.lineage() for model in stage.partitions(project)]
    models = project.config.scored_models
    if any(one.is_provisional for one in built) or any(
        model_state(project, key) != ModelState.CURRENT for key in models
    ):
        return None
    return digest([one.key for one in built], runs.stat().st_mtime_ns, runs.stat().st_size)


def check_call(project: Project, models: Sequence[str], ask_again: Sequence[str]) -> None:
    if project.limit is not None and project.limit < 1:
        raise UsageError("the limit must be at least 1")
    if unknown := [kind for kind in ask_again if kind not in _ASKED_AGAIN]:
        raise UsageError(f'"{unknown[0]}" is no kind of reply to ask again; there are {", ".join(_ASKED_AGAIN)}')
    for key in models:
        require_model(project, key)
        if key not in project.config.scored_models:
            raise UsageError(f'the model "{key}" has no protocols, so it only extracts')
