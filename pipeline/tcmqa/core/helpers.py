"""Use spare cores for work whose results are cached on disk."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

from tcmqa.core.progress import Listener, listening, notice
from tcmqa.core.worker import Worker
from tcmqa.errors import TcmqaError

Job = Callable[[], object]

# Each holds its own copy of the items.
_MOST_HELPERS = 3
# Less input than this is done with before a helper has started.
_BYTES_PER_HELPER = 4_000_000


@contextmanager
def helped(jobs: Sequence[Job], input_bytes: int) -> Iterator[None]:
    """While the caller does the jobs from the first on, child processes do them from the last.

    A job must store its result under a lock, and find it when it is stored. The caller still does every job, so that
    results and errors are those of a run without help.
    """
    count = min((os.cpu_count() or 1) - 1, _MOST_HELPERS, len(jobs) - 1, input_bytes // _BYTES_PER_HELPER)
    waiting, workers = deque(jobs[1:]), [Worker() for _ in range(count)]
    with ThreadPoolExecutor(max(count, 1)) as pool:
        for worker in workers:
            pool.submit(_help, worker, waiting)
        try:
            yield
        finally:
            waiting.clear()
            for worker in workers:
                worker.kill()


def _help(worker: Worker, waiting: deque[Job]) -> None:
    with closing(worker), suppress(IndexError):  # another helper took the last
        while waiting:
            with suppress(TcmqaError):  # the caller meets it too, when it comes to this job
                for message in worker.stream(_notices_of, waiting.pop()):
                    notice(message)


class _Notices(Listener):
    def __init__(self) -> None:
        self.heard: list[str] = []

    def notice(self, message: str) -> None:
        self.heard.append(message)


def _notices_of(job: Job) -> Iterator[str]:
    with listening(notices := _Notices()):
        job()
    yield from notices.heard
