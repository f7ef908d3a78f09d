"""The one declaration of a stage. Its cache key, its Dagster asset and whether it is due all follow from it."""

import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

from pydantic import TypeAdapter

from tcmqa.core.code_version import code_hash
from tcmqa.core.helpers import helped
from tcmqa.core.progress import track
from tcmqa.core.project import Folders, Project
from tcmqa.core.storage.files import digest, remove
from tcmqa.core.storage.outputs import Built, Output, ensure_output, find_output
from tcmqa.errors import TcmqaError
from tcmqa_schemas.tables import TableRow

Value = TypeVar("Value")
_ANY_VALUE: TypeAdapter[Any] = TypeAdapter(Any)


def version_of(value: Any) -> str:
    """A hash of records and settings, in which order counts, and whether a setting was given."""
    return digest(json.dumps(_ANY_VALUE.dump_python(value, exclude_unset=True), default=str))


class Observed(Generic[Value]):
    """Decorates a function that looks at a project's files. It parses no document and asks no model, so that sensors
    can call it. A stage is keyed by the very value that it gets."""

    def __init__(self, look: Callable[..., Value]) -> None:
        self.name, self.description, self._look = look.__name__, inspect.getdoc(look), look
        self._is_per_model = "model" in inspect.signature(look).parameters

    def __call__(self, project: Project, model: str | None = None) -> Value:
        model = model if self._is_per_model else None
        if (self, model) not in project.seen:
            project.seen[self, model] = self._look(project, model) if model else self._look(project)
        return cast("Value", project.seen[self, model])


@dataclass(frozen=True)
class Check:
    """`find` takes `built` and any of the stage's inputs, and returns what is wrong. Only a blocking one stops runs."""

    find: Callable[..., list[str]]
    is_blocking: bool

    @property
    def name(self) -> str:
        return self.find.__name__

    def run(self, given: dict[str, Any]) -> list[str]:
        return self.find(**{name: given[name] for name in inspect.signature(self.find).parameters})


blocking = partial(Check, is_blocking=True)
warning = partial(Check, is_blocking=False)


class CheckFailed(TcmqaError):
    """Nothing may be built on what a stage has made."""


class Part(NamedTuple):
    name: str
    inputs: Any
    build: Callable[[], Output]
    input_bytes: int = 0  # given only if `build` can be pickled, and may run in another process


class Workbench(Folders):
    """Where a stage keeps what outlives one build of it."""

    def __init__(self, root: Path, stage: str, key: str, limit: int | None) -> None:
        super().__init__(root)
        self.key, self.limit = key, limit
        self._parts = self.cache / ("limited-parts" if limit else "parts") / stage
        self._parts_used: set[str] = set()
        self.pinned: list[Path] = []

    def pin(self, path: Path) -> Path:
        """A file that the stage may write as well as read. Any other change to it makes the stage due."""
        self.pinned.append(path)
        return path

    def part_folder(self, name: str, inputs: Any, code: Sequence[str] = ()) -> Path:
        self._parts_used.add(name)
        return self._parts / name / digest(version_of(inputs), self.limit, code_hash(*code))

    def part(self, name: str, inputs: Any, build: Callable[[], Output]) -> Built:
        """A piece of the work, such as one document's, that is redone only when its own inputs change."""
        folder = self.part_folder(name, inputs)
        return find_output(folder) or ensure_output(folder, build)

    def parts(self, label: str, wanted: Sequence[Part]) -> dict[str, Built]:
        """By name. Much work is shared among the cores."""
        folders = {part.name: self.part_folder(part.name, part.inputs) for part in wanted}
        built = {name: found for name, folder in folders.items() if (found := find_output(folder))}
        due = [part for part in wanted if part.name not in built]
        jobs = [partial(ensure_output, folders[part.name], part.build) for part in due]
        with helped(jobs, sum(part.input_bytes for part in due)), track(label, len(due)) as advance:
            for part, job in zip(due, jobs, strict=True):
                built[part.name] = job()
                advance(1)
        return {name: built[name] for name in folders}

    def drop_unused_parts(self) -> None:
        for folder in self._parts.glob("*"):
            if folder.name not in self._parts_used:
                remove(folder)


