"""review, and the decisions that follow from it."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tcmqa.cli import common
from tcmqa.cli.common import DEFAULTS, JsonOption, ProjectOption, clipped, printed_at, say, say_json, show_table
from tcmqa.errors import UsageError

app = typer.Typer()
ItemArgument = Annotated[str, typer.Argument(help="An item id, or the start of one.")]
ItemsArgument = Annotated[list[str], typer.Argument(help="One or more item ids.")]
Reason = Annotated[str, typer.Option(help="Why; it is published with the decision.")]


class CheckVerdict(StrEnum):
    ok = "ok"
    wrong = "wrong"


@app.callback(invoke_without_command=True)
def review(
    context: typer.Context,
    project: ProjectOption = None,
    limit: Annotated[int, typer.Option(min=1, help="How many of each kind to show.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """List what needs a human: flagged items, conflicts, held items, suspect keys and warnings."""
    DEFAULTS["project"] = project or DEFAULTS["project"]
    if context.invoked_subcommand:
        return
    from tcmqa.release.key_findings import alarm_warnings, key_verdict
    from tcmqa.release.review_desk import review_queue

    with common.open_results(project) as results, common.progress_bars():
        queue = review_queue(common.open_project(project), results)
        alarms, verdict = alarm_warnings(results), key_verdict(results)
    if as_json:
        say_json(queue)
        return
    for alarm in alarms:
        say(f"! {alarm}", "yellow")
    if verdict:
        say(verdict)
    for kind, count in Counter(entry["kind"] for entry in queue).items():
        entries = [entry for entry in queue if entry["kind"] == kind][:limit]
        rows = (
            [
                e["item_id"],
                clipped(e["question"].rpartition("\n")[2], 24),
                clipped(e["answer"], 12),
                clipped(e["why"], 120),
                printed_at(e),
            ]
            for e in entries
        )
        show_table(f"{kind}: {count}", ["item id", "question", "key", "why", "printed at"], rows)
    if queue:
        say("\nLook with `tcmqa trace ID`; decide with `tcmqa review exclude|keep|correct ID --reason …`.")
    else:
        say("Nothing needs review.")


def _decide(project: Path | None, item: str, action: str, reason: str, **correction: Any) -> None:
    from tcmqa.release.review_desk import decide

    with common.open_results(project) as results, common.progress_bars():
        item_id = decide(common.open_project(project), results, item, action, reason, **correction)
    say(f"Written to decisions.toml: {action} {item_id}. The next run applies it.")


@app.command()
def exclude(items: ItemsArgument, reason: Reason, project: ProjectOption = None) -> None:
    """Leave items out of every result."""
    for item in items:
        _decide(project, item, "exclude", reason)


@app.command()
def keep(items: ItemsArgument, reason: Reason, project: ProjectOption = None) -> None:
    """Keep items as they are shown, dismissing their flags and doubts so far."""
    for item in items:
        _decide(project, item, "keep", reason)


@app.command()
def correct(
    item: ItemArgument,
    reason: Reason,
    project: ProjectOption = None,
    answer: Annotated[str | None, typer.Option(help="The right key, in the letters that `trace` shows.")] = None,
    question: Annotated[str | None, typer.Option(help="The question's right text.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="B=TEXT", help="An option's right text; repeatable.")
    ] = None,
) -> None:
    """Correct an item's key or text, dismissing its flags and doubts so far."""
    if any(given[1:2] != "=" or not given[2:].strip() for given in option or []):
        raise UsageError("write an option as its letter, = and its text: --option B=黄芪")
    options = {given[0].upper(): given[2:] for given in option or []}
    _decide(project, item, "correct", reason, answer=answer, question=question, options=options)


@app.command()
def sample(
    size: Annotated[int, typer.Argument(min=0, help="How many more to draw; 0 lists those still to check.")] = 50,
    project: ProjectOption = None,
    seed: int = 0,
) -> None:
    """Draw items at random to check against their pages, for the extraction error rate."""
    from tcmqa.release.review_desk import draw_checks

    with common.open_results(project) as results:
        pending = draw_checks(common.open_project(project), results, size, seed)
    rows = ([e["item_id"], clipped(e["question"]), clipped(e["answer"]), printed_at(e)] for e in pending)
    show_table(f"To check: {len(pending)}", ["item id", "question", "key", "printed at"], rows)
    say("\n`tcmqa view` shows each beside its page at /item/ID. Record it with `tcmqa review check ID ok|wrong`.")


@app.command()
def check(item: ItemArgument, verdict: CheckVerdict, project: ProjectOption = None, note: str | None = None) -> None:
    """Record whether a sampled item agrees with its page."""
    from tcmqa.release.review_desk import record_check

    tally = record_check(common.open_project(project), item, verdict.value, note)
    counts = f"{tally['ok']} ok, {tally['wrong']} wrong, {tally['pending']} to check"
    say(f"{counts}. The next run publishes the error rate.")
