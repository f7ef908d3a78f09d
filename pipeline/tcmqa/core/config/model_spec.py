"""The settings of one [models.KEY]."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from tcmqa.core.config.sections import Mistake, Positive, Settings, mistake
from tcmqa.core.plugins import IN_PROCESS_ENGINES, engine_kind

OutputField = Literal[
    "id", "source", "question", "options", "output", "logprobs", "protocol", "finish", "error", "reasoning", "sample"
]
Money = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Points = Annotated[float, Field(ge=0.1, le=50)]  # of a percentage
_Pattern = Annotated[str, Field(min_length=1)]
# Azure's addresses end so. Any other query may hold a key.
_API_VERSION = re.compile(r"api-version=[\w.-]+")


class Price(Settings):
    """Per million tokens."""

    input: Money
    output: Money
    currency: Annotated[str, Field(min_length=1, max_length=10)] | None = None


class ModelSpec(Settings):
    name: str | None = None
    engine: Annotated[str, Field(min_length=1)] | None = None
    protocols: list[str] = ["tcmqa"]
    revision: str | None = None
    adapter: Annotated[str, Field(min_length=1)] | None = None
    adapter_revision: str | None = None
    series: Annotated[str, Field(min_length=1)] | None = None
    step: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    family: str | None = None
    parameters: Annotated[float, Field(gt=0)] | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    device: str | None = None
    batch_size: Positive | None = None
    max_context: Positive | None = None
    chat_template: bool = True
    trust_remote_code: bool = False
    settings: dict[str, Any] = {}
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: Positive = 8
    timeout: Annotated[float, Field(gt=0)] = 600
    retries: Annotated[int, Field(ge=0)] = 6
    price: Price | None = None
    budget: Money | None = None
    precision: Points | None = None
    path: str | list[str] | None = None
    columns: dict[OutputField, str | list[str]] = {}
    training_data: _Pattern | list[_Pattern] = []

    @property
    def training_patterns(self) -> list[str]:
        return [self.training_data] if isinstance(self.training_data, str) else self.training_data

    @property
    def named_engine(self) -> str | None:
        return self.engine or ("recorded" if self.path else "openai" if self.base_url else None)

    def mistakes(self) -> Iterator[Mistake]:
        yield from self._of_the_engine()
        yield from self._of_the_server()
        yield from self._of_a_fine_tune()
        if self.budget is not None and not self.price:
            yield mistake("`budget` is money, so it needs `price`, such as { input = 2, output = 8 }", "price")

    def _of_the_engine(self) -> Iterator[Mistake]:
        try:
            if self.named_engine:
                engine_kind(self.named_engine)
        except ValueError as error:
            yield mistake(str(error))
            return
        if self.named_engine == "recorded":
            if not self.path:
                yield mistake("the recorded engine needs `path`, the file that holds the replies", "path")
        elif not self.name and not self.adapter:
            message = "needs `name`: a hub name, a local folder, or the server's name for the model"
            yield mistake(message, "name", "path", "engine")

    def _of_a_fine_tune(self) -> Iterator[Mistake]:
        if self.named_engine not in (None, *IN_PROCESS_ENGINES):
            ignored = f"the {self.named_engine} engine would ignore"
            if self.adapter:
                served = ". A server's adapter goes by its own `name`" if self.named_engine == "openai" else ""
                yield mistake(f"{ignored} `adapter`; only transformers and vllm load one{served}", "engine")
            if not self.chat_template:
                yield mistake(f"{ignored} `chat_template`; only transformers and vllm apply one", "engine")
        if self.adapter_revision and not self.adapter:
            yield mistake("`adapter_revision` needs `adapter`", "adapter")
        if (self.series is None) != (self.step is None):
            yield mistake("a checkpoint needs both `series` and `step`", "series", "step")

    def _of_the_server(self) -> Iterator[Mistake]:
        address, has_query, query = (self.base_url or "").partition("?")
        if self.named_engine == "openai" and not re.match(r"https?://", address):
            yield mistake('the openai engine needs `base_url`, such as "http://localhost:8000/v1"', "base_url")
        if re.match(r"https?://[^/]*@", address) or (has_query and not _API_VERSION.fullmatch(query)):
            yield mistake(
                "`base_url` must hold no password or query, but for ?api-version=; "
                "name the key's variable in `api_key_env`"
            )
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            yield mistake("`api_key_env` is the NAME of an environment variable, not the key itself")
