"""Any server that speaks OpenAI's chat completions."""

import json
import os
import random
import re
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any

import openai

from tcmqa.engines.interface import TOP_LOGPROBS, ModelHandle, Reply, Request
from tcmqa.errors import ModelError

_OVER_CONTEXT = re.compile(
    r"context[ _](length|window|size)|maximum model length|max_model_len|prompt is too long|too many (input )?tokens"
    r"|max_(completion_)?tokens.{0,40}too large",
    re.IGNORECASE,
)
_LONGEST_WAIT_SECONDS = 600


class _Transient(Exception):
    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class _Refused(Exception):
    """The server does not accept the request as it is written."""


class OpenAIEngine:
    def __init__(self, model: ModelHandle) -> None:
        self._model, self._spec = model, model.spec
        variable = model.spec.api_key_env
        self._key = os.environ.get(variable, "").strip() if variable else ""
        if variable and not self._key:
            raise ModelError(f"the environment variable {variable}, which should hold the API key, is not set")
        # A placeholder, or the client would send OPENAI_API_KEY to whichever server this is.
        self._client = openai.OpenAI(
            base_url=model.spec.base_url, api_key=self._key or "none", timeout=model.spec.timeout, max_retries=0
        )
        self._unsupported: set[str] = set()
        self._stopping = threading.Event()

    def close(self) -> None:
        self._client.close()

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        waiting = iter(enumerate(requests))
        running: dict[Future[Reply], int] = {}
        failure: BaseException | None = None
        self._stopping.clear()
        with ThreadPoolExecutor(self._spec.concurrency) as pool:
            try:
                while True:
                    for position, request in islice(waiting, 0 if failure else self._spec.concurrency - len(running)):
                        running[pool.submit(self._ask, request)] = position
                    if not running:
                        break
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        position = running.pop(future)
                        if error := future.exception():  # what is in flight is still worth storing
                            failure = failure or error
                            self._stopping.set()
                        else:
                            yield position, future.result()
            finally:
                self._stopping.set()
        if failure:
            raise failure

    def _ask(self, request: Request) -> Reply:
        try:
            return self._complete(request, request.decoding.max_new_tokens)
        except _Refused:
            pass
        try:  # the prompt alone may fit: without a cap, servers generate into the room that is left
            return self._complete(request, None)
        except _Refused:
            return Reply("", "too_long")

    def _complete(self, request: Request, max_tokens: int | None) -> Reply:
        """Raises `_Refused` only for a request over the context."""
        attempt = 0
        while True:
            body = self._body(request, max_tokens)
            try:
                return self._send(body)
            except _Refused as refusal:
                if _OVER_CONTEXT.search(str(refusal)):
                    raise
                self._do_without(body, str(refusal))
            except _Transient as error:
                pause = error.retry_after or min(0.5 * 2**attempt, 60) * random.uniform(0.75, 1.25)
                attempt += 1
                if attempt > self._spec.retries or self._stopping.wait(min(pause, _LONGEST_WAIT_SECONDS)):
                    raise self._failure(f"{error}, after {attempt} attempts") from None

    def _body(self, request: Request, max_tokens: int | None) -> dict[str, Any]:
        decoding = request.decoding
        # Every sampling setting is sent, or vLLM fills it in from the checkpoint's generation_config.
        body: dict[str, Any] = {
            "temperature": decoding.temperature,
            "top_p": 1.0,
            "frequency_penalty": 0.0,
            "presence_penalty": 0.0,
            "seed": request.seed,
            "top_k": -1,
            "min_p": 0.0,
            "repetition_penalty": 1.0,
            "chat_template_kwargs": {"enable_thinking": decoding.thinking},
        }
        if decoding.schema:
            schema = {"name": "items", "schema": json.loads(decoding.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        else:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if max_tokens:
            body["max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"] = max_tokens
        body = {name: value for name, value in body.items() if name not in self._unsupported}
        return body | self._spec.settings | {"messages": request.messages}

    def _do_without(self, body: dict[str, Any], refusal: str) -> None:
        """Stop sending what the server objects to, if that leaves the decoding as asked."""
        extensions = {"top_k", "min_p", "repetition_penalty", "chat_template_kwargs"}
        optional = {"logprobs", "top_logprobs", "seed", "top_p", "frequency_penalty", "presence_penalty"}
        named = {name for name in extensions | optional if name in refusal}
        if re.search(r"log.?prob", refusal, re.IGNORECASE):
            named |= {"logprobs", "top_logprobs"}
        if "max_completion_tokens" in refusal:
            named.add("max_tokens")
        dropped = (named or extensions) & set(body) - set(self._spec.settings)
        if not dropped:
            raise self._failure(refusal)
        self._unsupported |= dropped

    def _send(self, body: dict[str, Any]) -> Reply:
        extra = {name: value for name, value in body.items() if name != "messages"}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model.location, messages=body["messages"], extra_body=extra
            )
            return _reply(json.loads(response.text))
        except openai.APIStatusError as error:
            cause = f"HTTP {error.status_code}: {self._redacted(error.response.text)[:600]}"
            overloaded = error.status_code in (408, 409, 429)
            if error.status_code in (400, 413, 422) or (not overloaded and _OVER_CONTEXT.search(cause)):
                raise _Refused(cause) from None
            if overloaded or error.status_code >= 500:
                raise _Transient(cause, _seconds(error.response.headers.get("retry-after"))) from None
            raise self._failure(cause) from None
        except openai.APIConnectionError as error:
            raise _Transient(str(error).rstrip(".")) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _Transient("the answer is not a chat completion") from None

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _failure(self, cause: str) -> ModelError:
        return ModelError(f"{self._spec.base_url}: {cause}")


def _reply(completion: dict[str, Any]) -> Reply:
    choice = completion["choices"][0]
    if choice.get("finish_reason") in ("error", "abort"):
        raise _Transient("the server gave up on the request")
    message = choice["message"]
    text = message.get("content") or message.get("refusal") or ""
    first = ((choice.get("logprobs") or {}).get("content") or [{}])[0]
    top = [(entry["token"], float(entry["logprob"])) for entry in first.get("top_logprobs") or []]
    top.sort(key=lambda entry: -entry[1])
    return Reply(str(text), "length" if choice.get("finish_reason") == "length" else "stop", top[:TOP_LOGPROBS] or None)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if retry_after:
        with suppress(ValueError):
            return max(float(retry_after), 0)
        with suppress(ValueError):
            return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
