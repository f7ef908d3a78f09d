"""Add and remove the config's model entries."""

from typing import Any

from tcmqa.core.config import ModelSpec, validated
from tcmqa.core.config.config_edits import editing_models
from tcmqa.core.plugins import engine_kind
from tcmqa.core.project import Project
from tcmqa.errors import ModelError, UsageError
from tcmqa.inference.model_keys import key_for, key_in
from tcmqa.inference.model_names import family_of
from tcmqa.inference.model_pins import pinned_model
from tcmqa.inference.new_entries import Entry, Lookup, typed_folder
from tcmqa.inference.paper_models import TCMQA_MODELS
from tcmqa.inference.series_entries import add_series
from tcmqa.inference.training_runs import is_checkpoint, run_in


def add_models(
    project: Project, name: str, key: str | None = None, base: str | None = None, **settings: Any
) -> list[str]:
    """As `add_model`, but a folder of checkpoints adds a series, which `key` then names. Returns the new keys."""
    folder = typed_folder(project, name) if _loads_weights(name, settings) and not settings.get("adapter") else None
    if not folder or not (run := run_in(folder)):
        return [add_model(project, name, key, base, **settings)]
    try:
        return add_series(project, run, key, base, settings)
    except ModelError as error:
        raise UsageError(str(error)) from None


def add_model(project: Project, name: str, key: str | None = None, base: str | None = None, **settings: Any) -> str:
    """Add a hub model, a local folder, an adapter or a served model, and return its key."""
    given = {setting: value for setting, value in settings.items() if value is not None}
    entry = {"name": name, "family": family_of(name)} | given
    if _loads_weights(name, given):
        try:
            entry = _look_up(project, name, base, given)
        except ModelError as error:
            raise UsageError(str(error)) from None
    elif base:
        raise UsageError("--base is for an adapter that transformers or vLLM loads")
    with editing_models(project.root) as models:
        key = key or _free_key(project, models, given.get("adapter", name), entry)
        if key in models:
            raise UsageError(f'there is already a model "{key}"; remove it, or choose another key with --key')
        models[key] = entry
    return key


def _loads_weights(name: str, settings: Entry) -> bool:
    given = {setting: value for setting, value in settings.items() if value is not None}
    engine = validated({"name": name, **given}, ModelSpec, name).named_engine
    return not engine or engine_kind(engine).loads_weights


def _look_up(project: Project, name: str, base: str | None, given: Entry) -> Entry:
    lookup, settings = Lookup(project), dict(given)
    revision = settings.pop("revision", None)
    if adapter := settings.pop("adapter", None):
        if base:
            raise UsageError("with --adapter, the model's name is the base; leave out --base")
        found = lookup.adapter(adapter, settings.pop("adapter_revision", None), name, revision)
    elif lookup.is_adapter(name, revision):
        found = lookup.adapter(name, revision, base, None)
    elif base:
        raise UsageError(f'--base is for an adapter or a folder of checkpoints, and "{name}" is neither')
    else:
        found = lookup.model(name, revision)
    return found | settings


def _free_key(project: Project, models: dict[str, Any], name: str, entry: Entry) -> str:
    """Every run has its checkpoint-500, so a second one takes its run's name too."""
    key, folder = key_in(project, models, name), typed_folder(project, name)
    if key not in models or not folder or not is_checkpoint(folder):
        return key
    is_the_same = all(models[key].get(setting) == entry.get(setting) for setting in ("name", "adapter"))
    return key if is_the_same else key_for(f"{folder.parent.name}-{folder.name}")


def add_preset(project: Project, preset: str) -> list[str]:
    """Needs no hub: each revision is pinned when its model first runs."""
    if preset != "tcmqa":
        raise UsageError(f'there is no preset "{preset}"; the only one is "tcmqa"')
    with editing_models(project.root) as models:
        present = {entry.get("name") for entry in models.values() if "adapter" not in entry}
        new = {key_in(project, models, model.name): model for model in TCMQA_MODELS if model.name not in present}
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
        name = spec.name or (pinned.handle.location if pinned and spec.adapter else None)
        rows.append(
            {
                "key": key,
                "name": " + ".join(filter(None, (name, spec.adapter))) or spec.path,
                "engine": pinned.handle.engine if pinned else spec.engine or "best installed",
                "family": spec.family or family_of(name or key),
                "parameters": parameters and f"{parameters:g}B",
                "revision": (pinned.handle.revision if pinned else spec.revision or "at first run"),
                "protocols": ", ".join(spec.protocols) or "extracts only",
            }
        )
    return rows
