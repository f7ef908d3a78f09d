"""Options and output that commands share. Documents' and models' text is printed as text, never as markup."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, ProgressColumn, TextColumn
from rich.table import Column, Table
from rich.text import Text

from tcmqa.core import progress

if TYPE_CHECKING:
    from tcmqa.core.project import Project
    from tcmqa.release.results import Results

ProjectOption = Annotated[Path | None, typer.Option("--project", help="The project folder.", show_default="here")]
ReleaseOption = Annotated[str, typer.Option("--release", help="latest, partial, or a release's name.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]

DEFAULTS = {"project": Path()}
console, errors = Console(highlight=False), Console(stderr=True, highlight=False)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def root_of(project: Path | None) -> Path:
    return (project or DEFAULTS["project"]).expanduser().resolve()


def open_project(project: Path | None, limit: int | None = None) -> "Project":
    from tcmqa.core.project import Project

    return Project(root_of(project), limit)


def open_results(project: Path | None, name: str = "latest") -> "Results":
    from tcmqa.release.results import Results

    return Results(root_of(project), name)


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", "" if value is None else str(value)), style)


def say(message: str = "", style: str = "", to: Console = console) -> None:
    to.print(plain(message, style), soft_wrap=True)


def say_json(data: Any) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=1, default=str))


def clipped(text: object, width: int = 40) -> str:
    line = " ".join(str("" if text is None else text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def printed_at(row: dict[str, Any]) -> str:
    return f"{row['path']} p.{row['page']} l.{row['line']}"


def show_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    listed = list(rows)
    shown = [at for at in range(len(columns)) if not listed or any(row[at] not in ("", None) for row in listed)]
    for at in shown:
        table.add_column(columns[at], overflow="fold", no_wrap=columns[at].endswith("id"))
    for row in listed:
        table.add_row(*(plain(row[at]) for at in shown))
    say(f"\n{title}", "bold")
    (console if console.is_terminal else Console(width=240, highlight=False)).print(table)


def show_records(title: str, columns: Sequence[str], records: Iterable[dict[str, Any]]) -> None:
    show_table(title, columns, ([record[column] for column in columns] for record in records))


class _Pace(ProgressColumn):
    def __init__(self, task: progress.Task) -> None:
        super().__init__(Column(no_wrap=True))  # on a narrow terminal, the bar gives way
        self._task = task

    def render(self, task: object) -> Text:
        return plain(self._task.pace())


class _Bars(progress.Listener):
    def __init__(self) -> None:
        self._said: set[str] = set()

    def notice(self, message: str) -> None:
        """Once, although each step of a run may come upon it."""
        if message not in self._said:
            self._said.add(message)
            say(message, "yellow", errors)

    @contextmanager
    def track(self, task: progress.Task) -> Iterator[Callable[[], None]]:
        if not errors.is_terminal:
            if task.is_slow:
                say(f"{task.label}: {task.total}", to=errors)
            with progress.in_lines(task, lambda line: say(line, to=errors)) as moved:
                yield moved
            return
        count = MofNCompleteColumn(table_column=Column(no_wrap=True))
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), count, _Pace(task))
        with Progress(*columns, console=errors, transient=not task.is_slow) as bars:
            bar = bars.add_task(task.label, total=task.total)
            yield lambda: bars.update(bar, completed=task.done)


@contextmanager
def progress_bars() -> Iterator[None]:
    with progress.listening(_Bars()):
        yield
