"""init, demo, run, ui and worker."""

from pathlib import Path
from typing import Annotated

import typer

from tcmqa.cli.common import (
    PortOption,
    ProjectOption,
    errors,
    open_project,
    open_results,
    printed_at,
    progress_bars,
    say,
)

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path()) -> None:
    """Make a project: a commented tcmqa.toml, sources/ and responses/."""
    from tcmqa.core.config.config_edits import create_project

    create_project(folder)
    config, sources = folder / "tcmqa.toml", folder / "sources"
    say(f"Made {config}. Put exam documents and question banks in {sources}, then in {folder}:")
    say("  tcmqa run                 read them, and publish the corpus")
    say("  tcmqa models add NAME     add a model; the next run scores it")


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("tcmqa-demo"),
    model: Annotated[
        list[str] | None, typer.Option(help="A hub name, instead of SmolLM2-135M-Instruct; repeatable.")
    ] = None,
) -> None:
    """Run everything on a small bundled exam, with a small model on the CPU."""
    from tcmqa.demo import prepare_demo

    prepare_demo(folder, model or [])
    say(f"Demo project: {folder}. Its questions are model-written, and a model this small is expected near chance.")
    run(project=folder)
    _point_to_the_page(folder)


def _point_to_the_page(folder: Path) -> None:
    from tcmqa.web.site.folder import write_site

    site = folder / "results" / "site"
    with open_results(folder) as results:
        write_site(results, site)
        score = results.rows("FROM leaderboard")[0]
        copies = "FROM item_sources JOIN items USING (item_id) JOIN documents USING (document_id) WHERE scored"
        copy = results.rows(f"{copies} ORDER BY length(question) DESC, page, line")[0]
    view = (site / "view.html").resolve().as_uri()
    say(
        f"\nThe score of {score['value']:.1%} rests on {score['n']} items. See them, and one's page, in a browser:",
        "bold",
    )
    say(f"  {view}#/metric/{score['metric_id']}")
    say(f"  {view}#/item/{copy['item_id']}  ({printed_at(copy)})")
    say(f"To decide what was held or rejected, open Review in `tcmqa view --project {folder}`.")


@app.command()
def run(
    project: ProjectOption = None,
    model: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Ask only this model; repeatable.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Score at most N items per task, as a partial run.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Ask again for replies that are stored.")] = False,
    ask_again: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Ask again only where the reply is empty, refused or too_long; repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Ask and publish nothing; say what is due, and what it would cost.")
    ] = False,
) -> None:
    """Read the sources, ask the models and publish, redoing only what has changed."""
    opened = open_project(project, limit)
    if dry_run:
        from tcmqa.cli.plans import show_plan
        from tcmqa.run_plan import plan_run

        with progress_bars():
            plan = plan_run(opened, model or [], force, ask_again or [])
        show_plan(plan)
        return
    from tcmqa.cli.summary import show_summary
    from tcmqa.evaluation.predictions.attempts import last_attempt
    from tcmqa.orchestration import run_project

    with progress_bars():
        name, failures = run_project(opened, model or [], force, ask_again or [])
    with open_results(project, name) as results:
        show_summary(opened, results)
    for key, reason in failures.items():
        if last_attempt(opened, key).is_out_of_budget:
            say(f"The model {key} has stopped: {reason}", "red", errors)
        else:
            say(f"Error: the model {key} failed: {reason}", "red", errors)
    if failures:
        raise typer.Exit(1)


@app.command()
def ui(project: ProjectOption = None, port: PortOption = 3000) -> None:
    """Open the Dagster UI on loopback, with the daemon that keeps the leaderboard current."""
    from tcmqa.orchestration import launching

    launching().open_ui(open_project(project), port)


@app.command()
def worker(
    project: ProjectOption = None, name: Annotated[str, typer.Option(help="Unique on this host.")] = "tcmqa"
) -> None:
    """Take model partitions from the project's Celery broker."""
    from tcmqa.orchestration import launching

    launching().run_worker(open_project(project), name)
