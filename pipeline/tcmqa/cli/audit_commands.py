"""trace, verify and inspect."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from tcmqa.cli import common
from tcmqa.cli.common import JsonOption, ProjectOption, ReleaseOption, clipped, say, say_json

app = typer.Typer()


@app.command()
def trace(
    reference: Annotated[
        str, typer.Argument(metavar="ID", help="A metric id, a model, or the id of an item or a rejection.")
    ],
    project: ProjectOption = None,
    release: ReleaseOption = "latest",
    as_json: JsonOption = False,
) -> None:
    """Show the way back from a number to its settings, replies and pages."""
    from tcmqa.cli.traces import show_trace
    from tcmqa.release import lineage

    with common.open_results(project, release) as results:
        (say_json if as_json else show_trace)(lineage.trace(results, reference))


@app.command()
def verify(project: ProjectOption = None, release: ReleaseOption = "latest", as_json: JsonOption = False) -> None:
    """Recompute every number from the stored replies, and check the sources' hashes."""
    from tcmqa.release import verification
    from tcmqa.release.release_warnings import partial_notice

    with common.open_results(project, release) as results, common.progress_bars():
        found, partial = verification.verify(results), partial_notice(results)
    if as_json:
        say_json(asdict(found) | {"ok": found.ok, "is_partial": bool(partial)})
    else:
        if partial:
            say(partial, "red")
        for line in found.differences[:50]:
            say(line, "red")
        if found.read_otherwise:
            say(
                f"It was made under earlier rules for reading replies. Its readings stand; the present rules would "
                f"read {found.read_otherwise:,} of its replies otherwise, and `tcmqa run` applies them.",
                "yellow",
            )
        count = len(found.differences)
        verdict, colour = ("all hold", "green") if found.ok else (f"{count} difference{'s' * (count > 1)}", "red")
        say(f"Recomputed {found.numbers:,} numbers and checked {found.files:,} files: {verdict}.", colour)
    raise typer.Exit(0 if found.ok else 1)


@app.command()
def inspect(
    file: Path,
    project: ProjectOption = None,
    page: Annotated[int | None, typer.Option(min=1, help="Show only this page.")] = None,
    options: Annotated[
        int | None, typer.Option(min=2, max=10, help="Read it alone, expecting so many options.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show, page by page, what was taken from a file, what is held, and what was rejected or left over."""
    from tcmqa.release.inspection import inspect_file

    with common.progress_bars():
        found = inspect_file(common.root_of(project), file, options)
    document = found["document"]
    entries = [entry for entry in found["entries"] if page in (None, entry["page"])]
    if as_json:
        say_json(found | {"entries": entries})
        return
    for number, on_page in groupby(entries, lambda entry: entry["page"]):
        say(f"\nPage {number}", "bold")
        for entry in on_page:
            _show_entry(entry)
    outcomes = [entry["outcome"] for entry in entries]
    counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("taken", "held", "rejected", "left over"))
    reason = f"; {document['reason']}" if document["reason"] else ""
    say(f"\n{document['path']}: {counts}. Status: {document['status']}{reason}")


def _show_entry(entry: dict[str, Any]) -> None:
    start = f"{entry['line']:>5}  {entry['outcome']:<9}"
    if entry["outcome"] in ("taken", "held"):
        item = f"{clipped(entry['question'], 400)} [{clipped(' | '.join(entry['options']), 400)}]"
        warnings = "".join(f"  ! {warning}" for warning in (*entry["doubts"], *entry["warnings"]))
        style = "yellow" if entry["doubts"] else ""
        say(f"{start} {item} → {clipped(entry['answer'])}{warnings}{'  (OCR)' if entry['ocr'] else ''}", style)
    else:
        style = "red" if entry["outcome"] == "rejected" else "dim"
        say(f"{start} {clipped(entry['text'], 60)}  ({entry['reason']})", style)
