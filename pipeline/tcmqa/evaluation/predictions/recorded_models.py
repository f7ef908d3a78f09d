"""Bring all recorded models up to date at once. None is asked anything, so spare cores can share the work."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tcmqa.core.helpers import helped
from tcmqa.core.progress import track
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.evaluation.predictions.stored_replies import predictions, stored_replies


def join_recorded_models(project: Project, models: Sequence[str]) -> list[str]:
    """Returns those of the models that are recorded, and have not failed."""
    recorded = [key for key in models if project.config.models[key].named_engine == "recorded"]
    files = [project.root / name for key in recorded for name in stored_replies(project, key).files]
    jobs = [partial(_join, project.root, project.limit, key) for key in recorded]
    size, joined = sum(file.stat().st_size for file in files if file.is_file()), []
    with helped(jobs, size), track("Reading recorded replies", len(recorded)) as advance:
        for key in recorded:
            with suppress(Exception):  # a run of its own meets the fault again, and tells it as that model's
                predict(project, key)
                joined.append(key)
            advance(1)
    return joined


def _join(root: Path, limit: int | None, model: str) -> None:
    project = Project(root, limit)
    if corpus.found(project):  # building it is the run's business, and may ask a model
        predictions(project, model)
