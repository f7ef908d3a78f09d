"""Choose one row's next token: greedy or seeded, and within a JSON Schema where one is given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import torch

from tcmqa.errors import ModelError
from tcmqa.inference.engines.interface import Request
from tcmqa.inference.engines.reply_ends import ReplyEnd


class Grammars:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._vocabulary: Any = None

    def matcher(self, schema: str, vocabulary_size: int) -> Any:
        import llguidance.hf

        if self._vocabulary is None:
            self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, vocabulary_size)
        # Free whitespace lets a weak model fill its whole budget with it.
        style: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, defaults=style)
        return llguidance.LLMatcher(self._vocabulary, grammar)


@dataclass
class Generation:
    position: int
    request: Request
    prompt: list[int]
    room: int
    end: ReplyEnd
    grammars: Grammars
    generated: list[int] = field(default_factory=list)
    first_tokens: list[tuple[str, float]] | None = None
    matcher: Any = None

    @cached_property
    def _randomness(self) -> Any:
        return torch.Generator().manual_seed(self.request.seed)

    def advance(self, logits: Any, likeliest: int, stops: set[int]) -> Literal["stop", "length"] | None:
        """Add a token; say why the row is finished, if it is."""
        decoding, token = self.request.decoding, likeliest
        if decoding.schema:
            self.matcher = self.matcher or self.grammars.matcher(decoding.schema, len(logits))
            allowed = torch.frombuffer(bytearray(self.matcher.compute_logit_bias()), dtype=torch.uint8)
            logits = logits.cpu().masked_fill(allowed[: len(logits)] == 0, float("-inf"))
            token = int(logits.argmax())
        if decoding.temperature:
            odds = (logits.cpu() / decoding.temperature).softmax(-1)
            token = int(torch.multinomial(odds, 1, generator=self._randomness))
        if token in stops:
            return "stop"
        self.generated.append(token)
        if self.matcher:
            if not self.matcher.consume_token(token):
                raise ModelError(f"constrained decoding failed: {self.matcher.get_error()}")
            if self.matcher.is_stopped():
                return "stop"
        return "length" if len(self.generated) >= self.room else None
