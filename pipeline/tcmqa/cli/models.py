"""models add, list and remove."""

from typing import Annotated

import typer

from tcmqa.cli.common import ProjectOption, open_project, say, show_records
from tcmqa.errors import UsageError

app = typer.Typer(help="Add, list and remove the project's models.", no_args_is_help=True)


@app.command()
def add(
    name: Annotated[
        str | None, typer.Argument(help="A hub name, a folder (a model, an adapter, checkpoints), or a server's name.")
    ] = None,
    project: ProjectOption = None,
    key: Annotated[str | None, typer.Option(help="Its name in this project, or that of a series.")] = None,
    preset: Annotated[str | None, typer.Option(help="tcmqa: the 29 models of the TCMQA paper.")] = None,
    revision: Annotated[str | None, typer.Option(help="A branch, tag or commit.")] = None,
    base: Annotated[str | None, typer.Option(help="What an adapter or a run was trained from.")] = None,
    adapter: Annotated[str | None, typer.Option(help="One LoRA to put over this model.")] = None,
    engine: Annotated[str | None, typer.Option(help="vllm, transformers, openai, or a plug-in.")] = None,
    base_url: Annotated[str | None, typer.Option(help="An OpenAI-compatible server.")] = None,
    api_key_env: Annotated[str | None, typer.Option(help="The variable that holds the server's key.")] = None,
) -> None:
    """Add a model, with its family, size and pinned revision."""
    from tcmqa.inference.model_entries import add_models, add_preset

    if bool(name) == bool(preset):
        raise UsageError("give a model's name, or --preset tcmqa")
    opened = open_project(project)
    settings = {"revision": revision, "engine": engine, "base_url": base_url, "api_key_env": api_key_env}
    settings["adapter"] = adapter
    keys = add_models(opened, name, key, base, **settings) if name else add_preset(opened, str(preset))
    added = f"Added {', '.join(keys)}." if keys else "Added nothing new."
    say(f"{added} `tcmqa run` scores what is due, as does an open `tcmqa ui`.")


@app.command("list")
def list_models(project: ProjectOption = None) -> None:
    """List the models, with what is pinned for each."""
    from tcmqa.inference.model_entries import describe_models

    columns = ["key", "name", "engine", "family", "parameters", "revision", "protocols"]
    show_records("Models", columns, describe_models(open_project(project)))


@app.command()
def remove(key: str, project: ProjectOption = None) -> None:
    """Remove a model from the config. Its stored replies stay."""
    from tcmqa.inference.model_entries import remove_model

    remove_model(open_project(project), key)
    say(f"Removed {key}. It leaves the leaderboard with the next run; its replies stay stored.")
