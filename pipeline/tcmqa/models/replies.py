"""A model's stored replies. What is stored is never asked for again, and never changed."""

import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from tcmqa.engines import Engine, Reply, Request, open_engine
from tcmqa.errors import ModelError
from tcmqa.models.pinning import PinnedModel
from tcmqa.progress import track
from tcmqa.project import Project
from tcmqa.storage.files import digest, locked, write_json
from tcmqa.storage.parquet import read_parquet
from tcmqa.storage.shards import append_shard, intact_shards

REPLY_FIELDS = [
    ("output", pa.string()),
    ("finish", pa.string()),
    ("tokens", pa.list_(pa.string())),
    ("logprobs", pa.list_(pa.float64())),
]
_SCHEMA = pa.schema([("key", pa.string()), ("prompt", pa.string()), *REPLY_FIELDS])
# What a killed run can lose.
_SAVE_EVERY_REPLIES = 128
_SAVE_EVERY_SECONDS = 20


def reply_folder(project: Project, model: PinnedModel) -> Path:
    return project.replies / digest(model.identity)


def located(shard: Path, columns: list[str] | None = None) -> pa.Table:
    """A shard's rows, each with where it is stored."""
    table = read_parquet(shard, columns)
    table = table.append_column("shard", pa.repeat(f"{shard.parent.name}/{shard.name}", len(table)))
    return table.append_column("shard_row", pa.array(np.arange(len(table), dtype=np.int32)))


class Asker:
    """Asks a model what its store lacks. The engine starts only if something does."""

    def __init__(self, project: Project, model: PinnedModel) -> None:
        self._project, self._model = project, model
        self._folder = reply_folder(project, model)
        self._stack = ExitStack()
        self._engine: Engine | None = None
        self._read: set[Path] = set()
        self._known: dict[str, Reply] = {}
        self.asked = 0

    def __enter__(self) -> Self:
        busy = f"another run that is asking {self._model.key}"
        self._stack.enter_context(locked(self._project.lock(f"replies-{self._folder.name}"), busy))
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def replies(self, requests: Sequence[Request], force: bool = False) -> list[Reply]:
        """One per request, without log-probabilities."""
        self._catch_up()
        keys = [request.key for request in requests]
        wanted = {key: request for key, request in zip(keys, requests, strict=True) if force or key not in self._known}
        if wanted:
            self._ask(list(wanted.values()))
            self._catch_up()
        if missing := sum(key not in self._known for key in keys):
            raise ModelError(f"the engine returned no reply to {missing} requests")
        return [self._known[key] for key in keys]

    def _catch_up(self) -> None:
        for shard in intact_shards(self._folder):
            if shard not in self._read:
                self._read.add(shard)
                for row in read_parquet(shard, ["key", "output", "finish"]).to_pylist():
                    self._known[row["key"]] = Reply(row["output"], row["finish"])

    def _ask(self, requests: list[Request]) -> None:
        self._engine = self._engine or self._stack.enter_context(open_engine(self._model.handle))
        unsaved: list[tuple[Request, Reply]] = []
        saved_at = time.monotonic()
        try:
            with track(f"Asking {self._model.key}", len(requests)) as advance:
                for position, reply in self._engine.generate(requests):
                    unsaved.append((requests[position], reply))
                    self.asked += 1
                    advance(1)
                    if len(unsaved) >= _SAVE_EVERY_REPLIES or time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                        batch, unsaved, saved_at = unsaved, [], time.monotonic()
                        self._save(batch)
        finally:
            if unsaved:
                self._save(unsaved)

    def _save(self, answered: Iterable[tuple[Request, Reply]]) -> None:
        rows = [
            {
                "key": request.key,
                "prompt": request.prompt,
                "output": reply.text.encode(errors="replace").decode(),
                "finish": reply.finish,
                "tokens": [token.encode(errors="replace").decode() for token, _ in reply.logprobs or ()] or None,
                "logprobs": [value for _, value in reply.logprobs or ()] or None,
            }
            for request, reply in answered
        ]
        if not (self._folder / "model.json").exists():
            write_json(self._folder / "model.json", self._model.identity)
        append_shard(self._folder, pa.Table.from_pylist(rows, _SCHEMA))
