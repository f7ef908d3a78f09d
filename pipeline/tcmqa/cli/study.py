"""Run a practitioner study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tcmqa.cli.common import JsonOption, PortOption, ProjectOption, errors, open_project, progress_bars, say, say_json
from tcmqa.cli.study_status import show_status
from tcmqa.errors import TcmqaError, UsageError

if TYPE_CHECKING:
    from tcmqa.study.item_standings import Standing

app = typer.Typer(help="Have practitioners answer a sample of the items.", no_args_is_help=True)
StudyOption = Annotated[str | None, typer.Option("--study", help="The study's name, if there are several.")]
UrlOption = Annotated[str, typer.Option(help="The address at which practitioners reach the app.")]
QrOption = Annotated[bool, typer.Option("--qr/--no-qr", help="Write QR codes to send, and a sheet to print.")]
_LOCAL = "http://127.0.0.1:8800"


def _study(project: Path | None, name: str | None) -> Path:
    from tcmqa.study.database import existing_study

    return existing_study(open_project(project), name)


def _standing(project: Path | None, path: Path) -> "Standing":
    from tcmqa.evaluation.study_pool import study_standing

    with progress_bars():
        return study_standing(open_project(project), path)


def _say_how_to_hand_on(path: Path, name: str, why_left: str) -> None:
    from tcmqa.study import people
    from tcmqa.study.advice import counted, stand_in_command, study_command

    left = people.leftover(path, name)
    if not left.items:
        return
    say(f"{name} still holds {counted(left.items, 'unanswered item')}{why_left}. To give them to someone new:")
    say(f"    {stand_in_command(path, name)}")
    if left.taker:
        say(f"Or to a practitioner who has none of them:\n    {study_command(path, 'reassign', name, left.taker)}")


def _write_invitations(path: Path, url: str, rows: list[dict[str, Any]]) -> None:
    """Adds each person's files to their row. The codes are already valid, so a failure must not hide the links."""
    from tcmqa.study.invitations import write_invitations

    try:
        written = write_invitations(path, url, {row["name"]: row["code"] for row in rows})
    except OSError as error:
        say(f"The QR codes could not be written ({error.strerror}). The links work all the same.", "yellow", errors)
        return
    for row in rows:
        row |= {"qr": str(written.pictures[row["name"]]), "sheet": str(written.sheet)}
    say(f"QR codes to send, and {written.sheet.name} to print, are in {written.sheet.parent}", to=errors)
    say("They sign their holder in. Delete that folder once they are handed out.", to=errors)


def _warn_if_local(url: str) -> None:
    from tcmqa.study.people import is_local

    if is_local(url):
        warning = (
            f"{url} opens on this computer only, and on no phone. For anyone else, give the app's public address as "
            "--url; `tcmqa study reissue NAME --url ADDRESS` replaces a link."
        )
        say(warning, "yellow", errors)


@app.command()
def create(
    project: ProjectOption = None,
    study: Annotated[str, typer.Option("--study", help="Its name.")] = "main",
    items: Annotated[int | None, typer.Option(min=1, help="The sample's size.", show_default="6000")] = None,
    block_size: Annotated[int | None, typer.Option(min=1, help="Items per practitioner.", show_default="150")] = None,
    task: Annotated[str | None, typer.Option(help="Draw from this task alone.")] = None,
    hard: Annotated[bool, typer.Option("--hard", help="Draw from the hard subset.")] = False,
    all_formats: Annotated[
        bool, typer.Option("--all-formats", help="Beside choices, also draw items that are answered as text.")
    ] = False,
    include_rated: Annotated[
        bool, typer.Option("--include-rated", help="Also draw items that have answers, or wait in another study.")
    ] = False,
) -> None:
    """Draw a stratified sample of unrated items, cut it into blocks and freeze it."""
    from tcmqa.evaluation.study_pool import eligible_items, rated_items, study_pool
    from tcmqa.study.advice import counted, study_command
    from tcmqa.study.database import study_items
    from tcmqa.study.sample import create_study, new_study_path

    opened = open_project(project)
    path = new_study_path(opened, study)
    with progress_bars():
        pool, rated = study_pool(opened, task, hard, include_rated, all_formats), rated_items(opened)
        blocks = create_study(opened, study, pool, items, block_size)
    people = len(blocks) * opened.config.study.raters
    sample = f"{sum(blocks):,} items in {len(blocks)} blocks of up to {max(blocks)}"
    say(f"Study {study}: {sample}, for {people} practitioners.")
    eligible = eligible_items(opened, task, hard, all_formats)
    if texts := len(eligible_items(opened, task, hard, all_formats=True)) - len(eligible):
        say(f"Passed over, as answered in text: {counted(texts, 'item')}. --all-formats, or --task, draws those.")
    if passed_over := len(eligible) - len(pool):
        say(f"Passed over, as rated or waiting in another study: {counted(passed_over, 'item')}.")
    if again := len(rated.intersection(study_items(path))):
        warning = f"Rated elsewhere too: {counted(again, 'item')}. An item with too many answers leaves the subset."
        say(warning, "yellow")
    inviting, serving = study_command(path, "invite", "--count", people), study_command(path, "serve")
    say(f"Next: `{inviting}`, or with names in place of --count; then `{serving}`.")


