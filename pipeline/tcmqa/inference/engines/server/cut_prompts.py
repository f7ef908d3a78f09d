"""Notice a server that cuts a long prompt to fit its context and answers the rest, as Ollama does.

Its count of the prompt's tokens gives it away: the count does not grow when the prompt does.
"""

from dataclasses import replace

from tcmqa.inference.engines.interface import Reply, Request
from tcmqa.inference.engines.server.client import Client
from tcmqa.inference.engines.server.fields import TRIAL_TOKENS, Fields, with_limit

_SMALLEST_CONTEXT = 500
# No tokenizer does better than this on any script, so a lower count is worth a look at any size.
_MOST_BYTES_PER_TOKEN = 10
# Long enough to show in a count that is rounded.
_PADDING = "请仔细阅读下面的内容，然后按照要求作答。Read the text below, and then do as it says.\n" * 4
_SHORT_PROMPT = "你好"
_SLACK = 2  # tokens; a cut may fall between other tokens


class CutPrompts:
    """Each doubt costs one small request. Once a prompt is known to fit, no shorter one is doubted."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._longest_whole = 0  # bytes
        self._counts_when_cut: set[int] = set()
        self._counts_are_real: bool | None = None

    async def was_cut(self, request: Request, fields: Fields, reply: Reply) -> bool:
        counted, size = reply.input_tokens, len(request.prompt.encode(errors="replace"))
        if not counted or not reply.is_generated or not self._is_doubtful(counted, size):
            return False
        longer = await self._count(replace(request, prompt=_PADDING + request.prompt), fields)
        if longer is None or abs(longer - counted) > _SLACK:
            self._longest_whole = max(self._longest_whole, size)
            return False
        if self._counts_are_real is None:  # some servers report one number for every prompt
            short = await self._count(replace(request, prompt=_SHORT_PROMPT), fields)
            self._counts_are_real = short is not None and abs(short - counted) > _SLACK
        self._counts_when_cut.add(counted)
        return self._counts_are_real

    def _is_doubtful(self, counted: int, size: int) -> bool:
        if self._counts_are_real is False:
            return False
        if counted in self._counts_when_cut:
            return True
        return size > self._longest_whole and (counted >= _SMALLEST_CONTEXT or counted * _MOST_BYTES_PER_TOKEN < size)

    async def _count(self, request: Request, fields: Fields) -> int | None:
        return (await self._client.check(request, with_limit(fields, TRIAL_TOKENS))).input_tokens
