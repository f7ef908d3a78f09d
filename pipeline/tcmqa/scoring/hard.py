"""Hard subsets: a bank's own, or the items that a pinned set of models found hardest."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.config.settings import Hard
from tcmqa.corpus import corpus
from tcmqa.formats.registry import primary_measure
from tcmqa.predictions.prompts import OPEN_PROTOCOL
from tcmqa.progress import notice
from tcmqa.project import Project, step
from tcmqa.responses import scored_set
from tcmqa.scoring.results import ModelResult, model_results
from tcmqa.storage.files import digest, locked, read_json, write_json
from tcmqa.storage.parquet import text_schema
from tcmqa.storage.releases import rows_of_last_release
from tcmqa.storage.stages import Output, Stage

_SLICES = text_schema("task slice item_id")
_SUBSETS = text_schema("task origin spread", models=pa.list_(pa.string()), size=pa.int32(), right_or_wrong=pa.bool_())
_FEWEST_UNNAMED_MODELS = 2


def difficulty(mean: np.ndarray, variance: np.ndarray, settings: Hard) -> np.ndarray:
    return (1 - mean) + settings.weight * (variance if settings.spread == "variance" else np.sqrt(variance))


def hardest(item_ids: list[str], scores: np.ndarray, settings: Hard) -> list[str]:
    """`scores` has a row per model. Ties go by item id, so rounding noise must not break them."""
    values = difficulty(scores.mean(axis=0), scores.var(axis=0), settings).round(12)
    return [item_id for _, item_id in sorted(zip((-values).tolist(), item_ids, strict=True))[: settings.size]]


def forget_hard_subsets(project: Project) -> None:
    write_json(_pin_path(project), {"settings": None, "tasks": {}})  # a missing file would be recovered


def _pin_path(project: Project) -> Path:
    return project.pins / "hard_subsets.json"


@step
def hard_subsets(project: Project) -> Stage:
    scored = scored_set(project)
    members: dict[str, list[str]] = {}
    for row in (
        scored.table("slices")
        .filter(pc.field("slice") == "all")
        .group_by("task", use_threads=False)
        .aggregate([("item_id", "list")])
        .to_pylist()
    ):
        members[row["task"]] = row["item_id_list"]
    marked = set(scored.table("items", ["item_id", "hard"]).filter(pc.field("hard"))["item_id"].to_pylist())
    own = {task: found for task, ids in members.items() if marked and (found := [i for i in ids if i in marked])}
    pins = _pinned(project, {task: ids for task, ids in members.items() if task not in own})

    def build() -> Output:
        aliases = corpus(project).table("aliases").to_pydict()
        current = dict(zip(aliases["alias_id"], aliases["item_id"], strict=True))
        chosen = own | {
            task: sorted({current.get(i, i) for i in pin["items"]} & {*members[task]}) for task, pin in pins.items()
        }
        rated = set(scored.table("majority", ["item_id"])["item_id"].to_pylist())
        rows = [{"task": task, "slice": "hard", "item_id": item_id} for task, ids in chosen.items() for item_id in ids]
        rows += [row | {"slice": "hard_subset"} for row in rows if row["item_id"] in rated]
        subsets = [
            {"task": task, "origin": "models" if task in pins else "source", "size": len(ids)} | pins.get(task, {})
            for task, ids in chosen.items()
        ]
        return Output(
            {"slices": pa.Table.from_pylist(rows, _SLICES), "subsets": pa.Table.from_pylist(subsets, _SUBSETS)}
        )

    return project.limited_stage("hard_subsets", {"scored": scored.fingerprint, "pins": digest(pins)}, build)


def _pinned(project: Project, members: dict[str, list[str]]) -> dict[str, dict[str, Any]]:
    """A subset stays as it is when models are added; changing [hard] builds it anew."""
    settings = project.config.hard
    with locked(project.lock("hard")):
        stored = read_json(_pin_path(project)) or _recovered(project)
        pins = stored["tasks"] if stored.get("settings") == settings.model_dump() else {}
        due = [
            task for task, ids in members.items() if task not in pins and len(ids) > settings.size and not project.limit
        ]
        if new := {task: pin for task in due if (pin := _build(project, members[task], settings))}:
            pins |= new
            write_json(_pin_path(project), {"settings": settings.model_dump(), "tasks": pins})
    return {task: pin for task, pin in pins.items() if task in members}


def _recovered(project: Project) -> dict[str, Any]:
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


def _build(project: Project, item_ids: list[str], settings: Hard) -> dict[str, Any] | None:
    """None until every model of the set has answered every item. Unless named, the set is all that did not fail."""
    results = model_results(project)
    chosen = [r for r in results if r.key in settings.models] or [r for r in results if r.status != "failed"]
    if len(chosen) < (len(settings.models) or _FEWEST_UNNAMED_MODELS) or not all(result.scores for result in chosen):
        return None
    items = scored_set(project).table("items", ["item_id", "format"])
    wanted = pa.array(item_ids)
    formats = items["format"].take(pc.index_in(wanted, items["item_id"].combine_chunks())).to_numpy()
    scores = np.array([_primary_scores(project, result, wanted, formats) for result in chosen])
    if np.isnan(scores).any():
        return None
    pin = {
        "models": [result.key for result in chosen],
        "spread": settings.spread,
        "right_or_wrong": bool(np.isin(scores, (0, 1)).all()),
    }
    return pin | {"items": hardest(item_ids, scores, settings)}


def _primary_scores(project: Project, result: ModelResult, item_ids: pa.Array, formats: np.ndarray) -> np.ndarray:
    assert result.scores
    table, values = result.scores.table("scores"), np.full(len(item_ids), np.nan)
    for format_name in set(formats):
        measure = primary_measure(format_name)
        protocol = project.config.models[result.key].protocols[0] if format_name.endswith("_choice") else OPEN_PROTOCOL
        if measure in table.column_names:
            own = table.select(["protocol", "item_id", measure]).filter(pc.field("protocol") == protocol)
            found = own[measure].take(pc.index_in(item_ids, own["item_id"].combine_chunks())).to_numpy()
            values = np.where(formats == format_name, found, values)
    return values
