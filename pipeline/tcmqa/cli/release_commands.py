"""view, release, diff, export and hard."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tcmqa.cli import common
from tcmqa.cli.common import JsonOption, PortOption, ProjectOption, ReleaseOption, say, say_json, show_table

app = typer.Typer()


@app.command()
def view(project: ProjectOption = None, release: ReleaseOption = "latest", port: PortOption = 8700) -> None:
    """Serve the report and the review desk on loopback, with every number opening down to its page."""
    from tcmqa.core.web_server import serve
    from tcmqa.web.viewer import create_viewer

    viewer = create_viewer(common.root_of(project), release)
    serve(viewer, "127.0.0.1", port, lambda url: say(f"Viewer: {url}  (Ctrl+C stops it)"))


@app.command()
def release(name: str, project: ProjectOption = None) -> None:
    """Keep the current results for good, with their report, sources and replies."""
    from tcmqa.release.named_releases import keep_release
    from tcmqa.web.report.report_pages import write_report

    with common.open_results(project) as results:
        folder = keep_release(results, name, write_report)
    say(f"Kept as {folder}. Check it at any time with `tcmqa verify --release {name}`.")


@app.command()
def diff(
    before: Annotated[str, typer.Argument(metavar="A")],
    after: Annotated[str, typer.Argument(metavar="B")] = "latest",
    project: ProjectOption = None,
    everything: Annotated[bool, typer.Option("--all", help="List every number that moved.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Say which numbers moved between two releases, and why."""
    from tcmqa.cli.diffs import show_comparison
    from tcmqa.release.diff import compare
    from tcmqa.release.release_warnings import partial_notice

    with common.open_results(project, before) as old, common.open_results(project, after) as new:
        found = compare(old, new)
        partial = partial_notice(old) or partial_notice(new)
    if as_json:
        causes = [{name: value for name, value in asdict(cause).items() if name != "tasks"} for cause in found.causes]
        say_json({"causes": causes, "numbers": found.numbers, "is_partial": bool(partial)})
        return
    say(f"{partial or ''}\n{len(found.numbers):,} numbers differ between {before} and {after}.".strip(), "bold")
    show_comparison(found, before, after, everything)


@app.command()
def export(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", show_default="results/export")] = None,
    project: ProjectOption = None,
    release: ReleaseOption = "latest",
) -> None:
    """Write a Hugging Face dataset folder, the tables as CSV, Markdown and LaTeX, and a task for lm-eval."""
    from tcmqa.release.public import unlicensed_sources
    from tcmqa.web.export import export_release

    folder = folder or common.root_of(project) / "results" / "export"
    with common.open_results(project, release) as results:
        withheld, unlicensed = export_release(results, folder), unlicensed_sources(results)
    say(f"Exported to {folder}; its README.md says how to load it.")
    _say_what_is_passed_on(withheld, unlicensed, "export")


@app.command()
def site(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", show_default="results/site")] = None,
    project: ProjectOption = None,
    release: ReleaseOption = "latest",
) -> None:
    """Write the release as static files, in which any reader can go from a number to its page."""
    from tcmqa.release.public import unlicensed_sources
    from tcmqa.web.site.folder import write_site

    folder = folder or common.root_of(project) / "results" / "site"
    with common.open_results(project, release) as results, common.progress_bars():
        written, unlicensed = write_site(results, folder), unlicensed_sources(results)
    size = f"{written.files:,} files, {written.size / 1e6:,.1f} MB"
    say(f"Wrote {size}. Open {folder / 'index.html'}, or upload the whole folder.")
    _say_what_is_passed_on(written.withheld_items, unlicensed, "write the site")


def _say_what_is_passed_on(withheld: int, unlicensed: list[str], again: str) -> None:
    if withheld:
        say(f"The text of {withheld:,} items is left out, as their sources are not for redistribution.", "yellow")
    if unlicensed:
        named = ", ".join(unlicensed[:10]) + (f" and {len(unlicensed) - 10} more" if unlicensed[10:] else "")
        say(
            f"Warning: it holds text of sources with no licence: {named}. Before you pass it on, give each a "
            f'`license` or `redistribute = false` under [sources."…"], run, and {again} again.',
            "yellow",
        )


@app.command()
def hard(
    project: ProjectOption = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Choose the items anew, over the models there are now.")
    ] = False,
) -> None:
    """Show the hard subsets, which stay fixed until rebuilt."""
    from tcmqa.evaluation.scores.hard_subsets import forget_hard_subsets, hard_subsets
    from tcmqa_schemas.corpus import HardSubset

    opened = common.open_project(project)
    if rebuild:
        forget_hard_subsets(opened)
    with common.progress_bars():
        subsets = hard_subsets(opened).rows(HardSubset)
    rows = ([subset.task, subset.size, ", ".join(subset.models or ["its source"])] for subset in subsets)
    show_table("Hard subsets", ["task", "items", "chosen by"], rows)
    if not subsets:
        size = opened.config.hard.size
        say(f"None: one needs a task of over {size} items, answered by two models or by those in [hard] models.")
    elif rebuild:
        say("`tcmqa run` publishes them.")
