"""The items that a run asks: all of them, or under a limit a fixed sample of each task."""

from collections import Counter

import pyarrow as pa

from tcmqa.corpus.recognition import corpus
from tcmqa.project import Project


def asked_items(project: Project, columns: list[str]) -> pa.Table:
    """Flagged items are asked too, so that dismissing a flag costs no inference."""
    stage = corpus(project)
    items = stage.table("items", columns)
    if not project.limit:
        return items
    taken: Counter[str] = Counter()
    rows = []
    # Ids are hashes, so the first are a random sample, and a larger limit extends a smaller one.
    for row, item in enumerate(stage.rows("items", ["task", "status"])):
        if item["status"] == "kept" and taken[item["task"]] < project.limit:
            taken[item["task"]] += 1
            rows.append(row)
    return items.take(pa.array(rows, pa.int64()))
