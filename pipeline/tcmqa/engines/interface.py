"""What an engine is given and what it returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

from tcmqa.config import ModelSpec
from tcmqa.storage.files import digest

TOP_LOGPROBS = 20


@dataclass(frozen=True)
class Decoding:
    max_new_tokens: int = 16
    temperature: float = 0.0
    seed: int = 0
    thinking: bool = False
    system: str | None = None
    schema: str | None = None  # a JSON Schema that the reply must follow

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.max_new_tokens, self.temperature, self.seed, self.thinking, self.system, self.schema)


@dataclass(frozen=True)
class Request:
    prompt: str
    decoding: Decoding

    @property
    def key(self) -> str:
        return digest(self.decoding.fingerprint, self.prompt)

    @property
    def seed(self) -> int:
        """Its own, so that a sampled reply does not depend on the batch it is in."""
        return int(self.key[:7], 16)

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.decoding.system}] if self.decoding.system else []
        return [*system, {"role": "user", "content": self.prompt}]


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["stop", "length", "too_long"] = "stop"  # too_long: the prompt did not fit
    logprobs: list[tuple[str, float]] | None = None  # the likeliest first tokens


@dataclass(frozen=True)
class ModelHandle:
    """A config entry with everything that it left open decided."""

    spec: ModelSpec
    engine: str
    location: str  # hub name, absolute folder, or the server's name for the model
    revision: str | None = None
    dtype: str | None = None
    is_local: bool = False

    @property
    def loading_options(self) -> dict[str, Any]:
        return {"revision": None if self.is_local else self.revision, "trust_remote_code": self.spec.trust_remote_code}


class Engine(Protocol):
    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yield (position, reply) in any order. A request that fails raises; it never becomes a reply."""
        ...
