"""Send one request: bounded in time and by the budget, and tried again while that may help."""

import asyncio
import os
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime

import aiohttp

from tcmqa.errors import ModelError
from tcmqa.inference.engines.interface import ModelHandle, Reply, Request, Setup
from tcmqa.inference.engines.metering import demand_of
from tcmqa.inference.engines.server.address import chat_url, is_proxied, key_headers
from tcmqa.inference.engines.server.fields import Fields, request_body, shown, token_limit, without_limit
from tcmqa.inference.engines.server.server_answers import Answer, Rejected, RequestFailed, read_answer, read_bill
from tcmqa.inference.spending.meter import Meter
from tcmqa.inference.spending.tally import Counts

_LONGEST_WAIT_SECONDS = 600
_LONGEST_BACK_OFF_SECONDS = 60
# A rejection seldom passes, so it gets fewer tries than an overload.
_TRIES_IF_REJECTED = 3
_NEVER_ARRIVED = (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError, aiohttp.InvalidURL)
Send = Callable[[Request, Fields], Awaitable[Reply]]


class Client:
    """Use it on one event loop, and close it there."""

    def __init__(self, model: ModelHandle, meter: Meter) -> None:
        self._name, self._spec, self._meter = model.location, model.spec, meter
        self._url = chat_url(str(model.spec.base_url), model.location)
        variable = model.spec.api_key_env
        self._key = os.environ.get(variable, "").strip() if variable else ""
        if variable and not self._key:
            raise ModelError(f"the environment variable {variable}, which should hold the API key, is not set")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"the environment variable {variable} holds characters that no API key has")
        self._headers = key_headers(str(model.spec.base_url), self._key)
        self._session: aiohttp.ClientSession | None = None
        self._one_has_ended = asyncio.Event()
        self._counts_tokens = False

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def ask(self, request: Request, fields: Fields, *, tries_if_rejected: int = _TRIES_IF_REJECTED) -> Reply:
        """Raises `RequestFailed`, `Hopeless` or `BudgetSpent`."""
        return await self._ask(request, fields, tries_if_rejected, self._send_within_budget)

    async def check(self, request: Request, fields: Fields) -> Reply:
        """Ask about a reply that is paid for. The budget does not stop this, since that reply would be lost."""
        return await self._ask(request, fields, _TRIES_IF_REJECTED, self._send)

    async def _ask(self, request: Request, fields: Fields, tries_if_rejected: int, send: Send) -> Reply:
        reply = await self._persist(request, fields, tries_if_rejected, send)
        if reply.finish == "too_long" and token_limit(fields):
            # The prompt alone may fit: without a limit, servers generate into the room that is left.
            fields = without_limit(fields)
            reply = await self._persist(request, fields, tries_if_rejected, send)
        return replace(reply, setup=Setup(sent=shown(fields)))

    async def _persist(self, request: Request, fields: Fields, tries_if_rejected: int, send: Send) -> Reply:
        tries = 0
        while True:
            try:
                return await send(request, fields)
            except RequestFailed as error:
                tries += 1
                if tries > self._spec.retries or (isinstance(error, Rejected) and tries >= tries_if_rejected):
                    raise
                await asyncio.sleep(pause_after(tries, error.retry_after))

    async def _send_within_budget(self, request: Request, fields: Fields) -> Reply:
        while not self._meter.has_room():
            if not self._meter.is_waiting:
                raise self._meter.refusal()
            self._one_has_ended.clear()  # those in flight may cost less than is held for them
            await self._one_has_ended.wait()
        return await self._send(request, fields)

    async def _post(self, request: Request, fields: Fields) -> tuple[aiohttp.ClientResponse, Answer]:
        self._session = self._session or self._open_session()
        body, limit = request_body(request, fields, self._name), token_limit(fields)
        # On a redirect to another host, aiohttp drops only the Authorization header.
        follows = "api-key" not in self._headers
        number = self._meter.start(demand_of(request, limit if isinstance(limit, int) else None))
        billed: Counts | None = Counts()  # with no answer, the server may still have done the work
        try:
            async with self._session.post(self._url, json=body, allow_redirects=follows) as response:
                answer = Answer(response.status, await response.text("utf-8", errors="replace"))
            billed = read_bill(answer)
            return response, answer
        except _NEVER_ARRIVED:
            billed = None
            raise
        finally:
            self._one_has_ended.set()
            self._meter.end(number, billed)

    async def _send(self, request: Request, fields: Fields) -> Reply:
        try:
            response, answer = await self._post(request, fields)
        except TimeoutError:
            raise RequestFailed(f"timed out: no whole answer within {self._spec.timeout:g} seconds") from None
        except aiohttp.ClientError as error:
            raise RequestFailed(f"connection error: {self._redacted(str(error))}") from None
        # An error may quote the key. A reply is left alone: a short key would match innocent text.
        if answer.status != 200 or '"error"' in answer.text or '"choices"' not in answer.text:
            answer = Answer(answer.status, self._redacted(answer.text))
        try:
            return self._by_the_model(read_answer(answer, fields))
        except RequestFailed as error:
            error.retry_after = _seconds(response.headers.get("retry-after"))
            raise

    def _by_the_model(self, reply: Reply) -> Reply:
        """A gateway may send its own error as the reply's text. It then counts no tokens, though it otherwise does."""
        if self._counts_tokens and reply.is_generated and reply.output_tokens == 0:
            raise RequestFailed("the reply has no tokens by the server's count, so the model did not write it")
        self._counts_tokens |= bool(reply.output_tokens)
        return reply

    def _open_session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            headers=self._headers,
            timeout=aiohttp.ClientTimeout(total=self._spec.timeout),
            connector=aiohttp.TCPConnector(limit=0),  # the engine bounds what is in flight
            trust_env=is_proxied(self._url),  # it has each request look for a proxy anew, on another thread
        )

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def pause_after(tries: int, retry_after: float | None) -> float:
    """What the server asks for, or else half a second that doubles, spread so that retries do not come together."""
    if retry_after:
        return min(retry_after, _LONGEST_WAIT_SECONDS)
    return min(1 << tries, 4 * _LONGEST_BACK_OFF_SECONDS) / 4 + random.uniform(0, 0.25)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if retry_after:
        with suppress(ValueError):
            return max(0, float(retry_after))
        with suppress(ValueError):
            return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
