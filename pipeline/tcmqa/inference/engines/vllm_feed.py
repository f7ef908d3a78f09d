"""Keep vLLM's queue filled, and take each result as it finishes. `LLM.generate` would wait for the slowest."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, Generic, TypeVar

Row = TypeVar("Row")

# Never used twice, so that no result can be taken for another request's.
_NAMES = (f"tcmqa-{number}" for number in count())


class Feed(Generic[Row]):
    """`add(name, row)` hands a row to `engine`, vLLM's `LLMEngine`."""

    def __init__(self, engine: Any, add: Callable[[str, Row], None], rows: Iterable[Row], at_once: int) -> None:
        self._engine, self._add, self._at_once = engine, add, at_once
        self._waiting = deque(rows)
        self._added: dict[str, Row] = {}

    def put_first(self, row: Row) -> None:
        self._waiting.appendleft(row)

    def finished(self) -> Iterator[tuple[Row, Any]]:
        """Each row with its `CompletionOutput`. It ends early if vLLM loses a request, which then lacks a reply."""
        while self._fill():
            for result in self._engine.step():
                if result.finished:
                    yield self._added.pop(result.request_id), result.outputs[0]

    def close(self) -> None:
        """After an error, so that the next requests find vLLM empty."""
        if self._added:
            self._engine.abort_request(list(self._added))

    def _fill(self) -> bool:
        """Whether there is work."""
        while self._waiting and len(self._added) < self._at_once:
            name, row = next(_NAMES), self._waiting.popleft()
            self._add(name, row)
            self._added[name] = row
        return bool(self._engine.has_unfinished_requests())
