"""Hard subsets: a bank's own, or the items that a pinned set of models found hardest."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.settings import Hard
from tcmqa.core.progress import notice
from tcmqa.core.project import Folders
from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.files import locked, read_json, write_json
from tcmqa.core.storage.last_release import rows_of_last_release
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.corpus.all_items import corpus, current_ids
from tcmqa.evaluation.predictions.prompts import OPEN_PROTOCOL
from tcmqa.evaluation.scored_set import members_of, scored_set
from tcmqa.evaluation.scores.model_scores import scores
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.formats.registry import primary_measure
from tcmqa_schemas.corpus import HardSubset, Item, SliceMember
from tcmqa_schemas.results import ItemScore, ModelOutcome

_FEWEST_UNNAMED_MODELS = 2


def difficulty(mean: np.ndarray, variance: np.ndarray, settings: Hard) -> np.ndarray:
    return np.asarray((1 - mean) + settings.weight * (variance if settings.spread == "variance" else np.sqrt(variance)))


def hardest(item_ids: list[str], scores: np.ndarray, settings: Hard) -> list[str]:
    """`scores` has a row per model. Ties go by item id, so rounding noise must not break them."""
    values = difficulty(scores.mean(axis=0), scores.var(axis=0), settings).round(12)
    return [item_id for _, item_id in sorted(zip((-values).tolist(), item_ids, strict=True))[: settings.size]]


def forget_hard_subsets(project: Folders) -> None:
    write_json(_pin_path(project), {"settings": None, "tasks": {}})  # a missing file would be recovered


def _pin_path(project: Folders) -> Path:
    return project.pins / "hard_subsets.json"


@stage(reads=[corpus, scored_set, scores], config=["hard"], tables=[HardSubset, SliceMember])
def hard_subsets(work: Workbench, corpus: Built, scored_set: Built, scores: Built, hard: Hard) -> Output:
    """One row per task with a hard subset: its source's own, or the hardest items for a pinned set of models."""
    marked = {item_id for item_id, is_hard in scored_set.columns(Item, "item_id", "hard") if is_hard}
    members: dict[str, list[str]] = defaultdict(list)
    for task, item_id in zip(*members_of(scored_set, "all").to_pydict().values(), strict=True):
        members[task].append(item_id)
    chosen = {task: sorted(marked.intersection(ids)) for task, ids in members.items() if not marked.isdisjoint(ids)}
    subsets = [HardSubset(task, "source", len(ids)) for task, ids in chosen.items()]
    unmarked = {task: ids for task, ids in members.items() if task not in chosen}
    current = current_ids(corpus)
    for task, pin in sorted(_pinned(work, unmarked, scored_set, scores, hard).items()):
        chosen[task] = sorted({current.get(item_id, item_id) for item_id in pin["items"]}.intersection(members[task]))
        subsets.append(
            HardSubset(task, "models", len(chosen[task]), pin["models"], pin["spread"], pin["right_or_wrong"])
        )
    rated = set(members_of(scored_set, "subset")["item_id"].to_pylist())
    rows = [SliceMember(task, "hard", item_id) for task, ids in chosen.items() for item_id in ids]
    rows += [SliceMember(row.task, "hard_subset", row.item_id) for row in rows if row.item_id in rated]
    return Output({HardSubset: subsets, SliceMember: rows})


def _pinned(
    work: Workbench, members: dict[str, list[str]], scored_set: Built, scores: Built, settings: Hard
) -> dict[str, dict[str, Any]]:
    """A subset stays as it is when models are added; changing [hard] builds it anew."""
    with locked(work.lock("hard")):
        stored = read_json(work.pin(_pin_path(work))) or _recovered(work)
        pins = stored["tasks"] if stored.get("settings") == settings.model_dump() else {}
        due = [
            task for task, ids in members.items() if task not in pins and len(ids) > settings.size and not work.limit
        ]
        if new := {task: pin for task in due if (pin := _build(members[task], scored_set, scores, settings))}:
            pins |= new
            write_json(_pin_path(work), {"settings": settings.model_dump(), "tasks": pins})
    return {task: pin for task, pin in pins.items() if task in members}


def _recovered(project: Folders) -> dict[str, Any]:
    query = """
        SELECT task, models, spread, right_or_wrong, list(item_id ORDER BY item_id) AS items,
            (SELECT settings FROM release) AS settings
        FROM hard_subsets JOIN slices USING (task) WHERE origin = 'models' AND slice = 'hard' GROUP BY ALL
    """
    rows = rows_of_last_release(project.root, query)
    if not rows:
        return {}
    tasks = {row["task"]: {name: row[name] for name in ("models", "spread", "right_or_wrong", "items")} for row in rows}
    stored = {"settings": json.loads(rows[0]["settings"])["hard"], "tasks": tasks}
    write_json(_pin_path(project), stored)
    notice("pins/ lacked the hard subsets; they were recovered from the last release")
    return stored


def _build(item_ids: list[str], scored_set: Built, scores: Built, settings: Hard) -> dict[str, Any] | None:
    """None until every model of the set has answered every item. Unless named, it is all that can become so."""
    models = scores.rows(ModelOutcome)
    unnamed = [m.model for m in models if m.status != "failed" and not m.precision]
    keys = [m.model for m in models if m.model in settings.models] or unnamed
    if len(keys) < (len(settings.models) or _FEWEST_UNNAMED_MODELS) or not set(keys) <= set(scores.parts):
        return None
    items, wanted = scored_set.table(Item, "item_id", "format"), pa.array(item_ids)
    formats = items["format"].take(pc.index_in(wanted, items["item_id"].combine_chunks())).to_numpy()
    values = np.array([_primary_scores(scores, key, wanted, formats) for key in keys])
    if np.isnan(values).any():
        return None
    return {
        "models": keys,
        "spread": settings.spread,
        "right_or_wrong": bool(np.isin(values, (0, 1)).all()),
        "items": hardest(item_ids, values, settings),
    }


def _primary_scores(scores: Built, model: str, item_ids: pa.Array, formats: np.ndarray) -> np.ndarray:
    measures = {name: primary_measure(name) for name in set(formats)}
    table = scores.parts[model].table(ItemScore, "protocol", "item_id", *set(measures.values()))
    values = np.full(len(item_ids), np.nan)
    for format_name, measure in measures.items():
        protocol = scores.facts["first_protocols"][model] if format_name in CHOICE_FORMATS else OPEN_PROTOCOL
        if measure in table.column_names:
            own = table.select(["protocol", "item_id", measure]).filter(pc.field("protocol") == protocol)
            found = own[measure].take(pc.index_in(item_ids, own["item_id"].combine_chunks())).to_numpy()
            values = np.where(formats == format_name, found, values)
    return values
