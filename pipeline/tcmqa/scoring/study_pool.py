"""The items that a study may be drawn from."""

from typing import Any

import pyarrow.compute as pc

from tcmqa.corpus import corpus
from tcmqa.errors import UsageError
from tcmqa.project import Project, step
from tcmqa.responses import scored_set
from tcmqa.scoring.hard import hard_subsets
from tcmqa.scoring.study_standing import current_ids, item_voters
from tcmqa.study.database import study_items, study_paths


def study_pool(project: Project, task: str | None, hard: bool, include_rated: bool = False) -> list[dict[str, Any]]:
    """Unrated items, unless told otherwise: further answers would take a rated one out of the subset."""
    eligible = eligible_items(project, task, hard)
    if include_rated:
        return eligible
    rated = rated_items(project)
    pool = [item for item in eligible if item["item_id"] not in rated]
    if not pool:
        raise UsageError(
            "every item that could be drawn is rated already, or waits in another study. `tcmqa study status` says "
            "what a study is short of; --include-rated draws such items all the same"
        )
    return pool


@step
def rated_items(project: Project) -> set[str]:
    """Those with an answer in any study or response file, and those that wait for one in a study."""
    current = current_ids(project)
    drawn = [item_id for study in study_paths(project) for item_id in study_items(study)]
    return {current.get(item_id, item_id) for item_id in drawn} | set(item_voters(project))


@step
def eligible_items(project: Project, task: str | None, hard: bool) -> list[dict[str, Any]]:
    """Scored choice items, each with its `stratum`: source, answer type and the source's difficulty."""
    slices = (hard_subsets(project) if hard else scored_set(project)).table("slices")
    slices = slices.filter(pc.field("slice") == ("hard" if hard else "all"))
    allowed = set((slices.filter(pc.field("task") == task) if task else slices)["item_id"].to_pylist())
    copies = (
        corpus(project).table("item_sources", ["item_id", "document_id", "merged"]).filter(pc.field("merged").is_null())
    )
    source = dict(zip(copies["item_id"].to_pylist(), copies["document_id"].to_pylist(), strict=True))
    pool = [
        item | {"stratum": (source[item["item_id"]], item["format"], item["difficulty"] or "")}
        for item in scored_set(project).rows("items", ["item_id", "question", "options", "format", "difficulty"])
        if item["options"] and item["item_id"] in allowed
    ]
    if not pool:
        where = (" in a hard subset (see `tcmqa hard`)" if hard else "") + (f' of the task "{task}"' if task else "")
        raise UsageError(f"there is no scored choice item{where} to draw a study from")
    return pool
