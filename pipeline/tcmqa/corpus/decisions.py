"""decisions.toml: what the maintainer decided about items, and which were checked against their pages."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from tcmqa.core.config.sections import Settings
from tcmqa.core.config.toml_files import TOML_VERSION, load_toml
from tcmqa.core.project import Folders
from tcmqa.core.text.letters import LETTERS

Defect = Literal["wrong_key", "several_right", "none_right", "unclear", "misread", "needs_picture"]
DEFECTS: tuple[Defect, ...] = get_args(Defect)
Reason = Annotated[str, Field(pattern=r"\S")]


class Entry(Settings):
    batch: str | None = None  # the same for those that were made at once, and are undone at once


class Keyed(Entry):
    answer: str | None = None
    also_right: Annotated[str, Field(pattern=f"^[{LETTERS}]*$")] = ""

    @model_validator(mode="after")
    def _either(self) -> Self:
        if self.also_right and (self.answer not in list(LETTERS) or self.answer in self.also_right):
            raise ValueError('`also_right` goes with an `answer` of one other letter: answer = "A", also_right = "E"')
        return self


class Decision(Keyed):
    item: str
    action: Literal["exclude", "keep", "correct"]
    reason: Reason
    defect: Defect | None = None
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


class LeftOutDecision(Keyed):
    """On a rejection or a stretch of leftover text. Each repair makes an item, so one stretch may have several."""

    id: str
    action: Literal["repair", "dismiss"]
    reason: Reason
    defect: Defect | None = None
    place: str | None = None  # by which it is found again when its file is renamed
    question: str = ""
    options: list[str] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.action == "repair") != bool(self.question and self.answer):
            raise ValueError('`question` and `answer` go with action = "repair", which needs both')
        return self


class PairDecision(Entry):
    items: Annotated[list[str], Field(min_length=2, max_length=2)]  # a merged item is worded by the first
    action: Literal["merge", "separate"]
    reason: Reason


class PageCheck(Entry):
    item: str
    verdict: Literal["pending", "ok", "wrong"] = "pending"
    note: str | None = None


class Decisions(Settings):
    version: int = TOML_VERSION
    decision: list[Decision] = []
    left_out: list[LeftOutDecision] = []
    pair: list[PairDecision] = []
    check: list[PageCheck] = []

    @field_validator("check")
    @classmethod
    def _last_of_each(cls, checks: list[PageCheck]) -> list[PageCheck]:
        return list({check.item: check for check in checks}.values())


def load_decisions(project: Folders) -> Decisions:
    return load_toml(project.decisions, Decisions) if project.decisions.exists() else Decisions()
