"""Save replies in batches, on another thread, so that the engine does not wait for the disk."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from tcmqa.inference.engines.interface import Reply, Request

Answered = list[tuple[Request, Reply]]

# A killed run can lose two batches: the one that is being saved, and the next.
_BATCH_REPLIES = 64
_BATCH_SECONDS = 20


class ReplySaver:
    def __init__(self, save: Callable[[Answered], None]) -> None:
        self._save, self._thread = save, ThreadPoolExecutor(1)
        self._batch: Answered = []
        self._saving: Future[None] | None = None
        self._batch_started = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._thread:
            if self._batch:
                self._hand_over()
            self._wait()

    def add(self, request: Request, reply: Reply) -> None:
        self._batch.append((request, reply))
        if self._saving and self._saving.done():
            self._wait()  # on a full disk, asking must stop at once
        if len(self._batch) >= _BATCH_REPLIES or time.monotonic() - self._batch_started > _BATCH_SECONDS:
            self._hand_over()

    def _hand_over(self) -> None:
        self._wait()
        batch, self._batch, self._batch_started = self._batch, [], time.monotonic()
        self._saving = self._thread.submit(self._save, batch)

    def _wait(self) -> None:
        """Raises what the last save raised."""
        saving, self._saving = self._saving, None
        if saving:
            saving.result()
