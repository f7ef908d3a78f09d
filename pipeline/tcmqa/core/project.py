"""A project folder: where things live in it, and its config."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from tcmqa.core.config import load_config
from tcmqa.core.storage.snapshots import snapshot


class Folders:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.sources = root / "sources"
        self.responses = root / "responses"
        self.replies = root / "replies"
        self.pins = root / "pins"
        self.studies = root / "studies"
        self.results = root / "results"
        self.decisions = root / "decisions.toml"
        self.cache = root / ".tcmqa"
        self.dagster_home = self.cache / "dagster"

    def snapshot(self, file: Path, sha256: str, name: str) -> AbstractContextManager[Path]:
        """What is cached under a file's hash must be read from here."""
        return snapshot(file, sha256, name, self.cache / "snapshots")

    def lock(self, name: str) -> Path:
        return self.cache / "locks" / name


class Project(Folders):
    """One look at a project. Each input is observed once; make a new one to see later changes."""

    def __init__(self, root: str | Path, limit: int | None = None) -> None:
        super().__init__(Path(root).expanduser().resolve())
        self.config = load_config(self.root)
        self.limit = limit
        self.seen: dict[tuple[Any, str | None], Any] = {}  # by input or stage, and model

    def look_again_at(self, model: str) -> None:
        self.seen = {(what, key): value for (what, key), value in self.seen.items() if key != model}
