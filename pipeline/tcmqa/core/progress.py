"""Progress and notices from the library, for whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


class Listener:
    """Hears nothing; the command line and the assets override what they show."""

    @contextmanager
    def track(self, label: str, total: int, is_slow: bool) -> Iterator[Callable[[int], None]]:
        yield lambda done: None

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
def track(label: str, total: int, is_slow: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of newly finished units."""
    with ExitStack() as stack:
        advances = [stack.enter_context(listener.track(label, total, is_slow)) for listener in _listeners]

        def advance(done: int) -> None:
            for tell in advances:
                tell(done)

        yield advance


def notice(message: str) -> None:
    for listener in _listeners:
        listener.notice(message)
