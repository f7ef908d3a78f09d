"""Enter a training run's checkpoints as a series."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tcmqa.core.config.config_edits import editing_models
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.inference.adapters import is_adapter
from tcmqa.inference.hub import local_folder
from tcmqa.inference.model_keys import key_for
from tcmqa.inference.new_entries import Entry, Lookup, written_path
from tcmqa.inference.training_runs import Checkpoint, checkpoints_of

_LONGEST_NAME = 80  # leaves a key room for its step
# What a later checkpoint does not take over from an earlier one.
_OF_ONE_CHECKPOINT = ("adapter", "adapter_revision", "series", "step")


def add_series(project: Project, run: Path, name: str | None, base: str | None, settings: Entry) -> list[str]:
    """Only the checkpoints that are not entered yet. They are set up like the run's last one that is."""
    checkpoints, lookup, added = checkpoints_of(run), Lookup(project), []
    revision = settings.get("revision")
    settings = {setting: value for setting, value in settings.items() if value is not None and setting != "revision"}
    with editing_models(project.root) as models:
        folders = {key: folder for key, entry in models.items() if (folder := _folder_of(project, entry))}
        members = [models[key] for key, folder in folders.items() if run in (folder, folder.parent)]
        last = max((entry for entry in members if "series" in entry), key=lambda entry: entry["step"], default=None)
        series = last["series"] if last else _free_name(models, run, name, checkpoints)
        if name not in (None, series):
            raise UsageError(f'{run.name} is already the series "{series}"')
        for checkpoint in checkpoints:
            if _is_entered(models, folders, checkpoint, series):
                continue
            key = _key(series, checkpoint)
            if key in models:
                raise UsageError(f'there is already a model "{key}", which is not {checkpoint.folder.name}')
            entry = _entry(project, lookup, checkpoint, series, last, base, revision) | settings
            models[key] = entry if checkpoint.step is None else entry | {"series": series, "step": checkpoint.step}
            added.append(key)
        if base and not is_adapter(checkpoints[0].folder):
            added += _enter_start(models, series, lookup.model(base, revision) | settings)
    return added


def _folder_of(project: Project, entry: Entry) -> Path | None:
    path = entry.get("adapter") or entry.get("name")
    folder = local_folder(project, path) if path else None
    # Of its parent only: a checkpoint that is a link still belongs to the run that it lies in.
    return folder and folder.parent.resolve() / folder.name


def _is_entered(models: dict[str, Any], folders: dict[str, Path], checkpoint: Checkpoint, series: str) -> bool:
    """One that was added by itself joins the series under the key that it has."""
    entries = [models[key] for key, folder in folders.items() if folder == checkpoint.folder]
    if entries and checkpoint.step is not None and not any("series" in entry for entry in entries):
        entries[0].update({"series": series, "step": checkpoint.step})
    return bool(entries)


def _key(series: str, checkpoint: Checkpoint) -> str:
    return f"{key_for(series)}-{'final' if checkpoint.step is None else checkpoint.step}"


def _free_name(models: dict[str, Any], run: Path, wanted: str | None, checkpoints: list[Checkpoint]) -> str:
    taken = {key_for(entry["series"]) for entry in models.values() if "series" in entry}
    for name in [wanted] if wanted else _names_for(run):
        if key_for(name) not in taken and not any(_key(name, checkpoint) in models for checkpoint in checkpoints):
            return name
    raise UsageError(f'the name "{wanted or run.name}" is taken by another run; choose one with --key')


def _names_for(run: Path) -> Iterator[str]:
    """Trainers name every run's folder alike, such as sft, so the folders above it may have to tell them apart."""
    for depth in range(1, min(len(run.parts), 5)):
        yield key_for("-".join(run.parts[-depth:]))[-_LONGEST_NAME:].strip("-_")


def _entry(
    project: Project,
    lookup: Lookup,
    checkpoint: Checkpoint,
    series: str,
    last: Any,
    base: str | None,
    revision: str | None,
) -> Entry:
    path = written_path(project, checkpoint.folder)
    inherited = {
        name: value for name, value in (last.unwrap() if last else {}).items() if name not in _OF_ONE_CHECKPOINT
    }
    if not is_adapter(checkpoint.folder):
        return lookup.model(str(checkpoint.folder), None) | {"family": series} | inherited | {"name": path}
    if last and "adapter" in last and not base:
        return inherited | {"adapter": path}
    inherited.pop("revision", None)
    return inherited | lookup.adapter(str(checkpoint.folder), None, base, revision) | {"adapter": path}


def _enter_start(models: dict[str, Any], series: str, base: Entry) -> list[str]:
    """A whole checkpoint does not say what it was trained from, so its base is entered as step 0."""
    if any((entry.get("series"), entry.get("step")) == (series, 0) for entry in models.values()):
        return []
    start = {"series": series, "step": 0}
    for entry in models.values():
        if entry.get("name") == base["name"] and not {"adapter", "series", "base_url", "path"} & set(entry):
            entry.update(start)
            return []
    key = f"{key_for(series)}-0"
    if key in models:
        raise UsageError(f'there is already a model "{key}"; give the base series = "{series}" and step = 0 yourself')
    models[key] = base | start
    return [key]
