"""Add and remove the config's model entries."""

import re
from pathlib import Path
from typing import Any

from tcmqa.core.config import ModelSpec, validated
from tcmqa.core.config.config_edits import editing_models
from tcmqa.core.plugins import engine_kind
from tcmqa.core.project import Project
from tcmqa.errors import ModelError, UsageError
from tcmqa.inference.hub import family_of, folder_facts, hub_facts
from tcmqa.inference.model_pins import local_folder, pinned_model
from tcmqa.inference.paper_models import TCMQA_MODELS


def key_for(name: str) -> str:
    base = name.rstrip("/").rpartition("/")[2].lower().replace(".", "")
    return re.sub(r"[^a-z0-9]+", "-", base).strip("-") or "model"


def add_model(project: Project, name: str, key: str | None = None, **settings: Any) -> str:
    """Add a hub model, a local folder or a served model, and return its key."""
    entry = {"name": name, **{setting: value for setting, value in settings.items() if value is not None}}
    engine = validated(entry, ModelSpec, name).named_engine
    if not engine or engine_kind(engine).loads_weights:
        entry |= _look_up(project, name, entry.get("revision"))
    key = key or key_for(name)
    with editing_models(project.root) as models:
        if key in models:
            raise UsageError(f'there is already a model "{key}"; remove it, or choose another key with --key')
        models[key] = {"name": name, "family": family_of(name)} | entry
    return key


def _look_up(project: Project, name: str, revision: str | None) -> dict[str, Any]:
    folder = Path(name).resolve() if Path(name).is_dir() else local_folder(project, name)
    try:
        facts = folder_facts(folder) if folder else hub_facts(name, revision)
    except ModelError as error:
        raise UsageError(str(error)) from None
    entry: dict[str, Any] = {"parameters": facts.parameters} if facts.parameters else {}
    if not folder:
        return entry | {"revision": facts.revision}
    inside = folder.is_relative_to(project.root)  # then the project can move
    return entry | {"name": (folder.relative_to(project.root) if inside else folder).as_posix()}


def add_preset(project: Project, preset: str) -> list[str]:
    """Needs no hub: each revision is pinned when its model first runs."""
    if preset != "tcmqa":
        raise UsageError(f'there is no preset "{preset}"; the only one is "tcmqa"')
    with editing_models(project.root) as models:
        present = {entry.get("name") for entry in models.values()}
        new = {key_for(model.name): model for model in TCMQA_MODELS if model.name not in present}
        new = {key: model for key, model in new.items() if key not in models}
        for key, model in new.items():
            models[key] = {"name": model.name, "family": model.family, "parameters": model.parameters}
    return list(new)


def remove_model(project: Project, key: str) -> None:
    """Its replies and its pin stay, so adding it again costs no inference."""
    require_model(project, key)
    with editing_models(project.root) as models:
        del models[key]


def require_model(project: Project, key: str) -> None:
    if key not in project.config.models:
        known = ", ".join(project.config.models) or "none yet; see `tcmqa models add`"
        raise UsageError(f'there is no model "{key}". Models in this project: {known}')


def describe_models(project: Project) -> list[dict[str, Any]]:
    rows = []
    for key, spec in project.config.models.items():
        pinned = pinned_model(project, key, spec)
        parameters = pinned.parameters if pinned else spec.parameters
        rows.append(
            {
                "key": key,
                "name": spec.name or spec.path,
                "engine": pinned.handle.engine if pinned else spec.engine or "best installed",
                "family": spec.family or family_of(spec.name or key),
                "parameters": parameters and f"{parameters:g}B",
                "revision": (pinned.handle.revision if pinned else spec.revision or "at first run"),
                "protocols": ", ".join(spec.protocols) or "extracts only",
            }
        )
    return rows
