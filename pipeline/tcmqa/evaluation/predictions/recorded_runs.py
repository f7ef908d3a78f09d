"""One model's files of recorded replies, each row with its item; and whether they are of one model and one run."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from tcmqa.core.stage import Workbench
from tcmqa.core.storage.outputs import Built
from tcmqa.corpus.first_joins import join_rows
from tcmqa.corpus.lookup import Found, NotFound, Reference, lookup
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.peer_logs.log_rows import Question
from tcmqa.evaluation.predictions.peer_logs.output_folders import model_folder, run_name, whole_of
from tcmqa.evaluation.predictions.peer_logs.prompt_joins import join_prompt
from tcmqa.evaluation.predictions.peer_logs.tools import OPENCOMPASS
from tcmqa.inference.reply_store import REPLY_FIELDS, located

_ADVICE = "Let `path` name only those of one"


@dataclass
class RecordedFile:
    name: str
    stored: pa.Table
    items: list[Found | NotFound]
    moved: set[int]

    def column(self, name: str) -> list[Any]:
        return _listed(self.stored, name)

    def first(self, name: str) -> Any:
        """The column's first value that is not null."""
        values = self.stored[name].drop_null()
        return values[0].as_py() if len(values) else None

    def replies(self) -> pa.Table:
        """With their places in the store. Rows of one `shared_request` get the first one's, and are paid for once."""
        table = self.stored.select([*dict(REPLY_FIELDS), "shard", "shard_row"])
        if not self.first("shared_request"):
            return table
        firsts: dict[tuple[Any, ...], int] = {}
        said = zip(*map(self.column, ("shared_request", "output", "finish")), strict=True)
        return table.take([firsts.setdefault(reply, row) if reply[0] else row for row, reply in enumerate(said)])

    @cached_property
    def tool(self) -> str | None:
        """None for a plain table."""
        return cast("str | None", self.first("tool"))

    @cached_property
    def names_one(self) -> bool:
        """Whether its replies are the likeliest of the options."""
        return True in self.stored["names_one"].unique().to_pylist()

    @cached_property
    def item_ids(self) -> set[str]:
        return {item.item_id for item in self.items if isinstance(item, Found)}


def _listed(stored: pa.Table, name: str) -> list[Any]:
    return stored[name].to_pylist() if stored[name].null_count < len(stored) else [None] * len(stored)


def joined_file(work: Workbench, corpus: Built, name: str, shard: Path) -> RecordedFile:
    stored = located(shard)
    if stored["tool"].null_count:
        references = list(map(Reference, *(_listed(stored, column) for column in Reference._fields)))
        return RecordedFile(name, stored, *join_rows(work, corpus, references, shard.parent.name))
    finder = lookup(corpus)

    @cache  # repeats have the same prompt
    def join(
        prompt: str, given_id: str, question: str, options: tuple[str, ...], ranked: tuple[str, ...]
    ) -> Found | NotFound:
        return join_prompt(finder, Question(prompt, given_id, question, [*options] or None), [*ranked] or None)

    rows = zip(*(_listed(stored, column) for column in ("prompt", "id", "question", "options", "ranked")), strict=True)
    items = [join(*texts, tuple(options or ()), tuple(ranked or ())) for *texts, options, ranked in rows]
    return RecordedFile(name, stored, items, set())


def logs_among(files: list[RecordedFile]) -> list[list[RecordedFile]]:
    """The files of each task that a tool ran."""
    names, logs = {file.name for file in files}, defaultdict(list)
    for file in files:
        if file.tool:
            logs[whole_of(file.name, names) if file.tool == OPENCOMPASS else file.name].append(file)
    return list(logs.values())


def check_one_model(logs: list[list[RecordedFile]]) -> None:
    """Each tool spells a model's name in its own way."""
    by_tool: dict[str, dict[str, str]] = defaultdict(dict)
    for file, *_ in logs:
        if file.tool and (model := file.first("model") or model_folder(file.name, file.tool)):
            by_tool[file.tool].setdefault(model, file.name)
    for models in by_tool.values():
        if len(models) > 1:
            named = ", ".join(f"{model} ({name})" for model, name in list(models.items())[:3])
            raise ModelError(f"its logs are those of {len(models)} models, such as {named}. {_ADVICE}")


def check_asked_once(logs: list[list[RecordedFile]], repeats: dict[str, int], samples: int) -> None:
    """Two logs of the same items are two experiments, unless the protocol has room for both as its samples.

    Generated replies may stand beside the likeliest options, as in the tasks that we export: the former count.
    """
    asked = [(log[0], set().union(*(file.item_ids for file in log))) for log in logs]
    for (one, its_items), (other, their_items) in combinations(asked, 2):
        shared = len(its_items & their_items)
        is_the_same = one.names_one == other.names_one and 2 * shared > min(len(its_items), len(their_items))
        if is_the_same and repeats[one.name] + repeats[other.name] > samples:
            raise ModelError(
                f"{one.name} and {other.name} both answer {shared} items, so they are of different runs or tasks. "
                f"{_ADVICE}, or list a protocol with enough `samples` for all"
            )


def further_runs(logs: list[list[RecordedFile]]) -> list[RecordedFile]:
    """A file of each run but the first."""
    runs: dict[tuple[str, str | None], RecordedFile] = {}
    for file, *_ in logs:
        if file.tool:
            runs.setdefault((file.tool, file.first("run") or run_name(file.name, file.tool)), file)
    return list(runs.values())[1:]
