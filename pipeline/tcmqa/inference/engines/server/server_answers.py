"""Read a server's answer as a reply, or say in which way the request failed."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

from tcmqa.inference.engines.interface import TOP_LOGPROBS, Finish, Reply
from tcmqa.inference.engines.server import providers
from tcmqa.inference.engines.server.usage import read_usage, usage_in_stream
from tcmqa.inference.spending.tally import Counts, credible

_WRONG_FOR_ALL_REQUESTS = (401, 402, 404, 405)
_BUSY = (408, 409, 425, 429)
_LONGEST_MESSAGE = 400


class RequestFailed(Exception):
    """It may succeed when tried again."""

    retry_after: float | None = None


class Rejected(RequestFailed):
    """The server does not accept the request as it is written."""


class Hopeless(Exception):
    """No request can succeed until someone mends a key, an address or an account."""


class Answer:
    """What a server sent back, parsed once for both its bill and its reply."""

    def __init__(self, status: int, text: str) -> None:
        self.status, self.text, self.payload = status, text, _payload(text)


def read_answer(answer: Answer, sent: Iterable[str]) -> Reply:
    """`sent` are the request's optional fields, which an error may complain of."""
    payload = answer.payload
    if answer.status != 200:
        return _read_error(answer.status, _message(payload) or answer.text, sent)
    if isinstance(payload, dict) and (payload.get("error") or not payload.get("choices")) and _message(payload):
        return _read_error(_status_inside(payload), _message(payload), sent, "an error sent as HTTP 200")
    try:
        return _read_completion(payload)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RequestFailed("the answer is not a chat completion") from None


def read_bill(answer: Answer) -> Counts | None:
    """What the request took, whether or not its answer is of use. None if it was turned away."""
    payload, text = answer.payload, answer.text
    try:
        has_text = any(_text_and_reasoning(payload["choices"][0]["message"]))
    except (LookupError, TypeError, AttributeError):
        has_text = False
    counts = credible(*read_usage(payload), has_text)
    # A completion that cannot be read, or a stream that ends in an error, may have been paid for.
    was_run = answer.status == 200 and '"choices"' in text and ('"content"' in text or '"delta"' in text)
    return counts if was_run or counts != Counts() else None


def _payload(text: str) -> Any:
    try:
        return _joined_stream(text) if text.lstrip().startswith(("data:", ":", "event:")) else json.loads(text)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _read_error(status: int, message: str, sent: Iterable[str], label: str | None = None) -> Reply:
    cause = f"{label or f'HTTP {status}'}: {' '.join(message.split())[:_LONGEST_MESSAGE]}"
    if status in _WRONG_FOR_ALL_REQUESTS or providers.says(message, providers.UNPAID):
        raise Hopeless(cause)
    if status in _BUSY or status > 501:
        raise RequestFailed(cause)
    if status == 413 or providers.says(message, providers.TOO_LONG):
        return Reply("", "too_long")
    if status < 500 and providers.says(message, providers.REFUSED):
        return Reply("", "refused")
    if status < 500 or any(field in message for field in sent):
        raise Rejected(cause)
    raise RequestFailed(cause)


def _message(payload: Any) -> str:
    """An error's own words and its code. The rest of it may repeat the prompt, and so is never looked at."""
    if isinstance(payload, list):
        return "; ".join(filter(None, map(_message, payload)))
    if not isinstance(payload, dict):
        return payload if isinstance(payload, str) else ""
    if inner := payload.get("error") or payload.get("detail"):
        return _message(inner)
    words = payload.get("message") or payload.get("msg") or ""
    labels = [f"[{payload[name]}]" for name in ("code", "type", "param", "loc") if payload.get(name)]
    return " ".join([str(words), *labels]).strip()


def _status_inside(payload: dict[str, Any]) -> int:
    error = payload["error"] if isinstance(payload.get("error"), dict) else payload
    code = str(error.get("code"))
    return int(code) if len(code) == 3 and code.isdecimal() and code >= "400" else 400


def _read_completion(completion: Any) -> Reply:
    choice = completion["choices"][0]
    if choice.get("error"):
        raise RequestFailed(f"the server gave up on the request: {_message(choice)[:_LONGEST_MESSAGE]}")
    message = choice.get("message") or {}
    text, reasoning = _text_and_reasoning(message)
    reply = Reply(
        text,
        _finish(choice.get("finish_reason")),
        _first_tokens(choice.get("logprobs")),
        reasoning or None,
        *read_usage(completion),
    )
    if message.get("refusal") and not text:
        return replace(reply, text=str(message["refusal"]), finish="refused", logprobs=None)
    if reply.finish == "refused":
        return replace(reply, logprobs=None)
    if not text.strip() and not _shows_generation(reply, choice.get("finish_reason")):
        raise RequestFailed("the reply is empty, and nothing shows that the model was run")
    return reply


def _shows_generation(reply: Reply, finish_reason: str | None) -> bool:
    """A model may end at once, but an overloaded server also sends nothing and calls it a reply."""
    if not finish_reason:
        return False
    if reply.reasoning or reply.logprobs or reply.output_tokens:
        return True
    return reply.finish == "length" and reply.output_tokens is None


def _finish(reason: str | None) -> Finish:
    name = (reason or "stop").lower()
    if name in providers.STOPPED:
        return "stop"
    if name in providers.CUT_OFF:
        return "length"
    if name.partition(":")[0] in providers.FILTERED:
        return "refused"
    raise RequestFailed(f"the server gave up on the request ({name[:60]})")


def _text_and_reasoning(message: dict[str, Any]) -> tuple[str, str]:
    content = message.get("content")
    reasoning = _text_of(message.get("reasoning_content") or message.get("reasoning"))
    if not isinstance(content, list):
        return _text_of(content), reasoning
    thoughts = [part for part in content if isinstance(part, dict) and part.get("type") in ("thinking", "reasoning")]
    return _text_of([part for part in content if part not in thoughts]), reasoning + _text_of(thoughts)


def _text_of(content: Any) -> str:
    """Content is text, or parts that hold text at any depth."""
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        return _text_of(content.get("text") or content.get("thinking") or content.get("reasoning"))
    return "" if content is None else str(content)


def _first_tokens(logprobs: dict[str, Any] | None) -> list[tuple[str, float]] | None:
    first = ((logprobs or {}).get("content") or [{}])[0]
    listed = [entry for entry in first.get("top_logprobs") or [] if entry["logprob"] is not None]
    top = sorted(((str(entry["token"]), float(entry["logprob"])) for entry in listed), key=lambda pair: -pair[1])
    return top[:TOP_LOGPROBS] or None


def _joined_stream(text: str) -> dict[str, Any]:
    """Server-sent events as the one completion that they add up to."""
    lines = [line.removeprefix("data:").strip() for line in text.split("\n") if line.startswith("data:")]
    chunks = [json.loads(line) for line in lines if line != "[DONE]"]
    if failed := next((chunk for chunk in chunks if chunk.get("error")), None):
        return cast(dict[str, Any], failed | {"usage": usage_in_stream(chunks)})
    choices = [chunk["choices"][0] for chunk in chunks if chunk.get("choices")]
    pieces = [_text_and_reasoning(choice.get("delta") or {}) for choice in choices]
    reasons = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    whole = {
        "message": {"content": "".join(said for said, _ in pieces), "reasoning": "".join(why for _, why in pieces)},
        "finish_reason": reasons[-1] if reasons else "its stream broke off",
        "logprobs": next((choice["logprobs"] for choice in choices if _first_tokens(choice.get("logprobs"))), None),
    }
    return {"choices": [whole], "usage": usage_in_stream(chunks)}
