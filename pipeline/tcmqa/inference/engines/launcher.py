"""Start an engine. One that loads weights gets a process of its own and holds its device alone."""

import getpass
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from tcmqa.core.plugins import BUILT_IN_ENGINES, engine_kind
from tcmqa.core.storage.files import digest, locked
from tcmqa.core.worker import Worker
from tcmqa.errors import ModelError, explain
from tcmqa.inference.engines.interface import Engine, Failure, ModelHandle, Outcomes, Outgrown, Reply, Request
from tcmqa.inference.engines.metering import MeteredEngine
from tcmqa.inference.spending.meter import Meter

_PLUG_IN_BATCH = 128
_STRICT = ConfigDict(strict=True, revalidate_instances="always", allow_inf_nan=False, defer_build=True)
_OUTCOME = TypeAdapter(tuple[int, Reply | Failure], config=_STRICT)
_loaded: list[Engine] = []  # in the child process


@contextmanager
def open_engine(model: ModelHandle, settled_path: Path | None = None, meter: Meter | None = None) -> Iterator[Engine]:
    meter = meter or Meter(model.spec)
    with ExitStack() as stack:
        if model.engine == "openai":
            start = resolve_name(BUILT_IN_ENGINES[model.engine].start)
            yield stack.enter_context(closing(start(replace(model, settled_path=settled_path), meter)))
            return
        if not engine_kind(model.engine).loads_weights:
            plug_in = stack.enter_context(closing(_PlugIn(replace(model, settled_path=settled_path))))
            yield MeteredEngine(plug_in, meter, billed_batch=plug_in.batch_size)
            return
        locks = Path(tempfile.gettempdir()) / f"tcmqa-devices-{getpass.getuser()}"
        for device in _devices(model):
            stack.enter_context(locked(locks / digest(device), f"another model to leave the device ({device})"))
        yield MeteredEngine(_ChildEngine(model, stack.enter_context(closing(Worker()))), meter)


def _start(model: ModelHandle) -> Any:
    if model.engine in BUILT_IN_ENGINES:
        return resolve_name(BUILT_IN_ENGINES[model.engine].start)(model)
    return _PlugIn(model)


class _PlugIn:
    """Asks in batches, and passes on only sound ones: one wrong position puts the others in doubt."""

    def __init__(self, model: ModelHandle) -> None:
        self._name, self.batch_size = model.engine, model.spec.batch_size or _PLUG_IN_BATCH
        with self._taking_blame():
            self._engine = resolve_name(engine_kind(model.engine).start)(model)

    def close(self) -> None:
        if hasattr(self._engine, "close"):
            with self._taking_blame():
                self._engine.close()

    def generate(self, requests: Sequence[Request]) -> Outcomes:
        for start in range(0, len(requests), self.batch_size):
            with self._taking_blame():
                outcomes = self._ask(requests[start : start + self.batch_size])
            yield from ((start + position, outcome) for position, outcome in outcomes.items())

    def _ask(self, batch: Sequence[Request]) -> dict[int, Reply | Failure]:
        outcomes: dict[int, Reply | Failure] = {}
        for yielded in self._engine.generate(batch):
            try:
                position, outcome = _OUTCOME.validate_python(yielded)
            except ValidationError:
                raise ModelError(f"it yielded {yielded!r:.200}, not a position and a valid Reply or Failure") from None
            if position in outcomes:
                raise ModelError(f"it yielded position {position} twice")
            if position not in range(len(batch)):
                raise ModelError(f"it yielded position {position}, outside 0 to {len(batch) - 1}")
            outcomes[position] = outcome
        if len(outcomes) < len(batch):
            raise ModelError(f"it answered only {len(outcomes)} of {len(batch)} requests")
        return outcomes

    @contextmanager
    def _taking_blame(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise ModelError(f"the {self._name} engine failed: {explain(error)}") from None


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

    def generate(self, requests: Sequence[Request]) -> Outcomes:
        try:
            yield from self._worker.stream(_generate, self._model, list(requests))
        except Outgrown:
            self._worker.close()  # only the end of its process is sure to free the device's memory
            yield from self._worker.stream(_generate, self._model, list(requests))


def _generate(model: ModelHandle, requests: list[Request]) -> Outcomes:
    if not _loaded:
        _loaded.append(_start(model))
    return _loaded[0].generate(requests)
