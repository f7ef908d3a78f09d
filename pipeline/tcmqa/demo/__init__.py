"""A small project to try tcmqa on. Its questions are model-written, and not checked by a practitioner."""

from importlib.resources import files
from pathlib import Path

from tcmqa.core.config import CONFIG_NAME
from tcmqa.core.config.config_edits import create_project
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.inference.model_entries import add_model

DEMO_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_PAPER, _KEY = "demo_exam.pdf", "demo_exam_key.pdf"


def prepare_demo(root: Path, names: list[str]) -> None:
    """Make the project, or take up an earlier demo in the same folder."""
    paper = root / "sources" / _PAPER
    if not paper.exists():
        if (root / CONFIG_NAME).exists() or (root / "sources").exists():
            raise UsageError(f"{root} holds another project; name a new folder for the demo")
        create_project(root)
        for name in (_KEY, _PAPER):
            paper.with_name(name).write_bytes((files(__name__) / name).read_bytes())
    project = Project(root)
    present = {spec.name for spec in project.config.models.values()}
    for name in dict.fromkeys(names or [DEMO_MODEL]):
        if name not in present:
            add_model(project, name, engine="transformers", device="cpu")
