"""From source files to distinct items."""

import dagster as dg

from tcmqa import corpus, extraction, freshness
from tcmqa.documents import catalogue
from tcmqa.pages import page_summary
from tcmqa_assets.metadata import materialised, shown
from tcmqa_assets.resources import ProjectResource

GROUP = "corpus"


@dg.asset(group_name=GROUP)
def documents(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per file under sources/, identified by its content and paired with its answer keys."""
    with project.opened(context) as opened:
        rows = [
            {"path": d.path, "sha256": d.sha256, "status": d.status, "key_for": d.key_for} for d in catalogue(opened)
        ]
        return materialised(len(rows), rows)


@dg.asset(group_name=GROUP, deps=[documents], kinds={"pdf"})
def pages(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per line of a document, in reading order, with its page and box. Only new files are read."""
    with project.opened(context) as opened:
        summary = page_summary(opened)
        return materialised(sum(row["lines"] for row in summary), summary, pages=sum(row["pages"] for row in summary))


@dg.asset(group_name=GROUP, deps=[pages])
def extracted_records(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per printed question or bank row, as the layout extractor or the configured model read it."""
    with project.opened(context) as opened:
        return shown(extraction.extracted_records(opened), "records", "page question options answer extractor")


@dg.asset(group_name=GROUP, deps=[extracted_records])
def valid_items(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per record that fits the item schema. The others are kept as rejections, with place and reason."""
    with project.opened(context) as opened:
        return shown(corpus.valid_items(opened), "valid", "page question options answer")


@dg.asset(group_name=GROUP, deps=[valid_items])
def distinct_items(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per distinct item, after merging copies and applying corrections. Every copy keeps its place."""
    with project.opened(context) as opened:
        return shown(corpus.distinct_items(opened), "items", "item_id question answer status")


@dg.asset(group_name=GROUP, deps=[distinct_items])
def recognition_items(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per single-choice item built from an open-label case. Empty unless [recognition] names a task."""
    with project.opened(context) as opened:
        freshness.note_corpus(opened, corpus.corpus(opened).fingerprint)
        return shown(corpus.recognition_items(opened), "items", "item_id derived_from options answer")


ASSETS = [documents, pages, extracted_records, valid_items, distinct_items, recognition_items]
