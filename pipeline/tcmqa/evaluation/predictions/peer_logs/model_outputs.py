"""The record of a model's output that Inspect writes, and EvalScope after it."""

from typing import Any

from tcmqa.evaluation.predictions.peer_logs.log_rows import FAILED, Outcome, content_text

_PROMPT_TOKENS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")


def outcome_of(output: dict[str, Any] | None) -> Outcome:
    """Of several choices, both tools score the first."""
    if not output or not output.get("choices"):
        return Outcome(problem=FAILED)
    choice, usage = output["choices"][0], output.get("usage") or {}
    stop_reason = choice.get("stop_reason")
    # The text of a request that was turned down is the server's error message.
    if stop_reason == "model_length" and not usage.get("output_tokens"):
        return Outcome("", "too_long")
    if output.get("error") and stop_reason != "content_filter":
        return Outcome(problem=FAILED)
    content = choice["message"]["content"]
    return Outcome(
        output=content_text(content),
        finish={"max_tokens": "length", "model_length": "length", "content_filter": "refused"}.get(stop_reason),
        reasoning=thought_in(content) or choice["message"].get("reasoning"),
        logprobs=first_tokens(choice),
        input_tokens=sum(usage.get(name) or 0 for name in _PROMPT_TOKENS) if usage else None,
        output_tokens=usage.get("output_tokens"),
    )


def thought_in(content: Any) -> str | None:
    parts = [part for part in content if part["type"] == "reasoning"] if isinstance(content, list) else []
    thoughts = [part.get("summary") if part.get("redacted") else part["reasoning"] for part in parts]
    return "\n".join(filter(None, thoughts)) or None


def first_tokens(choice: dict[str, Any]) -> list[tuple[str, float]] | None:
    """The token that was drawn, without its rivals, says nothing of which letter was likeliest."""
    tokens = (choice.get("logprobs") or {}).get("content") or [{}]
    return [(entry["token"], entry["logprob"]) for entry in tokens[0].get("top_logprobs") or ()] or None
