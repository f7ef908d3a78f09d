"""A request as token ids, and token ids as a reply: the same for every in-process engine."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from tcmqa.core.text.thoughts import MARKERS
from tcmqa.inference.engines.interface import Finish, Reply, Request, Setup

_TOKEN_IN_MARKER = re.compile(r"[<\[◁].+?[>\]▷]")
_PROMPT_TAIL = 12  # tokens; enough to hold an opening marker


def encode(tokenizer: Any, request: Request) -> list[int]:
    if not tokenizer.chat_template:  # a base model
        return tokenizer.encode("\n\n".join(message["content"] for message in request.messages))
    text = tokenizer.apply_chat_template(
        request.messages, tokenize=False, add_generation_prompt=True, enable_thinking=request.decoding.thinking
    )
    return tokenizer.encode(text, add_special_tokens=False)  # the template has written the BOS


class ReplyDecoder:
    """Drops special tokens, but for those that set a thought apart from the answer."""

    def __init__(self, tokenizer: Any, setup: Setup) -> None:
        self._tokenizer, self._setup = tokenizer, setup
        vocabulary = tokenizer.get_vocab()
        names = {name for pair in MARKERS for marker in pair for name in _TOKEN_IN_MARKER.findall(marker)}
        self._markers = {vocabulary[name]: name for name in names if name in vocabulary}

    def reply(
        self, prompt: Sequence[int], generated: Sequence[int], finish: Finish, top: list[tuple[str, float]] | None
    ) -> Reply:
        """`generated` is without the token that stopped it."""
        text = self._opening_in(prompt) + self._text(generated)
        return Reply(text, finish, top, "", len(prompt), len(generated), self._setup)

    def _text(self, tokens: Sequence[int]) -> str:
        pieces = []
        for is_marker, run in groupby(tokens, self._markers.__contains__):
            if is_marker:
                pieces += [self._markers[token] for token in run]
            else:
                pieces.append(self._tokenizer.decode(list(run), skip_special_tokens=True))
        return "".join(pieces)

    def _opening_in(self, prompt: Sequence[int]) -> str:
        """Some chat templates open the thought themselves. The reply must show it, or it would pass for an answer."""
        tail = self._tokenizer.decode(list(prompt[-_PROMPT_TAIL:]), skip_special_tokens=False).rstrip()
        return next((f"{opening}\n" for opening, _ in MARKERS if tail.endswith(opening)), "")
