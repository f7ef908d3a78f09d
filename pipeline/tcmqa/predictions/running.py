"""Bring one model's replies up to date, and remember how that went."""

import time
from dataclasses import dataclass
from pathlib import Path

from tcmqa.engines import Request
from tcmqa.errors import ModelError, StorageError, TcmqaError, explain
from tcmqa.models.asking import Again, Asker
from tcmqa.models.pinning import pin_model, pinned_model
from tcmqa.predictions.prompts import decoding_of, parts_of, prompts
from tcmqa.predictions.recorded_files import recorded_files
from tcmqa.predictions.standing import standing_of
from tcmqa.predictions.stored import predictions
from tcmqa.progress import notice
from tcmqa.project import Project
from tcmqa.storage.files import digest, read_json, write_json
from tcmqa.storage.stages import Stage


@dataclass(frozen=True)
class Predicted:
    stage: Stage
    asked: int


def predict(project: Project, key: str, force: bool = False, ask_again: tuple[str, ...] = ()) -> Predicted:
    """Ask for what is not stored; with `force` for everything; with `ask_again` for those kinds of stored reply.

    A failure is recorded, then raised.
    """
    try:
        predicted = _predict(project, key, Again(force, ask_again))
    except Exception as error:
        _record(project, key, explain(error), None)
        raise
    _record(project, key, None, predicted.stage)
    return predicted


def _predict(project: Project, key: str, again: Again) -> Predicted:
    asked, failure = _ask(project, key, again)
    stage = predictions(project, key)
    standing = standing_of(project, stage)
    if failure and (standing.missing or again):
        raise ModelError(failure)
    if standing.fault:
        raise ModelError(standing.fault)
    if failure:
        notice(f"{key} lacks replies only to items that are not scored: {failure}")
    return Predicted(stage, asked)


def _ask(project: Project, key: str, again: Again) -> tuple[int, str | None]:
    """How many replies were stored, and why not more."""
    spec = project.config.models[key]
    if spec.named_engine == "recorded":
        return 0, None
    requests = []
    for part in parts_of(spec):
        decoding = decoding_of(project.config, part.protocol)
        texts = prompts(project, part).table("prompts", ["prompt"])["prompt"].to_pylist()
        requests += [Request(text, decoding) for text in texts]
    with Asker(project, pin_model(project, key)) as asker:
        try:
            asker.fetch(requests, again)
        except StorageError:
            raise
        except TcmqaError as error:
            kept = f" The {asker.asked} replies before that are stored." if asker.asked else ""
            return asker.asked, f"{str(error).rstrip('.')}.{kept}"
        return asker.asked, None


def outcome_path(project: Project, key: str) -> Path:
    return project.cache / "outcomes" / f"{key}.json"


def _entry(project: Project, key: str) -> str:
    return digest(project.config.models[key].model_dump())


def _record(project: Project, key: str, error: str | None, stage: Stage | None) -> None:
    outcome: dict[str, object] = {"entry": _entry(project, key), "error": error, "at": time.time()}
    if stage:
        outcome |= {"files": _files(project, key), "missing": stage.facts["missing"]}
    write_json(outcome_path(project, key), outcome)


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
    if not outcome or outcome["error"]:
        return False
    try:
        if not pinned_model(project, key) or outcome["files"] != _files(project, key):
            return False
        stage = predictions(project, key)
        standing = standing_of(project, stage)
    except TcmqaError:
        return False
    if standing.fault:
        return False
    if outcome["files"] is not None:
        return True
    # Requests that failed for items which are not scored wait until those items count.
    return not standing.missing and stage.facts["missing"] in (0, outcome.get("missing"))
