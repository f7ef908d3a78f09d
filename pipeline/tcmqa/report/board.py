"""The numbers of one task under one protocol, ready to look up."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from tcmqa.config.settings import PRACTITIONERS
from tcmqa.metrics.comparisons import ALL_TASKS
from tcmqa.predictions.prompts import OPEN_PROTOCOL
from tcmqa.release.results import Results
from tcmqa.storage.files import digest

Row = dict[str, Any]


@dataclass
class Board:
    task: str
    protocol: str
    measure: str
    is_choice: bool
    numbers: dict[tuple[str | None, ...], Row]  # of the whole release
    slice_names: list[str]
    models: list[Row] = field(default_factory=list)  # rows of the leaderboard, with each model's `name`
    page: str = "index"

    @property
    def is_macro(self) -> bool:
        return self.measure == "macro_average"

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.models if row["rank"]]

    def of(self, model: Row, metric: str | None = None, slice_: str = "all") -> Row | None:
        return self.numbers.get((model["model"], self.protocol, self.task, metric or self.measure, slice_))

    def human(self, metric: str, slice_: str = "subset") -> Row | None:
        return self.numbers.get((PRACTITIONERS, "study", self.task, metric, slice_))

    def corpus(self, metric: str, slice_: str = "all") -> Row | None:
        return self.numbers.get((None, None, self.task, metric, slice_))

    def between(self, first: Row, second: Row, metric: str) -> Row | None:
        return self.of(first, metric, f"vs={second['model']}") or self.of(second, metric, f"vs={first['model']}")

    def in_task(self, model: Row, task: Row, metric: str | None = None, slice_: str = "all") -> Row | None:
        protocol = self.protocol if task["is_choice"] else OPEN_PROTOCOL
        return self.numbers.get((model["model"], protocol, task["task"], metric or task["measure"], slice_))

    def slices(self, prefix: str) -> list[str]:
        return [name for name in self.slice_names if name.startswith(prefix)]

    def best_of_each_family(self) -> list[Row]:
        return list({row["family"]: row for row in reversed(self.ranked)}.values())[::-1]


def boards(results: Results) -> list[Board]:
    """The first is the headline: the mean over tasks if there are several, and `tcmqa` before other protocols."""
    rows = results.rows("SELECT p.*, unit FROM published p JOIN metric_definitions USING (metric)")
    numbers: dict[tuple[str | None, ...], Row] = {
        (row["model"], row["protocol"], row["task"], row["metric"], row["slice"]): row for row in rows
    }
    tasks = {row["task"]: row for row in results.rows("FROM tasks ORDER BY task")}
    names = {row["model"]: row["name"] for row in results.rows("FROM models")}

    def board(task: str, protocol: str, models: list[Row]) -> Board:
        known = tasks.get(task, {"measure": "macro_average", "is_choice": False})
        slices = sorted(key[4] or "" for key in numbers if key[0] is None and key[2:4] == (task, "items"))
        return Board(
            task,
            protocol,
            known["measure"],
            known["is_choice"],
            numbers,
            slices,
            [row | {"name": names[row["model"]]} for row in models],
        )

    listed = groupby(results.rows("FROM leaderboard"), lambda row: (row["task"], row["protocol"]))
    found = [board(task, protocol, list(models)) for (task, protocol), models in listed]
    found += [board(task, "", []) for task in tasks if all(task != other.task for other in found)]
    for other in found[1:]:
        slug = re.sub(r"[^a-z0-9_]+", "-", f"{other.task}-{other.protocol}".lower()).strip("-")[:60]
        other.page = f"{slug}-{digest(other.task, other.protocol)[:4]}"
    return found or [board(ALL_TASKS, "", [])]
