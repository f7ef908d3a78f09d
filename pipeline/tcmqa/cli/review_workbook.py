"""review export and review import."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tcmqa.cli import common
from tcmqa.cli.common import ProjectOption, clipped, say, show_table
from tcmqa.errors import UsageError

if TYPE_CHECKING:
    from tcmqa.web.desk.workbook_import import Change

app = typer.Typer()


class Language(StrEnum):
    simplified = "zh-Hans"
    traditional = "zh-Hant"
    english = "en"


@app.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE.xlsx")],
    project: ProjectOption = None,
    language: Language = Language.simplified,
    kind: Annotated[str, typer.Option(help="Only one kind, such as held or rejected.")] = "",
    source: Annotated[str, typer.Option(help="Only one file, by its path under sources/.")] = "",
) -> None:
    """Write the queue as a workbook with pictures of the pages, for an expert to fill in."""
    from tcmqa.release.review.names import KIND_NAMES
    from tcmqa.release.review.queue import Queue
    from tcmqa.web.desk.workbook_export import write_workbook

    if file.suffix.lower() != ".xlsx" or file.exists():
        raise UsageError(f"name a new .xlsx file; {file} " + ("may hold verdicts" if file.exists() else "is none"))
    if kind not in ("", *KIND_NAMES):
        raise UsageError(f'"{kind}" is no kind; choose from {", ".join(KIND_NAMES)}')
    with common.open_results(project) as results, common.progress_bars():
        if source and not results.value("SELECT 1 FROM documents WHERE path = ?", source):
            raise UsageError(f'"{source}" is no file under sources/')
        count = write_workbook(Queue(common.open_project(project), results), file, language.value, kind, source)
        has_closed_text = results.value("SELECT 1 FROM documents WHERE NOT redistribute")
    say(f"Wrote {count:,} rows to {file}. Take it back with `tcmqa review import {file}`.")
    if has_closed_text:
        say("It shows closed sources too, so send it only to someone who may see them.", "yellow")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE.xlsx")],
    project: ProjectOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Write the decisions without asking.")] = False,
) -> None:
    """Show what a filled-in workbook would change, and then write its decisions."""
    from tcmqa.release.review.queue import Queue
    from tcmqa.release.review.rulings import record
    from tcmqa.web.desk.workbook_import import read_workbook

    with common.open_results(project) as results:
        queue = Queue(common.open_project(project), results)
        found = read_workbook(queue, file)
        rows = ([c.place, c.ruling.entry, clipped(c.before.question, 20), _what_changes(c)] for c in found.changes)
        show_table(f"To be written: {len(found.changes)}", ["row", "id", "question", "decision"], rows)
        for title, faults in (("Unclear", found.unclear), ("Out of date", found.out_of_date)):
            for place, why in faults:
                say(f"{title}: {place}: {why}", "yellow")
        counts = (
            f"{len(found.unclear)} unclear, {len(found.out_of_date)} out of date, {found.undecided} without a verdict"
        )
        say(f"{len(found.changes)} to be written; {counts}.")
        if found.changes and (yes or (sys.stdin.isatty() and typer.confirm("Write them?"))):
            record(queue, [change.ruling for change in found.changes])
            say("Written to decisions.toml. The next run applies them, and `tcmqa review undo` takes them back.")
        elif found.changes:
            say("Nothing was written. Add --yes to write them.")
    if found.unclear:
        raise typer.Exit(1)


def _what_changes(change: "Change") -> str:
    from tcmqa.core.text.letters import LETTERS, key_text

    written, before = change.entry.model_dump(exclude_defaults=True), change.before
    parts = [written.get("action") or written["verdict"]]
    if "answer" in written:
        parts.append(
            f"key {clipped(before.key) or 'none'} → {key_text(written['answer'], written.get('also_right', ''))}"
        )
    if written.get("question", before.question) != before.question:
        parts.append(f"question → {written['question']}")
    options, shown = written.get("options", {}), dict(zip(LETTERS, before.options, strict=False))
    for letter, text in options.items() if isinstance(options, dict) else zip(LETTERS, options, strict=False):
        if text != shown.get(letter):
            parts.append(f"{letter}: {shown.get(letter, '')} → {text}")
    return "; ".join([*parts, *filter(None, [written.get("defect")])])
