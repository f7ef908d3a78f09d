"""Progress and notices from the library, for whoever is listening."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

Advance = Callable[[int], None]  # takes the number of newly finished units
_RATE_OVER_SECONDS = 300
_LINE_EVERY_SECONDS = 15


class Task:
    """How far a piece of work is."""

    def __init__(self, label: str, total: int, is_slow: bool, remark: Callable[[], str]) -> None:
        self.label, self.total, self.is_slow, self._remark = label, total, is_slow, remark
        self.done = 0
        self._started = time.monotonic()
        self._marks = deque([(self._started, 0)])  # how much was done when

    def advance(self, more: int) -> None:
        now = time.monotonic()
        if now - self._marks[-1][0] >= 1:
            self._marks.append((now, self.done + more))
        # Only the last minutes count, so that loading a model or an easier protocol is forgotten.
        while len(self._marks) > 2 and now - self._marks[1][0] > _RATE_OVER_SECONDS:
            self._marks.popleft()
        self.done += more

    def pace(self) -> str:
        """Such as "12.5/s, 0:03:20 left, spent 1.20 of 5.00 USD"."""
        now, (since, done_then) = time.monotonic(), self._marks[0]
        parts = []
        if self.done > done_then and now > since:
            rate = (self.done - done_then) / (now - since)
            parts.append(f"{rate:,.1f}/s" if rate >= 1 else f"{60 * rate:.2g}/min")
            left = self.total - self.done
            parts.append(f"{_clock(left / rate)} left" if left else f"took {_clock(now - self._started)}")
        return ", ".join(filter(None, [*parts, self._remark()]))

    def __str__(self) -> str:
        return ", ".join(filter(None, [f"{self.label}: {self.done:,} of {self.total:,}", self.pace()]))


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def in_lines(task: Task, write: Callable[[str], None]) -> Iterator[Callable[[], None]]:
    """For a log or a pipe: a line now and then, and one when slow work ends."""
    written_at, written_done = time.monotonic(), 0

    def moved() -> None:
        nonlocal written_at, written_done
        if time.monotonic() - written_at > _LINE_EVERY_SECONDS:
            written_at, written_done = time.monotonic(), task.done
            write(str(task))

    try:
        yield moved
    finally:
        if task.is_slow and task.done > written_done:
            write(str(task))


class Listener:
    """Hears nothing; the command line and the assets override what they show."""

    @contextmanager
    def track(self, task: Task) -> Iterator[Callable[[], None]]:
        """Yield what is to be called when the task has moved on."""
        yield lambda: None

    def notice(self, message: str) -> None:
        pass


_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def track(label: str, total: int, is_slow: bool = False, remark: Callable[[], str] = str) -> Iterator[Advance]:
    """`remark` says what else there is to know just now, such as the spending."""
    task = Task(label, total, is_slow, remark)
    with ExitStack() as stack:
        followers = [stack.enter_context(listener.track(task)) for listener in _listeners]

        def advance(done: int) -> None:
            task.advance(done)
            for moved in followers:
                moved()

        yield advance


def notice(message: str) -> None:
    for listener in _listeners:
        listener.notice(message)
