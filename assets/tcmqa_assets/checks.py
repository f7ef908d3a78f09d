"""Asset checks. A failed one stops the run before anything is published."""

import dagster as dg

from tcmqa.audit import invariants
from tcmqa_assets import corpus, publishing
from tcmqa_assets.resources import ProjectResource


def _result(violations: list[str]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not violations, description="; ".join(violations[:5]) or None, metadata={"violations": len(violations)}
    )


@dg.asset_check(asset=corpus.valid_items, blocking=True)
def every_record_is_kept_or_rejected(project: ProjectResource) -> dg.AssetCheckResult:
    """Nothing is dropped without a recorded reason."""
    return _result(invariants.unaccounted_records(project.load()))


@dg.asset_check(asset=corpus.distinct_items, blocking=True)
def every_item_has_a_source(project: ProjectResource) -> dg.AssetCheckResult:
    """Each item has a place in a source file."""
    return _result(invariants.items_without_source(project.load()))


@dg.asset_check(asset=publishing.metrics, blocking=True)
def ranked_models_answered_the_same_items(project: ProjectResource) -> dg.AssetCheckResult:
    """A model that lacks a reply to any scored item of a task has no rank there."""
    return _result(invariants.unequal_rankings(project.load()))


CHECKS = [every_record_is_kept_or_rejected, every_item_has_a_source, ranked_models_answered_the_same_items]
