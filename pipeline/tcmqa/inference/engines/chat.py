"""A request as token ids, and token ids as a reply: the same for every in-process engine."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, cast

from tcmqa.core.text.thoughts import MARKERS
from tcmqa.errors import ModelError
from tcmqa.inference.chat_templates import template_in
from tcmqa.inference.engines.interface import Finish, ModelHandle, Reply, Request, Setup
from tcmqa.inference.engines.reply_ends import ReplyEnd, reply_end

_TOKEN_IN_MARKER = re.compile(r"[<\[◁].+?[>\]▷]")
_PROMPT_TAIL = 12  # tokens; enough to hold an opening marker
_NO_END = ReplyEnd()


def encode(tokenizer: Any, request: Request, template: str | None = None) -> list[int]:
    """In this chat template, or else in the tokenizer's."""
    text = tokenizer.apply_chat_template(
        request.messages,
        chat_template=template,
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=request.decoding.thinking,
    )
    return cast("list[int]", tokenizer.encode(text, add_special_tokens=False))  # the template has written the BOS


class PromptFormat:
    """The chat template that was saved with the adapter, or else the model's own, or else plain text."""

    def __init__(self, tokenizer: Any, model: ModelHandle, adapter_folder: Path | None) -> None:
        self._tokenizer = tokenizer
        self._template = None
        if adapter_folder:
            self._template = _default_of(template_in(adapter_folder) or _template_of_base(model))
        has_template = bool(self._template or tokenizer.chat_template)
        self._is_plain = not (has_template and model.spec.chat_template)
        if model.spec.chat_template and model.has_chat_template and not has_template:
            # Its replies would be stored beside ones that were made without stop strings.
            raise ModelError("it turns out to have no chat template; set chat_template = false for it")

    def encode(self, request: Request) -> list[int]:
        if self._is_plain:
            return cast(
                "list[int]", self._tokenizer.encode("\n\n".join(message["content"] for message in request.messages))
            )
        return encode(self._tokenizer, request, self._template)

    def end_of(self, request: Request) -> ReplyEnd:
        return reply_end(request, self._is_plain)


def _template_of_base(model: ModelHandle) -> Any:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(model.location, **model.loading_options).chat_template


def _default_of(templates: Any) -> str | None:
    if isinstance(templates, list):
        templates = {named["name"]: named["template"] for named in templates}
    return templates.get("default") if isinstance(templates, dict) else templates


class ReplyDecoder:
    """Drops special tokens, but for those that set a thought apart from the answer."""

    def __init__(self, tokenizer: Any, setup: Setup) -> None:
        self._tokenizer, self._setup = tokenizer, setup
        vocabulary = tokenizer.get_vocab()
        names = {name for pair in MARKERS for marker in pair for name in _TOKEN_IN_MARKER.findall(marker)}
        self._markers = {vocabulary[name]: name for name in names if name in vocabulary}

    def reply(
        self,
        prompt: Sequence[int],
        generated: Sequence[int],
        finish: Finish,
        top: list[tuple[str, float]] | None,
        end: ReplyEnd = _NO_END,
    ) -> Reply:
        """`generated` is without the token that stopped it."""
        text = self._opening_in(prompt) + self._text(generated)
        if (length := end.find(text)) is not None:
            text, finish = text[:length], "stop"
        return Reply(text, finish, top, "", len(prompt), len(generated), self._setup)

    def has_ended(self, prompt: Sequence[int], generated: Sequence[int], end: ReplyEnd) -> bool:
        """Cheap enough to ask after every token. It is asked of text, since tokens part strings and characters."""
        if not end.signs:
            return False
        # A token holds at least a byte; one more, since a decoder may drop the first one's space.
        tail = self._text(generated[-max(len(sign.encode()) for sign in end.signs) - 1 :])
        if not any(sign in tail for sign in end.signs):
            return False
        return end.find(self._opening_in(prompt) + self._text(generated)) is not None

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
