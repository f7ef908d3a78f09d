"""Run a practitioner study."""

from pathlib import Path
from typing import Annotated

import typer

from tcmqa.cli.common import (
    JsonOption,
    PortOption,
    ProjectOption,
    open_project,
    progress_bars,
    say,
    say_json,
    show_table,
)
from tcmqa.errors import UsageError

app = typer.Typer(help="Have practitioners answer a sample of the items.", no_args_is_help=True)
StudyOption = Annotated[str | None, typer.Option("--study", help="The study's name, if there are several.")]
UrlOption = Annotated[str, typer.Option(help="The address at which practitioners reach the app.")]
_LOCAL = "http://127.0.0.1:8800"


def _study(project: Path | None, name: str | None) -> Path:
    from tcmqa.study.database import existing_study

    return existing_study(open_project(project), name)


@app.command()
def create(
    project: ProjectOption = None,
    study: Annotated[str, typer.Option("--study", help="Its name.")] = "main",
    items: Annotated[int | None, typer.Option(min=1, help="The sample's size.", show_default="6000")] = None,
    block_size: Annotated[int | None, typer.Option(min=1, help="Items per practitioner.", show_default="150")] = None,
    task: Annotated[str | None, typer.Option(help="Draw from this task alone.")] = None,
    hard: Annotated[bool, typer.Option("--hard", help="Draw from the hard subset.")] = False,
) -> None:
    """Draw a stratified sample, cut it into blocks and freeze it."""
    from tcmqa.scoring.study_pool import study_pool
    from tcmqa.study.creating import create_study

    opened = open_project(project)
    with progress_bars():
        blocks = create_study(opened, study, study_pool(opened, task, hard), items, block_size)
    people = len(blocks) * opened.config.study.raters
    say(
        f"Study {study}: {sum(blocks):,} items in {len(blocks)} blocks "
        f"of up to {max(blocks)}, for {people} practitioners."
    )
    say(f"Next: `tcmqa study invite NAME …` or `tcmqa study invite --count {people}`, then `tcmqa study serve`.")


@app.command()
def invite(
    names: Annotated[list[str] | None, typer.Argument(help="One name or code per practitioner.")] = None,
    project: ProjectOption = None,
    study: StudyOption = None,
    count: Annotated[int, typer.Option(min=0, max=10_000, help="Invite so many people without names.")] = 0,
    replaces: Annotated[str | None, typer.Option(help="Hand this person's unanswered items to the new one.")] = None,
    url: UrlOption = _LOCAL,
    as_json: JsonOption = False,
) -> None:
    """Give each practitioner a private sign-in link. It is shown only now."""
    from tcmqa.study import people

    if not names and not count:
        raise UsageError("name the practitioners, or give --count")
    invited = people.invite(open_project(project), _study(project, study), names or [], count, replaces)
    rows = [person | {"link": people.link(url, person["code"])} for person in invited]
    if as_json:
        say_json(rows)
    for row in [] if as_json else rows:
        say(f"{row['name']}\tblock {row['block']}\t{row['items']} items\t{row['link']}")


@app.command()
def reissue(name: str, project: ProjectOption = None, study: StudyOption = None, url: UrlOption = _LOCAL) -> None:
    """Give someone a new link. The old one, and devices signed in with it, stop working."""
    from tcmqa.study import people

    say(f"{name}\t{people.link(url, people.reissue(_study(project, study), name))}")


@app.command()
def revoke(name: str, project: ProjectOption = None, study: StudyOption = None) -> None:
    """End someone's access. Their responses stay."""
    from tcmqa.study import people

    people.revoke(_study(project, study), name)
    say(f"{name} can no longer sign in. `tcmqa study reassign` hands on their unanswered items.")


@app.command()
def reassign(
    name: Annotated[str, typer.Argument(metavar="FROM")],
    other: Annotated[str, typer.Argument(metavar="TO")],
    project: ProjectOption = None,
    study: StudyOption = None,
) -> None:
    """Hand someone's unanswered items to another practitioner who does not have them."""
    from tcmqa.study import people

    say(f"{people.reassign(_study(project, study), name, other)} items went from {name} to {other}.")


@app.command()
def serve(
    project: ProjectOption = None,
    study: StudyOption = None,
    host: Annotated[
        str, typer.Option(help="Anything but loopback belongs behind HTTPS; see docs/study.md.")
    ] = "127.0.0.1",
    port: PortOption = 8800,
) -> None:
    """Start the app that practitioners answer in."""
    from tcmqa import serving
    from tcmqa.study.app import create_app

    serving.serve(
        create_app(_study(project, study)), host, port, lambda url: say(f"Study app: {url}  (Ctrl+C stops it)")
    )


@app.command()
def status(project: ProjectOption = None, study: StudyOption = None, as_json: JsonOption = False) -> None:
    """Show progress and coverage, and point out implausibly fast raters."""
    from tcmqa.study.status import study_status

    found = study_status(_study(project, study))
    if as_json:
        say_json(found)
        return
    columns = ["name", "pseudonym", "block", "done", "assigned", "flags", "median_seconds", "remark"]
    show_table("Practitioners", columns, ([person[column] for column in columns] for person in found["practitioners"]))
    show_table("Coverage", ["answers", "items"], found["coverage"].items())
    say(
        f"\n{found['complete']:,} of {found['items']:,} items have all {found['raters']} "
        f"answers. Places still open: {found['open_places']}."
    )


@app.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(help="A .csv or .jsonl file.", show_default="STUDY-responses.csv")
    ] = None,
    project: ProjectOption = None,
    study: StudyOption = None,
) -> None:
    """Write the responses under pseudonyms, in the format that responses/ reads."""
    from tcmqa.study.status import export_responses

    path = _study(project, study)
    file = file or Path(f"{path.stem}-responses.csv")
    say(
        f"Wrote {export_responses(path, file):,} responses to {file}. This "
        "project reads the study itself, without the file."
    )
