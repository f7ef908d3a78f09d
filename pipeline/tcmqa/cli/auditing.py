"""trace, verify and inspect."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from tcmqa.cli.common import (
    JsonOption,
    ProjectOption,
    ReleaseOption,
    clipped,
    open_results,
    progress_bars,
    root_of,
    say,
    say_json,
)

app = typer.Typer()


@app.command()
def trace(
    reference: Annotated[str, typer.Argument(metavar="ID", help="A metric id, a model or an item id.")],
    project: ProjectOption = None,
    release: ReleaseOption = "latest",
    as_json: JsonOption = False,
) -> None:
    """Show the way back from a number to its settings, replies and pages."""
    from tcmqa.audit import tracing
    from tcmqa.cli.traces import show_trace

    with open_results(project, release) as results:
        (say_json if as_json else show_trace)(tracing.trace(results, reference))


@app.command()
def verify(project: ProjectOption = None, release: ReleaseOption = "latest", as_json: JsonOption = False) -> None:
    """Recompute every number from the stored replies, and check the sources' hashes."""
    from tcmqa.audit import verifying
    from tcmqa.release.summary import partial_notice

    with open_results(project, release) as results, progress_bars():
        found, partial = verifying.verify(results), partial_notice(results)
    if as_json:
        say_json(asdict(found) | {"ok": found.ok, "is_partial": bool(partial)})
    else:
        for line in [*filter(None, [partial]), *found.differences[:50]]:
            say(line, "red")
        if found.read_otherwise:
            say(
                f"It was made under earlier rules for reading replies. Its readings stand; the present rules would "
                f"read {found.read_otherwise:,} of its replies otherwise, and `tcmqa run` applies them.",
                "yellow",
            )
        verdict = "all hold" if found.ok else f"{len(found.differences)} differences"
        say(
            f"Recomputed {found.numbers:,} numbers and checked {found.files:,} files: {verdict}.",
            "green" if found.ok else "red",
        )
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
    """Show, page by page, what was taken from a file, what was rejected and what was left over."""
    from tcmqa.audit.inspecting import inspect_file

    with progress_bars():
        found = inspect_file(root_of(project), file, options)
    document = found["document"]
    entries = [entry for entry in found["entries"] if page in (None, entry["page"])]
    if as_json:
        say_json(found | {"entries": entries})
        return
    for number, on_page in groupby(entries, lambda entry: entry["page"]):
        say(f"\nPage {number}", "bold")
        for entry in on_page:
            start = f"{entry['line']:>5}  {entry['outcome']:<9}"
            if entry["outcome"] == "taken":
                remarks = "".join(f"  ! {warning}" for warning in entry["warnings"]) + "  (OCR)" * entry["ocr"]
                say(
                    f"{start} {clipped(entry['question'], 60)} [{clipped(' | '.join(entry['options']), 60)}] "
                    f"→ {clipped(entry['answer'])}{remarks}"
                )
            else:
                say(
                    f"{start} {clipped(entry['text'], 60)}  ({entry['reason']})",
                    "red" if entry["outcome"] == "rejected" else "dim",
                )
    counts = ", ".join(
        f"{sum(entry['outcome'] == kind for entry in entries)} {kind}" for kind in ("taken", "rejected", "left over")
    )
    say(
        f"\n{document['path']}: {counts}. Status: "
        f"{document['status']}{'; ' + document['reason'] if document['reason'] else ''}"
    )
