"""Bring one model's replies up to date, remember how that went, and tell whether it is due."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from tcmqa.core.progress import notice
from tcmqa.core.project import Project
from tcmqa.core.storage.files import digest, read_json, write_json
from tcmqa.core.storage.outputs import Built
from tcmqa.errors import ModelError, StorageError, explain
from tcmqa.evaluation.predictions.coverage import Coverage, coverage_of
from tcmqa.evaluation.predictions.prompts import requests_of
from tcmqa.evaluation.predictions.stored_replies import predictions, stored_replies
from tcmqa.evaluation.scored_set import scored_set
from tcmqa.inference.asker import Again, Asker
from tcmqa.inference.model_pins import pin_model
from tcmqa.inference.spending.meter import BudgetSpent


class ModelState(Enum):
    CURRENT = auto()
    DUE = auto()  # it may have something to be asked
    OUTDATED = auto()  # it has nothing to be asked, but how its last run ended no longer holds
    FAILED = auto()  # and nothing has changed since


@dataclass(frozen=True)
class Attempt:
    entry: str = ""
    situation: str = ""  # all that could make another attempt end otherwise
    error: str | None = None
    is_out_of_budget: bool = False  # which is no fault of the model's


class _Asked(NamedTuple):
    stored: int = 0
    why_not_more: str | None = None
    is_out_of_budget: bool = False


def predict(project: Project, key: str, force: bool = False, ask_again: tuple[str, ...] = ()) -> int:
    """Ask for what is not stored; with `force` for everything; with `ask_again` for those kinds of stored reply.

    Returns how many replies were stored. A failure is recorded, then raised.
    """
    before, again = predictions(project, key), Again(force, ask_again, bool(project.limit))
    asked, failure, is_out_of_budget = _Asked()
    if project.config.models[key].named_engine != "recorded":
        asked, failure, is_out_of_budget = _ask(project, key, before, again)
        project.look_again_at(key)
    after = predictions(project, key)
    coverage = coverage_of(after, scored_set(project)) if after.facts["has_gaps"] else Coverage()
    error = failure if failure and (again or _lacks_replies(project, key, coverage)) else coverage.fault
    attempt = Attempt(_entry(project, key), _situation(project, key), error, is_out_of_budget and error == failure)
    write_json(_attempt_path(project, key), asdict(attempt))
    if error:
        raise ModelError(error)
    if failure:
        notice(f"{key} lacks replies only to items that are not scored: {failure}")
    return asked


def _ask(project: Project, key: str, predicted: Built, again: Again) -> _Asked:
    spec = project.config.models[key]
    requests = requests_of(predicted, project.config.prompting)
    asker = None
    try:
        with Asker(project, pin_model(project, key, spec)) as asker:
            asker.fetch(requests, again)
    except StorageError:
        raise
    except BudgetSpent as spent:
        return _Asked(asker.asked if asker else 0, str(spent), is_out_of_budget=True)
    except Exception as error:
        if not asker or not asker.asked:
            return _Asked(0, explain(error))
        return _Asked(asker.asked, f"{explain(error).rstrip('.')}. The {asker.asked} replies before that are stored.")
    return _Asked(asker.asked)


def model_state(project: Project, key: str) -> ModelState:
    """This builds nothing."""
    predicted, last = predictions.found(project, key), last_attempt(project, key)
    if not predicted:
        return ModelState.DUE
    if not predicted.facts["has_gaps"] and stored_replies(project, key).is_pinned:
        return ModelState.OUTDATED if last.error else ModelState.CURRENT
    if last.situation != _situation(project, key):
        return ModelState.DUE
    if not (scored := scored_set.found(project)):
        return ModelState.FAILED if last.error else ModelState.CURRENT
    # Requests that failed for items which are not scored wait until those items count.
    coverage = coverage_of(predicted, scored)
    if coverage.fault or _lacks_replies(project, key, coverage):
        return ModelState.FAILED if last.error else ModelState.DUE
    return ModelState.OUTDATED if last.error else ModelState.CURRENT


def stale_models(project: Project) -> list[str]:
    """Those that a run by command asks. Unlike the sensors, it tries a failed model again."""
    found = [predictions.found(project, key) for key in project.config.scored_models]
    if any(predicted and predicted.facts["has_gaps"] for predicted in found):
        scored_set(project)  # which says whether the gaps count
    return [key for key in project.config.scored_models if model_state(project, key) != ModelState.CURRENT]


def last_attempt(project: Project, key: str) -> Attempt:
    """Under the model's present entry."""
    with suppress(StorageError, TypeError):
        attempt = Attempt(**read_json(_attempt_path(project, key)) or {})
        if attempt.entry == _entry(project, key):
            return attempt
    return Attempt()


def _lacks_replies(project: Project, key: str, coverage: Coverage) -> bool:
    """Such as asking could supply."""
    stored = stored_replies(project, key)
    return stored.spec.named_engine != "recorded" and (coverage.missing > 0 or not stored.is_pinned)


def _attempt_path(project: Project, key: str) -> Path:
    return project.cache / "attempts" / f"{key}.json"


def _entry(project: Project, key: str) -> str:
    return digest(project.config.models[key].model_dump())


def _situation(project: Project, key: str) -> str:
    has_api_key = bool(os.environ.get(project.config.models[key].api_key_env or ""))
    return digest(predictions.key(project, key), has_api_key)
