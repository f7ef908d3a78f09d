"""Requests that run on an event loop in another thread. Waking a thread is dear, so they go and return in groups."""

import asyncio
from collections.abc import Callable, Coroutine
from queue import SimpleQueue
from typing import Any

from tcmqa.inference.engines.interface import Failure, Reply, Request

Ask = Callable[[Request], Coroutine[Any, Any, Reply | Failure]]
Asking = asyncio.Task[Reply | Failure]


class InFlight:
    """Only the caller starts requests, so none is sent once it has stopped taking their outcomes."""

    def __init__(self, loop: asyncio.AbstractEventLoop, ask: Ask) -> None:
        self._loop, self._ask = loop, ask
        self._positions: dict[Asking, int] = {}  # used only on the loop
        self._ended: SimpleQueue[tuple[int, Asking]] = SimpleQueue()
        self.count = 0

    def start(self, requests: list[tuple[int, Request]]) -> None:
        self.count += len(requests)
        self._loop.call_soon_threadsafe(self._start_on_loop, requests)

    def take_ended(self) -> list[tuple[int, Asking]]:
        """Waits for one. Those that raised come last: replies are worth storing even if another ends the run."""
        ended = [self._ended.get()]
        while not self._ended.empty():
            ended.append(self._ended.get())
        self.count -= len(ended)
        return sorted(ended, key=lambda entry: entry[1].exception() is not None)

    def cancel(self) -> None:
        if self.count and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._cancel_on_loop)

    def _start_on_loop(self, requests: list[tuple[int, Request]]) -> None:
        for position, request in requests:
            task = self._loop.create_task(self._ask(request))
            self._positions[task] = position
            task.add_done_callback(self._hand_back)

    def _hand_back(self, task: Asking) -> None:
        if not task.cancelled():
            task.exception()  # or asyncio prints it, if the caller has stopped by now
        self._ended.put((self._positions.pop(task), task))

    def _cancel_on_loop(self) -> None:
        for task in self._positions:
            task.cancel()
