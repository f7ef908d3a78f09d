"""Find out, with one real request, which fields a server accepts.

A server that takes everything costs no further request. Otherwise the request is stripped until it is accepted,
and each field is put back in turn. A field is given up only when the server rejects it and accepts the same request
without it, so an error with another cause never costs a field.
"""

import json
import re
from contextlib import suppress

import jsonschema

from tcmqa.core.text.letters import LETTER
from tcmqa.core.text.thoughts import part_thought
from tcmqa.inference.engines.interface import THINKS_UNASKED, ModelHandle, Reply, Request, thinks_unasked
from tcmqa.inference.engines.server import providers
from tcmqa.inference.engines.server.client import Client
from tcmqa.inference.engines.server.fields import (
    TRIAL_TOKENS,
    Fields,
    Wish,
    enforces_schema,
    other_wishes,
    required_fields,
    switch_wishes,
    token_limit,
    with_limit,
    with_settings,
)
from tcmqa.inference.engines.server.server_answers import Rejected, RequestFailed

_TOKENS_FOR_A_THOUGHT = 2000
_STARTS_WITH_A_LETTER = re.compile(rf"\W{{0,4}}(?:答案\W{{0,3}})?{LETTER}(?![a-z]| [a-z])")
# "max_tokens is too large: 8192. This model supports at most 4096", "Range of max_tokens should be [1, 2000]"
_HIGHEST_LIMIT = re.compile(r"max_(?:completion_)?tokens.{0,80}?(?:at most |\[1, ?)(\d{3,6})")
_STREAMING: Fields = {"stream": True, "stream_options": {"include_usage": True}}


class Settler:
    def __init__(self, client: Client, model: ModelHandle, request: Request) -> None:
        self._client, self._request, self._settings = client, request, model.spec.settings
        self._switches = switch_wishes(request.decoding, str(model.spec.base_url))
        self._wishes = [*self._switches, *other_wishes(request.decoding)]

    async def settle(self) -> tuple[Fields, Reply]:
        """The fields, and the request's reply under them. A reply that was not generated settles nothing."""
        everything = required_fields(self._request.decoding)
        for wish in self._wishes:
            everything |= wish[0]
        try:
            fields, reply = await self._attempt(everything)
        except Rejected:
            try:
                fields, reply = await self._attempt(await self._build_up())
            except _NotGenerated as stopped:
                return everything, stopped.reply
        if enforces_schema(fields) and not self._follows_schema(reply):
            # Some servers accept the schema and ignore it, so that the model never learns of it.
            fields, reply = await self._attempt({name: fields[name] for name in fields if name != "response_format"})
        if thinks_unasked(self._request, reply) or await self._thinks_unmarked(fields, reply):
            raise RequestFailed(THINKS_UNASKED)
        return fields, reply

    async def _attempt(self, fields: Fields) -> tuple[Fields, Reply]:
        """Ask, rewriting the request as long as the server says how."""
        while True:
            try:
                sent = with_settings(fields, self._settings)
                return fields, await self._client.ask(self._request, sent, tries_if_rejected=1)
            except Rejected as rejection:
                rewritten = _as_demanded(fields, str(rejection))
                if rewritten == fields:
                    raise
                fields = rewritten

    async def _build_up(self) -> Fields:
        limit = self._request.decoding.max_new_tokens
        accepted = await self._plainest(with_limit(required_fields(self._request.decoding), min(limit, TRIAL_TOKENS)))
        for wish in self._wishes:
            accepted = await self._with_wish(accepted, wish)
        return with_limit(accepted, limit)

    async def _plainest(self, required: Fields) -> Fields:
        """Some servers insist on their switch for thinking."""
        for switch in self._switches:
            with suppress(Rejected):
                return await self._accepted(required | switch[0])
        return await self._accepted(required)

    async def _with_wish(self, accepted: Fields, wish: Wish) -> Fields:
        for way in wish:
            if way.items() <= accepted.items():
                return accepted
            try:
                return await self._accepted(accepted | way)
            except Rejected as rejection:
                if any(field in str(rejection) for field in way):
                    continue
            # The server did not say why. It may be rejecting everything just now, or have stumbled once.
            await self._accepted(accepted)
            try:
                return await self._accepted(accepted | way)
            except Rejected:
                continue
        return accepted

    async def _accepted(self, fields: Fields) -> Fields:
        fields, reply = await self._attempt(fields)
        if not reply.is_generated:
            raise _NotGenerated(reply)
        return fields

    def _follows_schema(self, reply: Reply) -> bool:
        text = part_thought(reply.text).answer.strip()
        if reply.finish != "stop":
            return not reply.is_generated or not text or text.startswith("{")
        try:
            jsonschema.validate(json.loads(text), json.loads(self._request.decoding.schema or "{}"))
        except (ValueError, RecursionError, jsonschema.ValidationError):
            return False
        return True

    async def _thinks_unmarked(self, fields: Fields, reply: Reply) -> bool:
        """Where the chat template opens the thought, only its end shows it. So let a reply that rambles run on."""
        decoding = self._request.decoding
        if decoding.thinking or decoding.schema or reply.finish != "length":
            return False
        if part_thought(reply.text).thought is not None or _STARTS_WITH_A_LETTER.match(reply.text):
            return False
        longer = with_limit(with_settings(fields, self._settings), _TOKENS_FOR_A_THOUGHT)
        try:
            whole = await self._client.check(self._request, longer)
        except RequestFailed:
            return False
        return bool(part_thought(whole.text).thought or (whole.reasoning and not reply.reasoning))


class _NotGenerated(Exception):
    """The prompt was refused or is too long, which says nothing about the fields."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def _as_demanded(fields: Fields, complaint: str) -> Fields:
    """The fields, changed in the way that a rejection asks for, if it asks for one."""
    if providers.says(complaint, providers.NEEDS_STREAM):
        return fields | _STREAMING
    if (highest := _HIGHEST_LIMIT.search(complaint)) and int(highest[1]) < (token_limit(fields) or 0):
        return with_limit(fields, int(highest[1]))
    if "max_completion_tokens" in complaint and "max_tokens" in fields:
        return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in fields.items()}
    return fields
