"""What an engine is given and what it returns."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from tcmqa.core.config import ModelSpec
from tcmqa.core.storage.files import digest
from tcmqa.core.text.thoughts import part_thought
from tcmqa.errors import ModelError

TOP_LOGPROBS = 20
# too_long: the prompt did not fit. refused: a provider's filter stopped the prompt or the reply.
Finish = Literal["stop", "length", "too_long", "refused"]
THINKS_UNASKED = (
    "it thinks although told not to, and runs out of tokens before it answers. "
    'Give it protocols = ["reasoning"], or put its provider\'s switch for thinking in `settings`'
)


@dataclass(frozen=True)
class Decoding:
    max_new_tokens: int = 16
    temperature: float = 0.0
    seed: int = 0
    thinking: bool = False
    system: str | None = None
    schema: str | None = None  # a JSON Schema that the reply must follow
    # The answer ends before the first of these. An engine may write on, since what follows is never read.
    stop: tuple[str, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        settings = (self.max_new_tokens, self.temperature, self.seed, self.thinking, self.system, self.schema)
        return digest(*settings, self.stop) if self.stop else digest(*settings)

    @property
    def stop_early(self) -> tuple[str, ...]:
        """Where an engine can end a reply. A thought may hold any text, so none where thinking is on."""
        return () if self.thinking else self.stop


@dataclass(frozen=True)
class Request:
    prompt: str
    decoding: Decoding
    sample: int = 0

    @cached_property
    def key(self) -> str:
        """The first sample is the request without samples, so adding samples keeps its reply."""
        asked = (self.decoding.fingerprint, self.prompt)
        return digest(*asked, self.sample) if self.sample else digest(*asked)

    @property
    def seed(self) -> int:
        """Its own, so that a sampled reply does not depend on the batch it is in."""
        return int(self.key[:7], 16)

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.decoding.system}] if self.decoding.system else []
        return [*system, {"role": "user", "content": self.prompt}]


@dataclass(frozen=True)
class Setup:
    """What made a reply, as far as its key does not say. It is stored with the reply and shown in the signature."""

    sent: dict[str, Any] | None = None  # the fields of a request to a server
    library: str | None = None
    device: str | None = None

    def as_json(self) -> str:
        return json.dumps(vars(self), sort_keys=True, default=str)


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    logprobs: list[tuple[str, float]] | None = None  # the likeliest first tokens
    # A thought that was given apart from the text. Empty if the engine knows that the text holds all there was.
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    setup: Setup | None = None

    @property
    def is_generated(self) -> bool:
        return self.finish in ("stop", "length")

    @property
    def is_only_a_thought(self) -> bool:
        parted = part_thought(self.text)
        if parted.answer.strip() or not self.is_generated:
            return False
        is_hidden = self.finish == "length" and not self.text and self.reasoning is None
        return bool(self.reasoning or parted.thought) or parted.is_unfinished or is_hidden


@dataclass(frozen=True)
class Failure:
    """A request that got no reply, even when tried again. It is never stored and never scored."""

    cause: str


Outcomes = Iterator[tuple[int, Reply | Failure]]


def thinks_unasked(request: Request, reply: Reply) -> bool:
    """Whether a model that was told not to think spent its tokens on a thought. Extraction copes with that itself."""
    return not request.decoding.thinking and not request.decoding.schema and reply.is_only_a_thought


class Outgrown(ModelError):
    """Raised before any reply: the engine was started too small for these requests, and needs a new process."""


@dataclass(frozen=True)
class Adapter:
    location: str  # hub name or absolute folder
    revision: str  # the commit, or a hash of its files
    is_local: bool


@dataclass(frozen=True)
class ModelHandle:
    """A config entry with everything that it left open decided."""

    spec: ModelSpec
    engine: str
    location: str  # hub name, absolute folder, or the server's name for the model
    revision: str | None = None
    dtype: str | None = None
    is_local: bool = False
    settled_path: Path | None = None  # where a server's engine remembers what its server accepts
    adapter: Adapter | None = None
    has_chat_template: bool | None = None  # what its replies are stored as; None if that was not looked up

    @property
    def loading_options(self) -> dict[str, Any]:
        return {"revision": None if self.is_local else self.revision, "trust_remote_code": self.spec.trust_remote_code}


class Engine(Protocol):
    def generate(self, requests: Sequence[Request]) -> Outcomes:
        """Yield (position, outcome) in any order. Raises `ModelError` when no further request can succeed."""
        ...