@dataclass(frozen=True, eq=False)
class Stage:
    """`build` gets `work`, and each input under its name. A per-model stage gets `model` too, and is read by others
    as a dict by model."""

    build: Callable[..., Output]
    tables: Sequence[type[TableRow]]  # the first is what its description counts
    reads: Sequence["Stage"] = ()
    config: Sequence[str] = ()  # sections, or single settings such as study.raters
    files: Sequence[Observed[Any]] = ()
    checks: Sequence[Check] = ()
    is_per_model: bool = False
    takes_limit: bool = False

    @property
    def name(self) -> str:
        return self.build.__name__

    @property
    def is_limited(self) -> bool:
        return self.takes_limit or any(stage.is_limited for stage in self.reads)

    def lineage(self) -> list["Stage"]:
        """All that it is made from, in the order of building, and then itself."""
        return list(dict.fromkeys([*(earlier for stage in self.reads for earlier in stage.lineage()), self]))

    def partitions(self, project: Project) -> Sequence[str | None]:
        return project.config.scored_models if self.is_per_model else [None]

    def __call__(self, project: Project, model: str | None = None, *, try_again: bool = False) -> Built:
        """Its output for the project as it is, built if need be. Raises `CheckFailed` for it or any stage before."""
        built = project.seen.get((self, model))
        if not built:
            for stage, partition in self._upstream(project):
                stage(project, partition)
            built = self.found(project, model)
        if not built or (built.is_provisional and try_again):
            built = project.seen[self, model] = self._make(project, model)
        for check in self.failed_checks(built):
            found = "; ".join(built.violations[check.name][:5])
            raise CheckFailed(f"the check {check.name} failed on {self.name}, so nothing was published: {found}")
        return built

    def failed_checks(self, built: Built) -> list[Check]:
        return [check for check in self.checks if check.is_blocking and built.violations[check.name]]

    def found(self, project: Project, model: str | None = None) -> Built | None:
        """Its output for the project as it is, if that has been built. This builds nothing."""
        if (self, model) not in project.seen:
            key = self.key(project, model)
            if not key or not (built := find_output(self._home(project, model) / key)):
                return None
            project.seen[self, model] = built
        return cast("Built | None", project.seen[self, model])

    def key(self, project: Project, model: str | None = None) -> str | None:
        """None while a stage before it is not built, or has failed a check."""
        read = []
        for stage, partition in self._upstream(project):
            built = stage.found(project, partition)
            if not built or stage.failed_checks(built):
                return None
            read.append((partition, built.fingerprint))
        return digest(read, version_of(self._own_inputs(project, model)), self._limit(project), code_hash())

    def _upstream(self, project: Project) -> Iterator[tuple["Stage", str | None]]:
        return ((stage, partition) for stage in self.reads for partition in stage.partitions(project))

    def _own_inputs(self, project: Project, model: str | None) -> dict[str, Any]:
        settings = {name.rpartition(".")[2]: attrgetter(name)(project.config) for name in self.config}
        files = {observed.name: observed(project, model) for observed in self.files}
        return settings | files | ({"model": model} if model else {})

    def _limit(self, project: Project) -> int | None:
        return project.limit if self.is_limited else None

    def _home(self, project: Project, model: str | None) -> Path:
        """What a limit changes is kept apart, so that a trial run evicts nothing."""
        return project.cache / ("limited" if self._limit(project) else "stages") / self.name / (model or "")

    def _make(self, project: Project, model: str | None) -> Built:
        work = Workbench(project.root, self.name, str(self.key(project, model)), self._limit(project))
        given = self._own_inputs(project, model) | {"work": work}
        for stage in self.reads:
            outputs = {partition: stage(project, partition) for partition in stage.partitions(project)}
            given[stage.name] = outputs if stage.is_per_model else outputs[None]

        def build() -> Output:
            output = self.build(**given)
            assert set(output.tables) <= set(self.tables), f"{self.name} made a table that it does not declare"
            if not self.is_per_model:  # models share their parts
                work.drop_unused_parts()
            tables = {record: output.tables.get(record, []) for record in self.tables}
            return replace(output, tables=tables, pinned=work.pinned)

        def check(built: Built) -> dict[str, list[str]]:
            return {check.name: check.run(given | {"built": built}) for check in self.checks}

        return ensure_output(self._home(project, model) / work.key, build, check)


def stage(**declaration: Any) -> Callable[[Callable[..., Output]], Stage]:
    """Takes the fields of `Stage`. The function's docstring describes the asset."""
    return lambda build: Stage(build, **declaration)
