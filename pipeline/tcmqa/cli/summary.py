"""How a run ends: the funnel, what to look at, and the leaderboard."""

import os
from itertools import groupby
from typing import Any

from tcmqa.cli.common import say, show_table
from tcmqa.core.project import Project
from tcmqa.evaluation.slices.slice_names import COMMON
from tcmqa.inference.spending.tally import money
from tcmqa.release.costs import ModelCosts, costs_of, missing_counts
from tcmqa.release.key_findings import key_verdict
from tcmqa.release.left_out import config_snippet, reason_counts, remedies
from tcmqa.release.release_warnings import input_warnings, model_warnings, partial_notice
from tcmqa.release.results import Results
from tcmqa.study.responses import response_files
from tcmqa.web.report.report_pages import report_folder

_MOST_WARNINGS = 30
_MOST_REASONS = 20
_TITLES = {"held": "Held until you decide; see `tcmqa review`", "rejected": "Rejected; see `tcmqa inspect FILE`"}


def show_summary(project: Project, results: Results) -> None:
    partial = partial_notice(results)
    show_table("Funnel", ["step", "count"], ((row["step"], f"{row['count']:,}") for row in results.rows("FROM funnel")))
    _show_left_out(results)
    warnings = input_warnings(results)
    for file in response_files(project):  # the release holds no such name; the terminal may
        warnings = [warning if file.is_study else warning.replace(file.origin, file.path) for warning in warnings]
    _show_warnings(warnings)
    if not results.value("SELECT count(*) FROM documents"):
        say(f"There is nothing in {project.sources} yet.")
    query = """
        SELECT b.*, single.value AS single, multi.value AS multi FROM leaderboard b
        LEFT JOIN primary_scores single ON (single.model, single.protocol, single.task,
            single.slice) = (b.model, b.protocol, b.task, 'single')
        LEFT JOIN primary_scores multi ON (multi.model, multi.protocol, multi.task, multi.slice) = (b.model,
            b.protocol, b.task, 'multi')
        ORDER BY b.task = 'all tasks', b.task, b.protocol, b.rank NULLS LAST, b.model
    """
    boards = groupby(results.rows(query), lambda row: (row["task"], row["protocol"]))
    for (task, protocol), group in boards:
        rows = list(group)
        metric = min((row["metric"] for row in rows), key=lambda name: name.endswith("_estimate"))
        title = f"Leaderboard: {task}, {protocol} protocol{' (PARTIAL)' if partial else ''}"
        columns = ["rank", "model", metric, "95% interval", "single", "multi", "items", "metric id"]
        show_table(title, columns, map(_leaderboard_row, rows))
    _show_rankings(results)
    _show_practitioners(results)
    _show_costs(costs_of(results))
    if results.value("FROM leaderboard LIMIT 1") and (verdict := key_verdict(results)):
        say(f"\n{verdict}")
    _show_warnings(model_warnings(results) + missing_counts(results))
    if not project.config.scored_models:
        say("No model is configured for scoring. Add one with `tcmqa models add NAME`.")
    if partial:
        say(partial, "bold yellow")
    release = project.results / f"{results.name}.duckdb"
    report = report_folder(project.root, results.name) / "index.html"
    say(f"\nRelease: {os.path.relpath(release)}\nReport:  {os.path.relpath(report)}")


def _show_left_out(results: Results) -> None:
    counts = reason_counts(results)
    for outcome, group in groupby(counts, lambda counted: counted.outcome):
        rows = [[f"{counted.count:,}", counted.wording] for counted in group]
        more = [["…", f"{len(rows) - _MOST_REASONS} rarer reasons"]] if len(rows) > _MOST_REASONS else []
        show_table(_TITLES[outcome], ["count", "reason"], rows[:_MOST_REASONS] + more)
    for remedy in remedies(results)[:1]:
        say(
            f"\nThis in tcmqa.toml would recover {remedy.total:,} of them. See with `tcmqa inspect` that it is right.\n"
        )
        say(config_snippet(results, remedy), "bold")


def _leaderboard_row(row: dict[str, Any]) -> list[object]:
    shown_coverage = min(row["coverage"], 0.999)  # which must not be rounded up to all
    rank = row["rank"] or ("estimate" if row["metric"].endswith("_estimate") else f"partial, {shown_coverage:.1%}")
    kinds = ["" if row[kind] is None else f"{row[kind]:.1%}" for kind in ("single", "multi")]
    size = f"{row['n']} tasks" if row["metric"].startswith("macro") else f"{row['n']:,}"
    interval = f"{row['ci_low']:.1%} to {row['ci_high']:.1%}"
    return [rank, row["model"], f"{row['value']:.1%}", interval, *kinds, size, row["metric_id"]]


def _show_practitioners(results: Results) -> None:
    query = (
        "FROM primary_scores JOIN tasks USING (task) WHERE model = 'practitioners' AND slice = 'subset' ORDER BY task"
    )
    for row in results.rows(query):
        score = "majority" if row["is_choice"] else f"mean {row['metric']}"
        say(f"Practitioners' {score} on {row['task']}: {row['value']:.1%} of {row['n']:,} items ({row['metric_id']})")


def _show_rankings(results: Results) -> None:
    rows = results.rows(
        "FROM rankings WHERE slice = ? ORDER BY task = 'all tasks', task, protocol, rank, model", COMMON.label
    )
    for (task, protocol, metric), group in groupby(rows, lambda row: (row["task"], row["protocol"], row["metric"])):
        columns = ["rank", "model", metric, "95% interval", "single", "multi", "items", "metric id"]
        listed = (_leaderboard_row(row | {"single": None, "multi": None, "coverage": 1}) for row in group)
        show_table(f"On the common items: {task}, {protocol} protocol", columns, listed)


def _show_costs(models: list[ModelCosts]) -> None:
    counted = [costs for costs in models if costs.value("input_tokens") or costs.value("spent_input_tokens")]
    if counted:
        columns = ["model", "input tokens", "output tokens", "cost", "tokens of all runs", "spent", "budget"]
        show_table("Tokens and cost of the published replies, and of all runs", columns, map(_costs_row, counted))


def _costs_row(costs: ModelCosts) -> list[object]:
    def tokens(*metrics: str) -> str:
        values = [value for metric in metrics if (value := costs.value(metric)) is not None]
        return f"{sum(values):,.0f}" if values else ""

    def priced(amount: float | None) -> str:
        return "" if amount is None else money(amount, costs.currency)

    published = [tokens("input_tokens"), tokens("output_tokens"), priced(costs.value("cost"))]
    spent = [tokens("spent_input_tokens", "spent_output_tokens"), priced(costs.value("spent"))]
    return [costs.model, *published, *spent, priced(costs.budget)]


def _show_warnings(warnings: list[str]) -> None:
    if warnings:
        say()
    for warning in warnings[:_MOST_WARNINGS]:
        say(f"! {warning}", "yellow")
    if len(warnings) > _MOST_WARNINGS:
        say(f"! and {len(warnings) - _MOST_WARNINGS} more; the report lists them", "yellow")
