"""Where each configured model stands, with its scores if it has any."""

from dataclasses import asdict, dataclass
from functools import cache

import pyarrow as pa

from tcmqa.corpus import corpus
from tcmqa.corpus.synonyms import matching_rules
from tcmqa.errors import ModelError
from tcmqa.models.hub import family_of
from tcmqa.models.pinning import PinnedModel, pinned_model
from tcmqa.predictions import predictions
from tcmqa.predictions.running import last_failure
from tcmqa.predictions.standing import standing_of
from tcmqa.progress import track
from tcmqa.project import Project, step
from tcmqa.scoring.per_item import ITEM_COLUMNS, score_predictions
from tcmqa.storage.files import digest
from tcmqa.storage.stages import Output, Stage


@dataclass(frozen=True)
class ModelResult:
    key: str
    family: str
    pinned: PinnedModel | None
    status: str  # complete, partial, failed or not run
    reason: str | None = None
    predictions: Stage | None = None
    scores: Stage | None = None


@step
def model_results(project: Project) -> list[ModelResult]:
    """Scores cover flagged items too; flags apply when scores are averaged."""
    stage, rules = corpus(project), matching_rules(project)
    shared = {"items": stage.hashes["items"], "rules": digest(asdict(rules))}

    @cache
    def items() -> pa.Table:
        return stage.table("items", ITEM_COLUMNS)

    def result(key: str) -> ModelResult:
        spec, pinned, failure = project.config.models[key], pinned_model(project, key), last_failure(project, key)
        family = spec.family or family_of(spec.name or key)
        try:
            predicted = predictions(project, key)
        except ModelError as error:
            return ModelResult(key, family, pinned, "failed", str(error))
        standing = standing_of(project, predicted)
        # A model that failed on a few requests is partial. One that lacks most of its replies has no score to show.
        if failure and spec.named_engine != "recorded" and (not pinned or standing.lacks_most):
            return ModelResult(key, family, pinned, "failed", failure)
        if standing.fault:
            return ModelResult(key, family, pinned, "failed", standing.fault)
        if not predicted.counts["predictions"]:
            return ModelResult(key, family, pinned, "not run", "it has no replies yet")

        def build() -> Output:
            return Output({"scores": score_predictions(predicted.table("predictions"), items(), rules)})

        scores = project.limited_stage(
            f"scores/{key}", shared | {"predictions": predicted.hashes["predictions"]}, build
        )
        if not standing.missing:
            return ModelResult(key, family, pinned, "complete", None, predicted, scores)
        reason = ": ".join(filter(None, (standing.what_is_missing, failure)))
        return ModelResult(key, family, pinned, "partial", reason, predicted, scores)

    results = []
    with track("Scoring", len(project.config.scored_models)) as advance:
        for key in project.config.scored_models:
            results.append(result(key))
            advance(1)
    return results
