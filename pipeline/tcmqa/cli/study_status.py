"""How `study status` is shown."""

from typing import Any

from tcmqa.cli.common import say, show_records, show_table

_PERSON_COLUMNS = ["name", "pseudonym", "block", "done", "assigned", "flags", "median_seconds", "remark"]
_MOST_RUNS = 30


def show_status(status: dict[str, Any]) -> None:
    show_records("Practitioners", _PERSON_COLUMNS, status["practitioners"])
    show_table("Coverage", ["answers", "items"], status["coverage"].items())
    _show_runs(status["identical_runs"])
    complete = f"{status['complete']:,} of {status['items']:,} items have all {status['raters']} answers"
    say(f"\n{complete}. Places still open: {status['open_places']}.")
    _show_shortfalls(status["shortfalls"])


def _show_runs(runs: list[dict[str, Any]]) -> None:
    if not runs:
        return
    longest = sorted(runs, key=lambda run: -len(run["items"]))[:_MOST_RUNS]
    columns = ["name", "responses", "answer", "domains", "difficulty", "repeats after a reload"]
    show_table("Runs of identical responses", columns, map(_run_row, longest))
    if len(runs) > _MOST_RUNS:
        say(f"and {len(runs) - _MOST_RUNS} more; --json lists them")


def _run_row(run: dict[str, Any]) -> list[object]:
    span = f"{run['first']} to {run['last']}"
    return [run["name"], span, run["answer"], "、".join(run["domains"]), run["difficulty"], run["reloaded"]]


def _show_shortfalls(shortfalls: list[dict[str, Any]]) -> None:
    if not shortfalls:
        say("Nothing is short.")
    for shortfall in shortfalls:
        say(f"\n! {shortfall['problem']}", "yellow")
        if shortfall["command"]:
            say(f"    {shortfall['command']}")
    if any(" invite " in (shortfall["command"] or "") for shortfall in shortfalls):
        say("\n`invite` also takes names in place of --count, and the app's public address as --url.")
