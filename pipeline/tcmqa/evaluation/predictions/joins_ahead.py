"""Read and join recorded replies on spare cores, ahead of their models' runs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from tcmqa.core.helpers import helped
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.stored_replies import predictions, stored_replies


def joining_ahead(project: Project, models: Sequence[str]) -> AbstractContextManager[None]:
    recorded = [key for key in models if project.config.models[key].named_engine == "recorded"]
    files = [project.root / name for key in recorded for name in stored_replies(project, key).files]
    jobs = [partial(_join, project.root, project.limit, key) for key in recorded]
    return helped(jobs, sum(file.stat().st_size for file in files if file.is_file()))


def _join(root: Path, limit: int | None, model: str) -> None:
    project = Project(root, limit)
    if corpus.found(project):  # building it is the run's business, and may ask a model
        predictions(project, model)
