"""The project that assets act on."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import PrivateAttr

from tcmqa.core import progress
from tcmqa.core.config import CONFIG_NAME
from tcmqa.core.project import Project
from tcmqa.errors import UsageError, explain
from tcmqa_assets.instance import MODELS
from tcmqa_assets.runs import CAUSE_TAG

PROJECT_VARIABLE = "TCMQA_PROJECT"
_CAUSE_CHARACTERS = 300


def default_root() -> Path:
    """The variable, else the current folder; in a clone of tcmqa, the project that `make demo` made."""
    here = Path.cwd()
    demo = here / "tcmqa-demo"
    return Path(
        os.environ.get(PROJECT_VARIABLE) or (demo if demo.is_dir() and not (here / CONFIG_NAME).exists() else here)
    )


class _Log(progress.Listener):
    def __init__(self, log: Any) -> None:
        self._log = log

    def notice(self, message: str) -> None:
        self._log.warning(message)

    @contextmanager
    def track(self, task: progress.Task) -> Iterator[Callable[[], None]]:
        with progress.in_lines(task, self._log.info) as moved:
            yield moved


class ProjectResource(dg.ConfigurableResource["ProjectResource"]):
    """A folder with tcmqa.toml. With `limit`, at most so many items per task are scored, as a partial release."""

    root: str
    limit: int | None = None
    _look: Project | None = PrivateAttr(None)
    _recorded: set[Any] = PrivateAttr(default_factory=set)

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        self._look, self._recorded = None, set()

    @property
    def recorded(self) -> set[Any]:
        """The inputs and stages that this run has told Dagster of."""
        return self._recorded

    def load(self) -> Project:
        return Project(self.root, self.limit)

    @contextmanager
    def opened(self, context: Any) -> Iterator[Project]:
        """One look for the whole run, so that a file saved meanwhile cannot set its steps at odds.

        Sends progress to the run's log, and shows a failure by its plain message.
        """
        try:
            with progress.listening(_Log(context.log)):
                if not self._look:
                    self._look = self.load()
                    # With no daemon, nothing else would give a new model its partition.
                    context.instance.add_dynamic_partitions(str(MODELS.name), self._look.config.scored_models)
                yield self._look
        except Exception as error:
            with suppress(Exception):  # as on a full disk, which is then the cause to tell
                context.instance.add_run_tags(context.run.run_id, {CAUSE_TAG: explain(error)[:_CAUSE_CHARACTERS]})
            raise dg.Failure(explain(error), {"wrong_usage": isinstance(error, UsageError)}) from error
