"""A request as token ids, the same for every in-process engine."""

from typing import Any

from tcmqa.engines.interface import Request


def encode(tokenizer: Any, request: Request) -> list[int]:
    if not tokenizer.chat_template:  # a base model
        return tokenizer.encode("\n\n".join(message["content"] for message in request.messages))
    text = tokenizer.apply_chat_template(
        request.messages, tokenize=False, add_generation_prompt=True, enable_thinking=request.decoding.thinking
    )
    return tokenizer.encode(text, add_special_tokens=False)  # the template has written the BOS
