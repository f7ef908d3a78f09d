"""Watch publishers on the hub for new models and new revisions."""

from fnmatch import fnmatchcase
from typing import Any

from tcmqa.core.config.config_edits import editing_models
from tcmqa.core.config.settings import Watch
from tcmqa.core.project import Project
from tcmqa.core.storage.files import read_json, write_json
from tcmqa.inference.hub import family_of, parameters_of
from tcmqa.inference.model_entries import key_for

_CHAT_PIPELINES = ("text-generation", "image-text-to-text", "any-to-any")


def check_publishers(project: Project) -> list[str]:
    """Write what is new into the config and return its keys. A publisher's first check only takes stock."""
    from huggingface_hub import HfApi

    path = project.pins / "watch.json"
    seen: dict[str, dict[str, str]] = (read_json(path) or {}).get("publishers", {})
    keys = []
    for publisher in project.config.watch.publishers:
        listed = list(HfApi().list_models(author=publisher, expand=["sha", "safetensors", "pipeline_tag"]))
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


def _is_ready(info: Any) -> bool:
    return info.pipeline_tag in _CHAT_PIPELINES and parameters_of(info) is not None


def _is_wanted(info: Any, watch: Watch) -> bool:
    def named_by(patterns: list[str]) -> bool:
        names = (info.id.lower(), info.id.lower().partition("/")[2])
        return any(fnmatchcase(name, pattern.lower()) for pattern in patterns for name in names)

    fits = _is_ready(info) and watch.min_parameters <= (parameters_of(info) or 0) <= watch.max_parameters
    return fits and named_by(watch.include) and not named_by(watch.exclude)


def _enter(project: Project, info: Any, is_new: bool) -> list[str]:
    """A new revision moves the entries of that model. One of a model that we never scored is back catalogue."""
    with editing_models(project.root) as models:
        served = [key for key, entry in models.items() if "base_url" in entry or "path" in entry]
        keys = [key for key, entry in models.items() if entry.get("name") == info.id and key not in served]
        if not keys and is_new:
            key = key_for(info.id)
            keys = [key_for(info.id.replace("/", "-")) if key in models else key]
            models[keys[0]] = {"name": info.id, "family": family_of(info.id), "parameters": parameters_of(info)}
        for key in keys:
            models[key]["revision"] = info.sha
    return keys
