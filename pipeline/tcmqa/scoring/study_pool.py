"""The items that a study may be drawn from."""

from typing import Any

import pyarrow.compute as pc

from tcmqa.corpus import corpus
from tcmqa.errors import UsageError
from tcmqa.project import Project
from tcmqa.responses import scored_set
from tcmqa.scoring.hard import hard_subsets


def study_pool(project: Project, task: str | None, hard: bool) -> list[dict[str, Any]]:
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
