"""Start an engine. One that loads weights gets a process of its own and holds its device alone."""

import getpass
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tcmqa.engines.interface import Engine, Failure, ModelHandle, Reply, Request
from tcmqa.storage.files import digest, locked
from tcmqa.worker import Worker

_loaded: list[Engine] = []  # in the child process


@contextmanager
def open_engine(model: ModelHandle, settled_path: Path | None = None) -> Iterator[Engine]:
    """`settled_path` is the file in which a server's engine remembers what its server accepts."""
    if model.engine == "openai":
        from tcmqa.engines.server.engine import ServerEngine

        with closing(ServerEngine(model, settled_path)) as engine:
            yield engine
        return
    with ExitStack() as stack:
        locks = Path(tempfile.gettempdir()) / f"tcmqa-devices-{getpass.getuser()}"
        for device in _devices(model):
            stack.enter_context(locked(locks / digest(device), f"another model to leave the device ({device})"))
        yield _ChildEngine(model, stack.enter_context(closing(Worker())))


def _devices(model: ModelHandle) -> list[str]:
    """The devices that the model may take, in a fixed order so that two models cannot wait for each other."""
    gpus = sorted(path.name.removeprefix("nvidia") for path in Path("/dev").glob("nvidia[0-9]*"))
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        gpus = [gpu.strip() for gpu in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if gpu.strip()]
    kind, _, index = (model.spec.device or "cuda").partition(":")
    if kind != "cuda" or not gpus:
        return ["cpu"]
    return sorted(f"gpu {gpu}" for gpu in (gpus[int(index) : int(index) + 1] if index.isdigit() else gpus))


class _ChildEngine:
    def __init__(self, model: ModelHandle, worker: Worker) -> None:
        self._model, self._worker = model, worker

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        return self._worker.stream(_generate, self._model, list(requests))


def _generate(model: ModelHandle, requests: list[Request]) -> Iterator[tuple[int, Reply | Failure]]:
    if not _loaded:
        if model.engine == "vllm":
            from tcmqa.engines.vllm_engine import VllmEngine

            _loaded.append(VllmEngine(model))
        else:
            from tcmqa.engines.transformers_engine import TransformersEngine

            _loaded.append(TransformersEngine(model))
    return _loaded[0].generate(requests)
