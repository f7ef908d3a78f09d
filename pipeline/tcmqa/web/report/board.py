"""The numbers of one task under one protocol, ready to look up."""

import re
from dataclasses import dataclass, field
from itertools import groupby

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.language import Message, _
from tcmqa.core.language.catalogues import STUDY, translations
from tcmqa.core.storage.files import digest
from tcmqa.evaluation.metrics.comparisons import ALL_TASKS
from tcmqa.evaluation.metrics.definitions import SIGNIFICANCE
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL
from tcmqa.release.results import ResultRow, Results
from tcmqa.study.domains import DOMAINS


@dataclass
class Board:
    task: str
    protocol: str
    measure: str
    is_choice: bool
    numbers: dict[tuple[str | None, ...], ResultRow]  # of the whole release
    slice_names: list[str]
    models: list[ResultRow] = field(default_factory=list)  # rows of the leaderboard, with more of each model
    estimated: list[ResultRow] = field(default_factory=list)  # those of models that were asked only a sample
    page: str = "index"

    @property
    def is_macro(self) -> bool:
        return self.measure == "macro_average"

    @property
    def ranked(self) -> list[ResultRow]:
        return [row for row in self.models if row["rank"]]

    def of(self, model: ResultRow, metric: str | None = None, slice_: str = "all") -> ResultRow | None:
        return self.numbers.get((model["model"], self.protocol, self.task, metric or self.measure, slice_))

    def human(self, metric: str | None = None, slice_: str = "subset") -> ResultRow | None:
        return self.numbers.get((PRACTITIONERS, "study", self.task, metric or self.measure, slice_))

    @property
    def human_name(self) -> str:
        return _("Practitioners (majority)") if self.is_choice else _("Practitioners (mean)")

    @property
    def versus_human(self) -> str:
        return _("vs majority") if self.is_choice else _("vs practitioners")

    @property
    def measure_name(self) -> str:
        titles = {"accuracy": _("Accuracy"), "macro_average": _("Mean of tasks"), "f1": "F1"}
        return titles.get(self.measure, self.measure)

    def told_apart_from_practitioners(self) -> tuple[int, int]:
        """How many models are significantly ahead of them on the subset, and how many behind."""
        clear = [model for model in self.ranked if value_of(self.of(model, "holm_p", "subset"), 1) < SIGNIFICANCE]
        ahead = sum(value_of(self.of(model, None, "subset")) > value_of(self.human()) for model in clear)
        return ahead, len(clear) - ahead

    def corpus(self, metric: str, slice_: str = "all") -> ResultRow | None:
        return self.numbers.get((None, None, self.task, metric, slice_))

    def between(self, first: ResultRow, second: ResultRow, metric: str) -> ResultRow | None:
        return self.of(first, metric, f"vs={second['model']}") or self.of(second, metric, f"vs={first['model']}")

    def in_task(
        self, model: ResultRow, task: ResultRow, metric: str | None = None, slice_: str = "all"
    ) -> ResultRow | None:
        protocol = self.protocol if task["is_choice"] else OPEN_PROTOCOL
        return self.numbers.get((model["model"], protocol, task["task"], metric or task["measure"], slice_))

    def slices(self, prefix: str) -> list[str]:
        return [name for name in self.slice_names if name.startswith(prefix)]

    def best_of_each_family(self) -> list[ResultRow]:
        return list({row["family"]: row for row in reversed(self.ranked)}.values())[::-1]


def value_of(number: ResultRow | None, otherwise: float = 0) -> float:
    return number["value"] if number else otherwise


def label_of(slice_: str) -> str:
    """The 3 of `consensus=3`."""
    return slice_.partition("=")[2]


def domain_name(domain: str) -> Message:
    """The study app's name for it."""
    english = DOMAINS.get(domain, domain)
    return Message(lambda language: translations(STUDY, language).get(english, english))


def task_name(task: str) -> str:
    return _("all tasks") if task == ALL_TASKS else task


def _about(model: ResultRow) -> ResultRow:
    """An older release lacks the columns on fine-tunes. Step 0 of a series is the model that it started from."""
    about = {name: model.get(name) for name in ("name", "revision", "dtype", "adapter", "series", "step")}
    return about | {"is_fine_tune": bool(about["adapter"] or about["step"])}


def boards(results: Results) -> list[Board]:
    """The first is the headline: the mean over tasks if there are several, and `tcmqa` before other protocols."""
    rows = results.rows("SELECT p.*, unit FROM published p JOIN metric_definitions USING (metric)")
    numbers: dict[tuple[str | None, ...], ResultRow] = {
        (row["model"], row["protocol"], row["task"], row["metric"], row["slice"]): row for row in rows
    }
    tasks = {row["task"]: row for row in results.rows("FROM tasks ORDER BY task")}
    about = {row["model"]: _about(row) for row in results.rows("FROM models")}

    def board(task: str, protocol: str, models: list[ResultRow]) -> Board:
        known = tasks.get(task, {"measure": "macro_average", "is_choice": False})
        slices = sorted(key[4] or "" for key in numbers if key[0] is None and key[2:4] == (task, "items"))
        named = [row | about[row["model"]] for row in models]
        estimated = [row for row in named if row["metric"].endswith("_estimate")]
        scored = [row for row in named if row not in estimated]
        return Board(task, protocol, known["measure"], known["is_choice"], numbers, slices, scored, estimated)

    listed = groupby(results.rows("FROM leaderboard"), lambda row: (row["task"], row["protocol"]))
    found = [board(task, protocol, list(models)) for (task, protocol), models in listed]
    found += [board(task, "", []) for task in tasks if all(task != other.task for other in found)]
    for other in found[1:]:
        slug = re.sub(r"[^a-z0-9_]+", "-", f"{other.task}-{other.protocol}".lower()).strip("-")[:60]
        other.page = f"{slug}-{digest(other.task, other.protocol)[:4]}"
    return found or [board(ALL_TASKS, "", [])]
