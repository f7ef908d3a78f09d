"""A project folder: its config, where things live in it, and the stages built for it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from tcmqa.config import load_config
from tcmqa.storage.files import code_hash
from tcmqa.storage.snapshots import snapshot
from tcmqa.storage.stages import Output, Stage, ensure_stage

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Project:
    """One look at a project. Steps are remembered per instance; make a new one to see later changes."""

    def __init__(self, root: str | Path, limit: int | None = None) -> None:
        self.root = Path(root).expanduser().resolve()
        self.config = load_config(self.root)
        self.limit = limit
        self.sources = self.root / "sources"
        self.responses = self.root / "responses"
        self.replies = self.root / "replies"
        self.pins = self.root / "pins"
        self.studies = self.root / "studies"
        self.results = self.root / "results"
        self.decisions = self.root / "decisions.toml"
        self.cache = self.root / ".tcmqa"
        self.remembered: dict[Any, Any] = {}

    def stage(self, name: str, inputs: dict[str, Any], build: Callable[[], Output]) -> Stage:
        """A stage that is the same with or without a limit."""
        return ensure_stage(self.cache / "stages" / name, {**inputs, "code": code_hash()}, build)

    def limited_stage(self, name: str, inputs: dict[str, Any], build: Callable[[], Output]) -> Stage:
        """A stage that a limit changes. It is kept apart, so that a trial run evicts nothing."""
        return self.stage(f"limited/{name}" if self.limit else name, {**inputs, "limit": self.limit}, build)

    def snapshot(self, file: Path, sha256: str, name: str) -> AbstractContextManager[Path]:
        """What is cached under a file's hash must be read from here."""
        return snapshot(file, sha256, name, self.cache / "snapshots")

    def lock(self, name: str) -> Path:
        return self.cache / "locks" / name


def step(
    function: Callable[Concatenate[Project, Arguments], Result],
) -> Callable[Concatenate[Project, Arguments], Result]:
    """Run once per `Project`. Steps call the steps before them, so any of them is safe to run alone."""

    @wraps(function)
    def remembering(project: Project, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = (function, args, tuple(kwargs.items()))
        if key not in project.remembered:
            project.remembered[key] = function(project, *args, **kwargs)
        return project.remembered[key]

    return remembering
