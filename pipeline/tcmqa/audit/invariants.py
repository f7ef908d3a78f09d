"""What must hold in every run. Each check returns its violations."""

import pyarrow.compute as pc

from tcmqa.corpus import corpus, valid_items
from tcmqa.extraction import extracted_records
from tcmqa.project import Project
from tcmqa.release.workspace import metrics, parquet_source, workspace


def unaccounted_records(project: Project) -> list[str]:
    found, judged = extracted_records(project).counts["records"], valid_items(project)
    kept, rejected = judged.counts["valid"], judged.counts["rejections"]
    violations = [] if found == kept + rejected else [f"{found} records, but {kept} kept and {rejected} rejected"]
    without_reason = judged.table("rejections", ["reason"])["reason"].null_count
    return violations + [f"{without_reason} rejections have no reason"] * bool(without_reason)


def items_without_source(project: Project) -> list[str]:
    items, copies = (
        corpus(project).table(name, ["item_id"])["item_id"].combine_chunks() for name in ("items", "item_sources")
    )
    return [f"item {item_id} has no source" for item_id in items.filter(pc.invert(pc.is_in(items, copies))).to_pylist()]


def unequal_rankings(project: Project) -> list[str]:
    """Counted from the scores themselves, not from the coverage that ranking relied on."""
    query = f"""
        SELECT m.model, m.task, count(*) - count(s.item_id)
        FROM {parquet_source([metrics(project).path("numbers")])} m
        JOIN slices c ON c.task = m.task AND c.slice = 'all'
        LEFT JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
        WHERE m.metric = 'rank' GROUP BY m.model, m.task, m.protocol HAVING count(*) > count(s.item_id)
    """
    with workspace(project) as db:
        return [
            f"{model} is ranked on {task} without {missing} items"
            for model, task, missing in db.execute(query).fetchall()
        ]
