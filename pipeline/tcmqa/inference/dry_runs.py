"""In a dry run, a stage that comes to need a model stops instead."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from tcmqa.inference.engines.interface import Request

_is_dry = ContextVar("is_dry", default=False)


class NeedsModel(Exception):
    """No `TcmqaError`, so that no stage takes it for a failure to record."""

    def __init__(self, model: str, requests: Sequence[Request] = ()) -> None:
        super().__init__(model)
        self.model, self.requests = model, requests


@contextmanager
def running_dry() -> Iterator[None]:
    token = _is_dry.set(True)
    try:
        yield
    finally:
        _is_dry.reset(token)


def is_dry_run() -> bool:
    return _is_dry.get()


def stop_if_dry(model: str, requests: Sequence[Request] = ()) -> None:
    if is_dry_run():
        raise NeedsModel(model, requests)