@app.command()
def invite(
    names: Annotated[list[str] | None, typer.Argument(help="One name or code per practitioner.")] = None,
    project: ProjectOption = None,
    study: StudyOption = None,
    count: Annotated[int, typer.Option(min=0, max=10_000, help="Invite so many people without names.")] = 0,
    replaces: Annotated[str | None, typer.Option(help="Hand this person's unanswered items to the new one.")] = None,
    fill: Annotated[bool, typer.Option("--fill", help="Give them the items that lack a rater.")] = False,
    url: UrlOption = _LOCAL,
    qr: QrOption = True,
    as_json: JsonOption = False,
) -> None:
    """Give each practitioner a private sign-in link and its QR code. They are made only now."""
    from tcmqa.study import people

    if not names and not count:
        raise UsageError("name the practitioners, or give --count")
    if fill and replaces:
        raise UsageError("give --fill or --replaces, not both")
    people.check_url(url)
    path = _study(project, study)
    standing = _standing(project, path) if fill else None
    invited = people.invite(open_project(project), path, names or [], count, replaces, standing)
    rows = [person | {"link": people.link(url, person["code"])} for person in invited]
    if qr:
        _write_invitations(path, url, rows)
    _warn_if_local(url)
    if as_json:
        say_json(rows)
        return
    for row in rows:
        say(f"{row['name']}\tblock {row['block']}\t{row['items']} items\t{row['link']}")


@app.command()
def reissue(
    name: str, project: ProjectOption = None, study: StudyOption = None, url: UrlOption = _LOCAL, qr: QrOption = True
) -> None:
    """Give someone a new link. The old one, and devices signed in with it, stop working."""
    from tcmqa.study import people

    people.check_url(url)
    path = _study(project, study)
    code = people.reissue(path, name)
    if qr:
        _write_invitations(path, url, [{"name": name, "code": code}])
    _warn_if_local(url)
    say(f"{name}\t{people.link(url, code)}")


@app.command()
def revoke(name: str, project: ProjectOption = None, study: StudyOption = None) -> None:
    """End someone's access. Their responses stay."""
    from tcmqa.study import people

    path = _study(project, study)
    people.revoke(path, name)
    say(f"{name} can no longer sign in.")
    _say_how_to_hand_on(path, name, "")


@app.command()
def reassign(
    name: Annotated[str, typer.Argument(metavar="FROM")],
    other: Annotated[str, typer.Argument(metavar="TO")],
    project: ProjectOption = None,
    study: StudyOption = None,
) -> None:
    """Hand someone's unanswered items to another practitioner who does not have them."""
    from tcmqa.study import people

    path = _study(project, study)
    say(f"{people.reassign(path, name, other)} items went from {name} to {other}.")
    _say_how_to_hand_on(path, name, f", which {other} has already")


@app.command()
def fill(name: str, project: ProjectOption = None, study: StudyOption = None) -> None:
    """Give a practitioner the items that lack a rater, as after a dismissed flag. `invite --fill` takes someone new."""
    from tcmqa.study import people
    from tcmqa.study.advice import counted

    path = _study(project, study)
    given = people.fill(path, name, _standing(project, path))
    say(f"{name} has {counted(given, 'more item')}, under the same link. `tcmqa study status` says what is left.")


@app.command()
def redo(names: list[str], project: ProjectOption = None, study: StudyOption = None) -> None:
    """Set aside the repeats in these people's runs of identical responses, and ask those items again."""
    from tcmqa.study import people
    from tcmqa.study.advice import counted

    for name, withdrawn in people.redo(_study(project, study), names).items():
        say(f"{name}: {counted(withdrawn, 'response')} set aside.")
    say("Ask them to open their links again. `tcmqa study status` says what is left.")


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
    from tcmqa.core import web_server
    from tcmqa.study.app import create_app

    study_app = create_app(_study(project, study))
    web_server.serve(study_app, host, port, lambda url: say(f"Study app: {url}  (Ctrl+C stops it)"))


@app.command()
def status(project: ProjectOption = None, study: StudyOption = None, as_json: JsonOption = False) -> None:
    """Show progress, doubtful responses, what is short, and the commands that mend it."""
    from tcmqa.study.status import study_status

    path = _study(project, study)
    try:
        standing = _standing(project, path)
    except TcmqaError as error:  # a running study must stay in view while the rest of the project is broken
        say(f"Decisions and answers from elsewhere are not taken into account: {error}", "yellow", errors)
        standing = None
    found = study_status(path, standing)
    if as_json:
        say_json(found)
    else:
        show_status(found)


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
    say(f"Wrote {export_responses(path, file):,} responses to {file}, for another project; this one reads the study.")
    if file.resolve().is_relative_to(open_project(project).responses):
        say("Move it out of responses/, or it will bring back any response that `study redo` sets aside.", "yellow")
