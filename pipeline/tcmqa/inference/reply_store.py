"""A model's stored replies. What is stored is never changed, and is asked for again only on request."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest
from tcmqa.core.storage.parquet import read_parquet
from tcmqa.core.storage.shards import intact_shards
from tcmqa.inference.engines.interface import Reply, Request
from tcmqa.inference.model_pins import PinnedModel

REPLY_FIELDS = [
    ("output", pa.string()),
    ("finish", pa.string()),
    ("tokens", pa.list_(pa.string())),
    ("logprobs", pa.list_(pa.float64())),
    ("reasoning", pa.string()),
    ("input_tokens", pa.int32()),
    ("output_tokens", pa.int32()),
    ("setup", pa.string()),
]
_WITHOUT_LOGPROBS = ["key", "output", "finish", "reasoning", "input_tokens", "output_tokens"]
_LOG = ("log", pa.string())  # the name of the spending log that has its request
_SCHEMA = pa.schema([("key", pa.string()), ("prompt", pa.string()), *REPLY_FIELDS, _LOG])


def reply_folder(project: Folders, model: PinnedModel) -> Path:
    return project.replies / digest(model.identity)


def read_shard(shard: Path, columns: list[str] | None = None) -> pa.Table:
    """A column that the shard's version did not store is null."""
    table = read_parquet(shard, columns)
    for name, kind in REPLY_FIELDS:
        if name not in table.column_names and (columns is None or name in columns):
            table = table.append_column(name, pa.nulls(len(table), kind))
    return table


class StoredByKey:
    """A folder's newest reply to each request, without log-probabilities."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shards: set[Path] = set()
        self._replies: dict[str, Reply] = {}

    def read(self) -> dict[str, Reply]:
        """With all that has been stored by now."""
        for shard in intact_shards(self._folder):
            if shard not in self._shards:
                self._shards.add(shard)
                for row in read_shard(shard, _WITHOUT_LOGPROBS).to_pylist():
                    key, text = row.pop("key"), row.pop("output")
                    self._replies[key] = Reply(text, **row)
        return self._replies


def log_of(shard: Path) -> str | None:
    """None for a shard of a version that kept no spending log."""
    table = read_parquet(shard, ["log"])
    return table["log"][0].as_py() if table.column_names else None


def located(shard: Path, columns: list[str] | None = None) -> pa.Table:
    """A shard's rows, each with where it is stored."""
    table = read_shard(shard, columns)
    table = table.append_column("shard", pa.repeat(f"{shard.parent.name}/{shard.name}", len(table)))
    return table.append_column("shard_row", pa.array(np.arange(len(table), dtype=np.int32)))


def as_shard(answered: Iterable[tuple[Request, Reply]], log: str | None = None) -> pa.Table:
    rows = [
        {
            "key": request.key,
            "prompt": request.prompt,
            "output": storable(reply.text),
            "finish": reply.finish,
            "tokens": [storable(token) for token, _ in reply.logprobs or ()] or None,
            "logprobs": [value for _, value in reply.logprobs or ()] or None,
            "reasoning": reply.reasoning and storable(reply.reasoning),
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "setup": reply.setup and reply.setup.as_json(),
            "log": log,
        }
        for request, reply in answered
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def storable(text: str) -> str:
    """A reply may end in half a surrogate pair."""
    return text.encode(errors="replace").decode()
