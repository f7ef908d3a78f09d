"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from tcmqa.cli import audit_commands, models, overlap, release_commands, review, run_commands, study
from tcmqa.cli.common import DEFAULTS, errors, say
from tcmqa.core.collector import collect_seldom
from tcmqa.errors import TcmqaError, UsageError, disk_fault, explain

app = typer.Typer(
    help="From exam PDFs to an LLM benchmark in which every number traces back to a page.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (run_commands.app, audit_commands.app, overlap.app, release_commands.app):
    app.add_typer(commands)
app.add_typer(models.app, name="models")
app.add_typer(study.app, name="study")
app.add_typer(review.app, name="review")


@app.callback(invoke_without_command=True)
def _options(
    project: Annotated[Path | None, typer.Option(help="The project folder; also accepted after the command.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    DEFAULTS["project"] = project or Path()
    if version:
        from tcmqa.core.code_version import VERSION

        say(f"tcmqa {VERSION}")


def main() -> None:
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):  # a pipe or a bare locale may not take Chinese
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except Exception as error:
        is_expected = isinstance(error, TcmqaError | OSError) or disk_fault(f"{error} {error.__cause__}")
        if not is_expected or os.environ.get("TCMQA_TRACEBACK"):
            raise
        say(f"Error: {explain(error)}", "red", errors)
        sys.exit(2 if isinstance(error, UsageError) else 1)
