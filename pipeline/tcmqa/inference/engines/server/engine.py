"""Ask a server many requests at once, always with the fields that were settled before its first stored reply."""

import asyncio
import threading
from collections import deque
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from tcmqa.core.progress import notice
from tcmqa.core.storage.files import read_json, write_json
from tcmqa.errors import ModelError
from tcmqa.inference.engines.interface import Decoding, Failure, ModelHandle, Outcomes, Reply, Request
from tcmqa.inference.engines.server.accepted_fields import Settler
from tcmqa.inference.engines.server.address import is_azure
from tcmqa.inference.engines.server.client import Client
from tcmqa.inference.engines.server.cut_prompts import CutPrompts
from tcmqa.inference.engines.server.fields import Fields, token_limit, with_settings
from tcmqa.inference.engines.server.in_flight import InFlight
from tcmqa.inference.engines.server.server_answers import Hopeless, Rejected, RequestFailed
from tcmqa.inference.spending.meter import BudgetSpent, Meter

Result = TypeVar("Result")
Waiting = deque[tuple[int, Request]]

# One request may fail for a cause of its own; so many before the first reply mean that all will.
_FAILURES_BEFORE_SETTLING = 3


class ServerEngine:
    """Requests run on an event loop in a thread of its own, so that Ctrl-C finds the caller free to stop them."""

    def __init__(self, model: ModelHandle, meter: Meter) -> None:
        self._model, self._settled_path = model, model.settled_path
        self._client = Client(model, meter)
        self._cut_prompts = CutPrompts(self._client)
        stored = read_json(model.settled_path) if model.settled_path else None
        self._settled: dict[str, Fields] = stored["fields"] if stored else {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._start(self._shut_down()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def generate(self, requests: Sequence[Request]) -> Outcomes:
        by_decoding: dict[Decoding, Waiting] = {}
        for position, request in enumerate(requests):
            by_decoding.setdefault(request.decoding, deque()).append((position, request))
        try:
            for decoding, waiting in by_decoding.items():
                yield from self._settle(decoding, waiting)
                yield from self._ask_all(decoding, waiting)
        except Hopeless as error:
            raise ModelError(self._failure(error).cause) from None

    def _settle(self, decoding: Decoding, waiting: Waiting) -> Outcomes:
        """Ask one request at a time, until one gets a reply that the model wrote."""
        failed: list[tuple[int, Request]] = []
        failure = Failure("")
        while waiting and decoding.fingerprint not in self._settled:
            position, request = waiting.popleft()
            try:
                fields, reply = self._start(self._first_reply(request)).result()
            except RequestFailed as error:
                failed.append((position, request))
                failure = self._failure(error)
                if len(failed) == _FAILURES_BEFORE_SETTLING:
                    raise ModelError(failure.cause) from None
                continue
            if reply.is_generated:
                self._remember(decoding, fields)
            yield position, reply
        if decoding.fingerprint in self._settled:
            waiting.extend(failed)
        else:
            yield from ((position, failure) for position, _ in failed)

    def _ask_all(self, decoding: Decoding, waiting: Waiting) -> Outcomes:
        running = InFlight(self._loop, lambda request: self._outcome(request, self._settled[decoding.fingerprint]))
        refusal = None
        try:
            while waiting or running.count:
                room = min(self._model.spec.concurrency - running.count, len(waiting))
                running.start([waiting.popleft() for _ in range(room)])
                for position, task in running.take_ended():
                    try:
                        outcome = task.result()
                    except BudgetSpent as spent:  # those in flight are paid for, so they are waited for
                        refusal = spent
                        waiting.clear()
                        continue
                    yield position, outcome
            if refusal:
                raise refusal
        finally:
            running.cancel()

    async def _first_reply(self, request: Request) -> tuple[Fields, Reply]:
        fields, reply = await Settler(self._client, self._model, request).settle()
        return fields, await self._checked(request, with_settings(fields, self._model.spec.settings), reply)

    async def _outcome(self, request: Request, fields: Fields) -> Reply | Failure:
        sent = with_settings(fields, self._model.spec.settings)
        try:
            return await self._checked(request, sent, await self._client.ask(request, sent))
        except RequestFailed as error:
            return self._failure(error)

    async def _checked(self, request: Request, sent: Fields, reply: Reply) -> Reply:
        if await self._cut_prompts.was_cut(request, sent, reply):
            return Reply("", "too_long", input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        return reply

    def _remember(self, decoding: Decoding, fields: Fields) -> None:
        if token_limit(fields) != decoding.max_new_tokens:
            notice(f"{self._model.location} allows {token_limit(fields)} new tokens, not {decoding.max_new_tokens}")
        self._settled[decoding.fingerprint] = fields
        if self._settled_path:
            write_json(self._settled_path, {"fields": self._settled})

    def _failure(self, error: Exception) -> Failure:
        return Failure(f"{self._model.spec.base_url}: {error}{self._advice(error)}")

    def _advice(self, error: Exception) -> str:
        if str(error).startswith("HTTP 404") and is_azure(str(self._model.spec.base_url)):
            return ". Check the deployment's name and the api-version against the target URI in Azure's portal"
        if not isinstance(error, Rejected):
            return ""
        if "temperature" in str(error):
            return ". If it takes only its own temperature, set that in `settings`, such as { temperature = 1 }"
        if any(field in str(error) for fields in self._settled.values() for field in fields):
            return ". It accepted that before; if the server has changed, give the entry a new `revision`"
        return ""

    def _start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _shut_down(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._client.close()
