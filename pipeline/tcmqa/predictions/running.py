"""Bring one model's replies up to date, and remember how that went."""

import time
from dataclasses import dataclass
from pathlib import Path

from tcmqa.engines import Request
from tcmqa.errors import ModelError, StorageError, TcmqaError, explain
from tcmqa.models.pinning import pin_model, pinned_model
from tcmqa.models.replies import Asker
from tcmqa.predictions.prompts import decoding_of, parts_of, prompts
from tcmqa.predictions.recorded_files import recorded_files
from tcmqa.predictions.stored import predictions
from tcmqa.project import Project
from tcmqa.storage.files import digest, read_json, write_json
from tcmqa.storage.stages import Stage


@dataclass(frozen=True)
class Predicted:
    stage: Stage
    asked: int


def predict(project: Project, key: str, force: bool = False) -> Predicted:
    """Ask for what is not stored, or with `force` for everything. A failure is recorded, then raised."""
    try:
        asked = _ask(project, key, force)
        stage = predictions(project, key)
    except Exception as error:
        _record(project, key, explain(error), None)
        raise
    _record(project, key, None, stage)
    return Predicted(stage, asked)


def _ask(project: Project, key: str, force: bool) -> int:
    spec = project.config.models[key]
    if spec.named_engine == "recorded":
        return 0
    requests = []
    for part in parts_of(spec):
        decoding = decoding_of(project.config, part.protocol)
        requests += [
            Request(text, decoding)
            for text in prompts(project, part).table("prompts", ["prompt"])["prompt"].to_pylist()
        ]
    with Asker(project, pin_model(project, key)) as asker:
        try:
            asker.replies(requests, force)
        except StorageError:
            raise
        except TcmqaError as error:
            kept = f" The {asker.asked} replies before that are stored." if asker.asked else ""
            raise ModelError(f"{str(error).rstrip('.')}.{kept}") from None
        return asker.asked


def outcome_path(project: Project, key: str) -> Path:
    return project.cache / "outcomes" / f"{key}.json"


def _entry(project: Project, key: str) -> str:
    return digest(project.config.models[key].model_dump())


def _record(project: Project, key: str, error: str | None, stage: Stage | None) -> None:
    outcome = {"entry": _entry(project, key), "error": error, "at": time.time()}
    write_json(outcome_path(project, key), outcome | {"files": _files(project, key) if stage else None})


def _files(project: Project, key: str) -> dict[str, str] | None:
    return recorded_files(project, key) if project.config.models[key].named_engine == "recorded" else None


def _outcome(project: Project, key: str) -> dict:
    try:
        outcome = read_json(outcome_path(project, key)) or {}
    except StorageError:
        return {}
    return outcome if outcome.get("entry") == _entry(project, key) else {}


def last_failure(project: Project, key: str) -> str | None:
    return _outcome(project, key).get("error")


def stale_models(project: Project) -> list[str]:
    """The models whose partition has work to do."""
    return [key for key in project.config.scored_models if not _is_fresh(project, key)]


def _is_fresh(project: Project, key: str) -> bool:
    outcome = _outcome(project, key)
    try:
        if (
            not outcome
            or outcome["error"]
            or not pinned_model(project, key)
            or outcome["files"] != _files(project, key)
        ):
            return False
        return outcome["files"] is not None or not predictions(project, key).facts["missing"]
    except TcmqaError:
        return False
