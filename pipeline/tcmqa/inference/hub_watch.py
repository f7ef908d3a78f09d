"""Watch publishers on the hub for new models and new revisions."""

from fnmatch import fnmatchcase
from typing import Any

from tcmqa.core.config.config_edits import editing_models
from tcmqa.core.config.settings import Watch
from tcmqa.core.project import Project
from tcmqa.core.storage.files import read_json, write_json
from tcmqa.errors import ModelError
from tcmqa.inference.hub import hub_fault, parameters_of
from tcmqa.inference.model_keys import key_in
from tcmqa.inference.model_names import family_of

_CHAT_PIPELINES = ("text-generation", "image-text-to-text", "any-to-any")
# Served and recorded models, and what a fine-tune was trained on.
_STAY_AS_THEY_ARE = {"base_url", "path", "adapter", "series"}


def check_publishers(project: Project) -> list[str]:
    """Write what is new into the config and return its keys. A publisher's first check only takes stock."""
    path = project.pins / "watch.json"
    seen: dict[str, dict[str, str]] = (read_json(path) or {}).get("publishers", {})
    keys = []
    for publisher in project.config.watch.publishers:
        listed = _models_of(publisher)
        if publisher in seen:
            changed = [info for info in listed if info.sha and seen[publisher].get(info.id) != info.sha]
            for info in changed:
                if _is_wanted(info, project.config.watch):
                    keys += _enter(project, info, is_new=info.id not in seen[publisher])
        # A repository often appears before its weights; it counts as seen only once they are there.
        ready = {info.id: str(info.sha) for info in listed if publisher not in seen or _is_ready(info)}
        seen[publisher] = seen.get(publisher, {}) | ready
        write_json(path, {"publishers": seen})
    return keys


def _models_of(publisher: str) -> list[Any]:
    from huggingface_hub import HfApi

    try:
        return list(
            HfApi().list_models(author=publisher, expand=["sha", "safetensors", "pipeline_tag", "library_name"])
        )
    except Exception as error:  # the client's errors depend on its HTTP library
        raise ModelError(f"the hub did not list the models of {publisher}: {hub_fault(error)}") from None


def _is_ready(info: Any) -> bool:
    return info.pipeline_tag in _CHAT_PIPELINES and parameters_of(info) is not None


def _is_wanted(info: Any, watch: Watch) -> bool:
    def named_by(patterns: list[str]) -> bool:
        names = (info.id.lower(), info.id.lower().partition("/")[2])
        return any(fnmatchcase(name, pattern.lower()) for pattern in patterns for name in names)

    fits = _is_ready(info) and watch.min_parameters <= (parameters_of(info) or 0) <= watch.max_parameters
    return fits and info.library_name != "peft" and named_by(watch.include) and not named_by(watch.exclude)


def _enter(project: Project, info: Any, is_new: bool) -> list[str]:
    """A new revision moves the entries of that model. One of a model that we never scored is back catalogue."""
    with editing_models(project.root) as models:
        named = [key for key, entry in models.items() if entry.get("name") == info.id]
        keys = [key for key in named if not _STAY_AS_THEY_ARE.intersection(models[key])]
        if not keys and is_new:
            key = key_in(project, models, info.id)
            keys = [key_in(project, models, info.id.replace("/", "-")) if key in models else key]
            if keys[0] in models:
                return []
            models[keys[0]] = {"name": info.id, "family": family_of(info.id), "parameters": parameters_of(info)}
            if precision := project.config.watch.precision:
                models[keys[0]]["precision"] = precision
        for key in keys:
            models[key]["revision"] = info.sha
    return keys
