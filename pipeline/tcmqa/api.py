"""The Python API: what the commands do, with pandas frames as results."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tcmqa.core.config.config_edits import create_project
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.evaluation.predictions.due_requests import ModelPlan
from tcmqa.orchestration import run_project
from tcmqa.release.diff import compare
from tcmqa.release.lineage import trace
from tcmqa.release.release_warnings import input_warnings, model_warnings, partial_notice
from tcmqa.release.results import LATEST, Results
from tcmqa.release.verification import verify
from tcmqa.run_plan import plan_run


class Release:
    """Published results, read-only. Get one from `run` or `open_release`."""

    def __init__(self, results: Results) -> None:
        self._results = results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._results.close()

    @property
    def is_partial(self) -> bool:
        """Whether it comes from a run with a limit."""
        return bool(self._results.info["is_partial"])

    @property
    def warnings(self) -> list[str]:
        """What `tcmqa run` points out: rejected input, failed models, models at chance."""
        results = self._results
        return [*filter(None, [partial_notice(results)]), *input_warnings(results), *model_warnings(results)]

    def leaderboard(self) -> pd.DataFrame:
        return self.table("leaderboard")

    def table(self, name: str) -> pd.DataFrame:
        """Any table or view of docs/tables.md."""
        known = [row["name"] for row in self._results.rows("SHOW TABLES")]
        if name not in known:
            raise UsageError(f'there is no table "{name}"; there are {", ".join(known)}')
        return self.query(f'FROM "{name}"')

    def query(self, sql: str, *parameters: Any) -> pd.DataFrame:
        """DuckDB SQL, with `?` for each parameter."""
        return self._results.arrow(sql, *parameters).to_pandas()

    def trace(self, reference: str) -> dict[str, Any]:
        """What `tcmqa trace --json` prints for a metric id, model or item id, with its lists as frames."""
        found = trace(self._results, reference)
        return {name: pd.DataFrame(part) if isinstance(part, list) else part for name, part in found.items()}

    def verify(self) -> pd.DataFrame:
        """One row per difference; empty if every number and file holds."""
        return pd.DataFrame({"difference": verify(self._results).differences})

    def diff(self, later: "Release") -> pd.DataFrame:
        """The numbers that differ in the later release, each with its causes, and a score with its change split."""
        columns = ["metric_id", "model", "protocol", "task", "metric", "slice", "before", "after", "why", "split"]
        return pd.DataFrame(compare(self._results, later._results).numbers, columns=columns)


@dataclass(frozen=True)
class RunResult:
    release: Release
    failed: dict[str, str]  # model to reason; the other models are published


@dataclass(frozen=True)
class DryRun:
    """What a run would do."""

    stages: list[str]  # that are due
    models: pd.DataFrame  # each one's requests, and estimated tokens and cost


def init(folder: str | Path) -> Path:
    """Make a project: a commented tcmqa.toml, sources/ and responses/."""
    create_project(Path(folder))
    return Path(folder)


def run(
    project: str | Path = ".",
    *,
    models: Sequence[str] = (),
    limit: int | None = None,
    force: bool = False,
    ask_again: Sequence[str] = (),
) -> RunResult:
    """Materialise the pipeline through Dagster and publish. With `models`, only those are asked.

    `ask_again` names kinds of stored reply to ask for anew: empty, refused, too_long.
    """
    opened = Project(project, limit)
    name, failed = run_project(opened, _listed(models), force, _listed(ask_again))
    return RunResult(Release(Results(opened.root, name)), failed)


def dry_run(
    project: str | Path = ".",
    *,
    models: Sequence[str] = (),
    limit: int | None = None,
    force: bool = False,
    ask_again: Sequence[str] = (),
) -> DryRun:
    """What `run` would do with these arguments. It asks no model and publishes nothing."""
    plan = plan_run(Project(project, limit), _listed(models), force, _listed(ask_again))
    return DryRun(plan.stages, pd.DataFrame(plan.models, columns=[column.name for column in fields(ModelPlan)]))


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def open_release(project: str | Path = ".", name: str = LATEST) -> Release:
    """`name` is latest, partial (the last run with a limit), or one given to `tcmqa release`."""
    return Release(Results(Path(project).expanduser().resolve(), name))
