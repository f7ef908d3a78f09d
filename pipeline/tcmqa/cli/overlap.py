"""overlap: which of the project's items stand in training files."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tcmqa.cli import common
from tcmqa.cli.common import JsonOption, ProjectOption, clipped, errors, say, say_json, show_table
from tcmqa.errors import UsageError

if TYPE_CHECKING:
    from tcmqa.evaluation.overlap.surveys import Survey

app = typer.Typer()


@app.command()
def overlap(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Training files, folders or globs.")],
    project: ProjectOption = None,
    clean: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each file here, without the records that hold an item.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="With --clean, also leave out a question alone or the options alone.")
    ] = False,
    show: Annotated[int, typer.Option(min=0, help="How many hits to list.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Find the project's items in training files, and write the files without them."""
    from tcmqa.evaluation.overlap.surveys import survey

    if strict and not clean:
        raise UsageError("--strict says what --clean leaves out; give --clean DIR too")
    with common.progress_bars():
        found = survey(common.open_project(project), files, clean, strict)
    if as_json:
        say_json(_as_json(found))
    else:
        _show(found, show)
    for file in found.files:
        if reason := file.findings.condition.reason:
            say(f"{file.path}: {reason}", "yellow" if file.is_sound else "red", errors)
        if file.why_no_copy:
            say(f"{file.path}: no clean copy was written, since {file.why_no_copy}", "red", errors)
    raise typer.Exit(0 if all(file.is_sound for file in found.files) else 1)


def _as_json(found: "Survey") -> dict[str, Any]:
    files, hits = [], []
    for file in found.files:
        described = asdict(file)
        findings = described.pop("findings")
        hits += [{"path": file.path} | hit for hit in findings.pop("hits")]
        files.append(described | findings.pop("condition") | findings)
    counts = {"items": len(found.questions), "seen": len(found.seen)}
    return counts | {"unsought": found.unsought, "files": files, "hits": hits}


def _show(found: "Survey", most_hits: int) -> None:
    from tcmqa.evaluation.overlap.findings import HITS_KEPT, KINDS, SEEN

    rows = [
        [file.path, file.findings.condition.status, f"{file.findings.condition.records:,}"]
        + [f"{file.findings.items_by_kind.get(kind, 0):,}" for kind in KINDS]
        for file in found.files
    ]
    show_table("Items in each file, by their strongest kind of hit", ["file", "status", "records", *KINDS], rows)
    hits = [(file.path, hit) for file in found.files for hit in file.findings.hits]
    hits.sort(key=lambda placed: placed[1].kind not in SEEN)
    if hits and most_hits:
        listed = [
            [f"{path}:{hit.line}", hit.kind, hit.item_id, clipped(found.questions[hit.item_id]), f"{hit.repeats:,}"]
            for path, hit in islice(hits, most_hits)
        ]
        show_table("Hits", ["place", "kind", "item_id", "question", "times"], listed)
        if len(hits) > most_hits or any(hit.repeats > HITS_KEPT for _, hit in hits):
            say(f"These are the first. --json lists up to {HITS_KEPT} per item and file.")
    unread = sum(file.may_hold_more for file in found.files)
    but = f"; {unread:,} of the files could not be searched in full, so there may be more" if unread else ""
    say(f"\n{len(found.seen):,} of {len(found.questions):,} items stand there with their answers{but}.", "bold")
    if found.unsought:
        say(f"{len(found.unsought):,} items have too little text to be sought; --json names them.", "yellow")
    for file in found.files:
        if file.copy:
            say(f"Wrote {file.copy}, leaving out {file.removed:,} of its records or lines.")
