"""What moved between two releases, for reading."""

from typing import Any

from tcmqa.cli.common import say, show_table
from tcmqa.release.diff import Comparison
from tcmqa.release.release_warnings import first_few
from tcmqa.release.score_changes import CAUSES

_HEADLINES = ("accuracy", "f1", "macro_average", "accuracy_estimate", "f1_estimate", "macro_estimate")
_NAMES = ["model", "protocol", "task", "metric", "slice"]


def show_comparison(found: Comparison, before: str, after: str, everything: bool) -> None:
    for cause in found.causes:
        say(f"- {cause.what}: {first_few(cause.items, 3)}" if cause.items else f"- {cause.what}")
    headlines = [row for row in found.numbers if row["slice"] == "all" and row["metric"] in _HEADLINES]
    shown = found.numbers if everything or (not headlines and len(found.numbers) <= 30) else headlines
    shown = sorted(shown, key=lambda row: [row[name] or "" for name in _NAMES])
    if scores := [row for row in shown if row["split"]]:
        causes = [cause for cause in CAUSES if any(cause in row["split"] for row in scores)]
        columns = [*_NAMES, before, after, "change", *causes]
        show_table(
            "Scores, and their changes by cause, in points", columns, (_split_row(row, causes) for row in scores)
        )
    if others := [row for row in shown if not row["split"]]:
        rows = ([*(row[name] for name in _NAMES), _figure(row["before"]), _figure(row["after"])] for row in others)
        show_table("Other numbers" if scores else "Numbers", [*_NAMES, before, after], rows)
    if len(shown) < len(found.numbers):
        say(f"\n--all lists the other {len(found.numbers) - len(shown):,} numbers.")


def _split_row(row: dict[str, Any], causes: list[str]) -> list[object]:
    scores = [f"{100 * row[side]:.2f}" for side in ("before", "after")]
    moves = [f"{100 * row['split'][cause]:+z.2f}" if cause in row["split"] else "" for cause in causes]
    return [*(row[name] for name in _NAMES), *scores, f"{100 * (row['after'] - row['before']):+z.2f}", *moves]


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.4g}"
