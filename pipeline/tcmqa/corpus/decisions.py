"""decisions.toml: what the maintainer decided about items, and which were checked against their pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import Field, model_validator

from tcmqa.core.config.sections import Settings
from tcmqa.core.config.toml_files import TOML_VERSION, load_toml, validated
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import locked, write_text
from tcmqa.core.text.encodings import decode
from tcmqa.core.text.letters import LETTERS


class Decision(Settings):
    item: str
    action: Literal["exclude", "keep", "correct"]
    reason: Annotated[str, Field(pattern=r"\S")]
    answer: str | None = None
    question: str | None = None
    options: dict[str, str] = {}  # corrected text, by letter
    flags: int | None = None  # how many the item had when this was decided; a further one counts again
    keys: list[str] | None = None  # the answers that its copies printed then; another one reopens the question
    doubts: list[str] = []  # why it was held then; another doubt holds it again

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.action == "correct") != bool(self.answer or self.question or self.options):
            raise ValueError('`answer`, `question` and `options` go with action = "correct", which needs one of them')
        if not set(self.options) <= set(LETTERS):
            raise ValueError('`options` is a table by letter, such as { B = "…" }')
        return self


class PageCheck(Settings):
    item: str
    verdict: Literal["pending", "ok", "wrong"] = "pending"
    note: str | None = None


class Decisions(Settings):
    version: int = TOML_VERSION
    decision: list[Decision] = []
    check: list[PageCheck] = []


def load_decisions(project: Folders) -> Decisions:
    return load_toml(project.decisions, Decisions) if project.decisions.exists() else Decisions()


@contextmanager
def editing_decisions(project: Folders, table: Literal["decision", "check"]) -> Iterator[list[Any]]:
    with locked(project.lock("decisions")):
        text = decode(project.decisions.read_bytes()) if project.decisions.exists() else f"version = {TOML_VERSION}\n"
        document = tomlkit.parse(text)
        if table not in document:
            document[table] = tomlkit.aot()
        entries: Any = document[table]
        yield entries
        validated(document.unwrap(), Decisions, project.decisions.name)
        write_text(project.decisions, tomlkit.dumps(document))
