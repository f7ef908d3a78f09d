"""[protocols]: the built-in ways to ask, and the project's own, each of which changes a built-in one."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, field_validator

from tcmqa.core.config import prompt_templates
from tcmqa.core.config.sections import SLUG, Mistake, Positive, Settings, closest, mistake

DIRECT, REASONING, ROTATION = "tcmqa", "reasoning", "rotation"
STUDY_PROTOCOL = "study"  # the practitioners'
Reading = Literal["scan", "careful", "first_token"]


class Protocol(Settings):
    prompt: str = prompt_templates.DIRECT
    single: str = prompt_templates.SINGLE
    multi: str = prompt_templates.MULTI
    system: str | None = None
    max_new_tokens: Positive = 16
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
    seed: int = 0
    thinking: bool = False
    stop: list[Annotated[str, Field(min_length=1)]] = []
    shots: Annotated[int, Field(ge=0, le=100)] = 0
    example_answer: str = prompt_templates.DIRECT_ANSWER
    samples: Annotated[int, Field(ge=1, le=256)] = 1
    reading: Reading = "scan"

    @field_validator("prompt")
    @classmethod
    def _placeholders(cls, prompt: str) -> str:
        return prompt_templates.checked(prompt, ("question", "options"), ("kind",))

    @field_validator("example_answer")
    @classmethod
    def _answer_placeholders(cls, answer: str) -> str:
        return prompt_templates.checked(answer, ("answer",), ("explanation",))

    def mistakes(self) -> Iterator[Mistake]:
        if self.reading == "first_token" and self.thinking:
            yield mistake('reading = "first_token" needs thinking = false: a thought is not an answer', "thinking")


class ReasoningProtocol(Protocol):
    prompt: str = prompt_templates.REASONING
    max_new_tokens: Positive = 8192
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.6
    thinking: bool = True
    example_answer: str = prompt_templates.REASONED_ANSWER
    reading: Reading = "careful"


class OwnProtocol(Protocol):
    """What it does not set is as in its base."""

    base: Literal["tcmqa", "reasoning"] | None = None


class Protocols(Settings):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, OwnProtocol] = Field(init=False)

    tcmqa: Protocol = Protocol()
    reasoning: ReasoningProtocol = ReasoningProtocol()

    @property
    def names(self) -> list[str]:
        return [DIRECT, REASONING, ROTATION, *self.__pydantic_extra__]

    def is_own(self, name: str) -> bool:
        return name in self.__pydantic_extra__

    def base_of(self, name: str) -> str:
        if own := self.__pydantic_extra__.get(name):
            return own.base or DIRECT
        return REASONING if name == REASONING else DIRECT

    def named(self, name: str) -> Protocol:
        """`rotation` asks as `tcmqa` does, once per rotation."""
        base = self.reasoning if self.base_of(name) == REASONING else self.tcmqa
        if own := self.__pydantic_extra__.get(name):
            return base.model_copy(update=own.model_dump(exclude_unset=True, exclude={"base"}))
        return base.model_copy(update={"samples": 1}) if name == ROTATION else base

    def reading_of_text(self, name: str) -> Reading:
        """Its reading, but for where that is the first token: then that of its built-in base."""
        reading = self.named(name).reading
        if reading != "first_token":
            return reading
        return "careful" if self.base_of(name) == REASONING else "scan"

    @property
    def thinking(self) -> list[str]:
        """Those under which thinking is on."""
        return [name for name in self.names if self.named(name).thinking]

    def in_full(self) -> dict[str, dict[str, object]]:
        """With nothing left to a base or a default, as a release records them."""
        built_in = {name: self.named(name).model_dump() for name in (DIRECT, REASONING)}
        own = {name: {"base": self.base_of(name), **self.named(name).model_dump()} for name in self.__pydantic_extra__}
        return built_in | own

    def mistakes(self) -> Iterator[Mistake]:
        for name in (DIRECT, REASONING, *self.__pydantic_extra__):
            for found in (*self._of_the_name(name), *self.named(name).mistakes()):
                yield found.within(name)

    def _of_the_name(self, name: str) -> Iterator[Mistake]:
        own = self.__pydantic_extra__.get(name)
        if not own:
            return
        if name == ROTATION:
            yield mistake("`rotation` asks as [protocols.tcmqa] does, and has no settings of its own")
        elif name == STUDY_PROTOCOL:
            yield mistake("this name is taken by the practitioners' answers; choose another")
        elif not SLUG.fullmatch(name):
            yield mistake('a protocol\'s name may hold only letters, digits, "-", "_" and "."')
        elif not own.base:
            meant = closest(name, (DIRECT, REASONING))
            hint = f'. Did you mean "{meant}" itself?' if meant else ""
            yield mistake(f'needs `base`, the protocol that it changes: "tcmqa" or "reasoning"{hint}', "base")
