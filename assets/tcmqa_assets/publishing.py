"""From replies and responses to a release and its report."""

import dagster as dg

from tcmqa import responses as practitioners
from tcmqa import scoring
from tcmqa.release import workspace
from tcmqa.release.publishing import publish
from tcmqa.release.results import Results
from tcmqa.report import publish_report
from tcmqa_assets.corpus import distinct_items, recognition_items
from tcmqa_assets.inference import predictions
from tcmqa_assets.metadata import materialised, shown
from tcmqa_assets.resources import ProjectResource


@dg.asset(group_name="practitioners", deps=[distinct_items, recognition_items])
def responses(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per practitioner and item, from responses/ and from the study app, under pseudonyms."""
    with project.opened(context) as opened:
        return shown(practitioners.responses(opened), "responses", "item_id practitioner answer flagged")


@dg.asset(group_name="practitioners", deps=[responses])
def scored_set(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per item, with whether it counts: flagged, conflicting and excluded items do not."""
    with project.opened(context) as opened:
        return shown(practitioners.scored_set(opened), "items", "item_id status scored", partial_run=bool(opened.limit))


@dg.asset(group_name="results", deps=[predictions, scored_set])
def scores(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per model, protocol and item. A model that failed is named and left out."""
    with project.opened(context) as opened:
        results = scoring.model_results(opened)
        rows = [{"model": result.key, "status": result.status, "reason": result.reason} for result in results]
        left_out = ", ".join(result.key for result in results if not result.scores)
        return materialised(
            sum(result.scores.counts["scores"] for result in results if result.scores), rows, left_out=left_out
        )


@dg.asset(group_name="results", deps=[scores])
def hard_subsets(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per task with a hard subset: its source's own, or the hardest items for a pinned set of models."""
    with project.opened(context) as opened:
        return shown(scoring.hard_subsets(opened), "subsets", "task origin size models")


@dg.asset(group_name="results", deps=[scores, hard_subsets])
def metrics(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """One row per published number, with its interval and the rows that it was computed from."""
    with project.opened(context) as opened:
        return shown(
            workspace.metrics(opened), "numbers", "metric_id model metric slice value", partial_run=bool(opened.limit)
        )


@dg.asset(group_name="results", deps=[metrics], kinds={"duckdb"})
def release(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """All tables as one DuckDB file, results/latest.duckdb. A row here is a row of its leaderboard."""
    with project.opened(context) as opened, Results(opened.root, (path := publish(opened)).stem) as results:
        rows = results.rows(
            "SELECT task, protocol, rank, model, round(value, 4) AS value, partial_run FROM leaderboard"
        )
        return materialised(len(rows), rows, path=dg.MetadataValue.path(path), partial_run=bool(opened.limit))


@dg.asset(group_name="results", deps=[release])
def report(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult:
    """The static report in results/report/. A row is a file."""
    with project.opened(context) as opened:
        folder = publish_report(opened.root, publish(opened).stem)
        files = [{"file": path.name} for path in sorted(folder.rglob("*.*"))]
        return materialised(
            len(files), files, path=dg.MetadataValue.path(folder / "index.html"), partial_run=bool(opened.limit)
        )


ASSETS = [responses, scored_set, scores, hard_subsets, metrics, release, report]
