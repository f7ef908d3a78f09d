"""A server's count of a request's tokens."""

from typing import Any

from tcmqa.inference.spending.tally import Counts


def read_usage(payload: Any) -> Counts:
    """Output includes the tokens of a hidden thought, which are billed as output."""
    usage = _table(payload, "usage")
    input_tokens = _count(usage.get("prompt_tokens", usage.get("input_tokens")))
    output_tokens = _count(usage.get("completion_tokens", usage.get("output_tokens")))
    total = _count(usage.get("total_tokens"))
    if input_tokens and total and total - input_tokens > (output_tokens or 0):
        return Counts(input_tokens, total - input_tokens)  # xAI and Gemini count a thought only into the total
    thought = _count(_table(usage, "completion_tokens_details").get("reasoning_tokens", usage.get("reasoning_tokens")))
    if not total and output_tokens is not None and thought and thought > output_tokens:
        return Counts(input_tokens, output_tokens + thought)  # it cannot be a part of them
    return Counts(input_tokens, output_tokens)


def usage_in_stream(chunks: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The last one given, since some servers send a running count. Moonshot puts it in the choice, Groq apart."""
    for chunk in reversed(chunks):
        for holder in (chunk, *(chunk.get("choices") or ()), _table(chunk, "x_groq")):
            if usage := _table(holder, "usage"):
                return usage
    return None


def _table(holder: Any, name: str) -> dict[str, Any]:
    found = holder.get(name) if isinstance(holder, dict) else None
    return found if isinstance(found, dict) else {}


def _count(value: Any) -> int | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return int(value) if is_number and 0 <= value < 2**31 and value == int(value) else None
