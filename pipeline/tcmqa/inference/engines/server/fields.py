"""The fields of a request: those that it must have, and those that we wish it had."""

import json
from typing import Any

from tcmqa.inference.engines.interface import TOP_LOGPROBS, Decoding, Request
from tcmqa.inference.engines.server.providers import SWITCHES, switches_for

Fields = dict[str, Any]
# Ways to get one thing, best first. A server that takes none of them is asked without it.
Wish = list[Fields]

LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
TRIAL_TOKENS = 16  # for a request whose text nobody reads
_OWN_SEED = "of the request"
_OUR_SCHEMA = {"type": "json_schema"}
# All are sent, or vLLM fills them in from the checkpoint's generation_config.
_PLAIN_SAMPLING: Fields = {
    "seed": _OWN_SEED,
    "top_p": 1.0,
    "frequency_penalty": 0.0,
    "presence_penalty": 0.0,
    "top_k": -1,
    "min_p": 0.0,
    "repetition_penalty": 1.0,
}
_FEW_LOGPROBS = 5  # the most that DashScope gives
_FEW_STOPS = 4  # the most that OpenAI takes; Zhipu takes one
# Any other setting may be a credential, so only its name is kept.
_SHOWN = {
    *_PLAIN_SAMPLING,
    *LIMIT_FIELDS,
    *(switch.field for switch in SWITCHES),
    *("temperature", "do_sample", "stop", "logprobs", "top_logprobs", "response_format", "stream", "thinking_budget"),
}


def required_fields(decoding: Decoding) -> Fields:
    return {"temperature": decoding.temperature, "max_tokens": decoding.max_new_tokens}


def switch_wishes(decoding: Decoding, base_url: str) -> list[Wish]:
    values = {switch.field: switch.on if decoding.thinking else switch.off for switch in switches_for(base_url)}
    return [[{field: value}] for field, value in values.items() if value is not None]


def other_wishes(decoding: Decoding) -> list[Wish]:
    output: Wish = [{"logprobs": True, "top_logprobs": count} for count in (TOP_LOGPROBS, _FEW_LOGPROBS)]
    if decoding.schema:
        output = [{"response_format": _OUR_SCHEMA}, {"response_format": {"type": "json_object"}}]
    return [output, *_stop_wishes(decoding.stop_early), *([{field: value}] for field, value in _PLAIN_SAMPLING.items())]


def _stop_wishes(stop: tuple[str, ...]) -> list[Wish]:
    """Fewer only cost tokens, since a reply is cut at all of them when it is read."""
    if not stop:
        return []
    return [[{"stop": list(strings)} for strings in dict.fromkeys((stop, stop[:_FEW_STOPS], stop[:1]))]]


def enforces_schema(fields: Fields) -> bool:
    return fields.get("response_format") == _OUR_SCHEMA


def with_settings(fields: Fields, settings: Fields) -> Fields:
    """The user's settings win, and their token limit replaces ours under either name."""
    return (without_limit(fields) if set(LIMIT_FIELDS) & set(settings) else fields) | settings


def token_limit(fields: Fields) -> int | None:
    return next((fields[name] for name in LIMIT_FIELDS if name in fields), None)


def with_limit(fields: Fields, tokens: int) -> Fields:
    return fields | {name: tokens for name in LIMIT_FIELDS if name in fields}


def without_limit(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in LIMIT_FIELDS}


def shown(fields: Fields) -> Fields:
    return {name: value if name in _SHOWN else "set" for name, value in fields.items()}


def request_body(request: Request, fields: Fields, model: str) -> Fields:
    body = {"model": model, **fields, "messages": request.messages}
    if fields.get("seed") == _OWN_SEED:
        body["seed"] = request.seed
    if schema := request.decoding.schema:
        if enforces_schema(fields):
            body["response_format"] = _OUR_SCHEMA | {"json_schema": {"name": "items", "schema": json.loads(schema)}}
        else:
            told = {"role": "system", "content": f"Reply with one JSON object that follows this schema:\n{schema}"}
            body["messages"] = [told, *request.messages]
    return body
