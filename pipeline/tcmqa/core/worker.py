"""A child process for work that may crash, hang or hold memory.

Not multiprocessing: that re-imports the caller's script, and refuses to start under a Celery worker.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, cast

from tcmqa.core.collector import collect_seldom
from tcmqa.errors import TcmqaError, explain


class WorkerLost(TcmqaError):
    """The child crashed or went silent."""


class Worker:
    """Runs generator functions, one at a time, in a child that starts on first use."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def stream(self, function: Callable[..., Iterator[Any]], *args: Any, patience: float = 0) -> Iterator[Any]:
        """Yield what `function(*args)` yields. With `patience`, the child is ended after so many silent seconds."""
        child = self._child or self._start()
        assert child.stdin
        finished = False
        try:
            with suppress(BrokenPipeError):  # the read below reports how the child ended
                pickle.dump((function, args), child.stdin)
                child.stdin.flush()
            while (message := self._receive(child, patience))[0] == "value":
                yield message[1]
            finished = True
            if message[0] == "error":
                raise message[1]
        finally:
            if not finished:
                child.kill()
                self.close()

    def kill(self) -> None:
        """From any thread. A `stream` that is under way raises `WorkerLost`."""
        if child := self._child:
            child.kill()

    def close(self) -> None:
        if child := self._child:
            self._child = None
            try:
                child.communicate(timeout=20)
            except (subprocess.TimeoutExpired, OSError):
                child.kill()
                child.wait()
            self._log.close()

    def _start(self) -> subprocess.Popen[bytes]:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", "-c", "from tcmqa.core.worker import serve; serve()"]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        return self._child

    def _receive(self, child: subprocess.Popen[bytes], patience: float) -> tuple[str, Any]:
        assert child.stdout
        timer = threading.Timer(patience, child.kill)
        started = time.monotonic()
        if patience:
            timer.start()
        try:
            return cast("tuple[str, Any]", pickle.load(child.stdout))
        except (EOFError, pickle.UnpicklingError):
            if patience and time.monotonic() - started >= patience:
                raise WorkerLost(f"no progress for {patience:g} seconds") from None
            status = child.wait()
            self._log.seek(0)
            last_words = " | ".join(self._log.read()[-600:].decode(errors="replace").strip().splitlines()[-3:])
            hint = " (killed, perhaps for lack of memory)" if status == -9 else ""
            raise WorkerLost(f"the process ended with status {status}{hint}. {last_words}".strip()) from None
        finally:
            timer.cancel()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def serve() -> None:
    collect_seldom()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries that print must not corrupt the channel
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()

    def send(kind: str, value: Any) -> None:
        pickle.dump((kind, value), replies)
        replies.flush()

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            function, args = pickle.load(sys.stdin.buffer)
            for value in function(*args):
                send("value", value)
        except Exception as error:
            send("error", error if isinstance(error, TcmqaError) else TcmqaError(explain(error)))
        else:
            send("end", None)
