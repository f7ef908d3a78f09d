"""Each configured model's scores, and where it stands; and the scores of practitioners' text answers."""

from dataclasses import dataclass

import pyarrow.compute as pc

from tcmqa.core.config.model_spec import ModelSpec
from tcmqa.core.config.settings import Prompting, ScoringRules
from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, Workbench, stage, warning
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.corpus.all_items import corpus
from tcmqa.corpus.synonyms import matching_rules
from tcmqa.evaluation.predictions.attempts import last_attempt
from tcmqa.evaluation.predictions.coverage import coverage_of
from tcmqa.evaluation.predictions.screening import SampledItem
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.evaluation.scored_set import members_of, scored_set
from tcmqa.evaluation.scores.per_item import ITEM_COLUMNS
from tcmqa.evaluation.scores.rater_scores import score_text_answers
from tcmqa.evaluation.scores.score_parts import score_parts
from tcmqa.evaluation.scores.signatures import Signer
from tcmqa.formats import Rules
from tcmqa.inference.model_names import family_of, shown_name
from tcmqa.inference.model_pins import PinnedModel, pinned_model
from tcmqa.inference.paper_models import published_score
from tcmqa_schemas.corpus import Item, Response
from tcmqa_schemas.results import ItemScore, ModelOutcome, Prediction, ResponseScore, Signature


@dataclass(frozen=True)
class ModelEntry:
    key: str
    spec: ModelSpec
    pinned: PinnedModel | None
    failure: str | None  # of its last run
    is_out_of_budget: bool


@Observed
def model_entries(project: Project) -> list[ModelEntry]:
    entries = []
    for key in project.config.scored_models:
        spec, last = project.config.models[key], last_attempt(project, key)
        entries.append(ModelEntry(key, spec, pinned_model(project, key, spec), last.error, last.is_out_of_budget))
    return entries


@warning
def every_model_is_complete(built: Built) -> list[str]:
    """No model has failed, or lacks a reply to a scored item that it is to be asked."""
    lacking = [row for row in built.rows(ModelOutcome) if row.status not in ("complete", "estimated")]
    return [f"{row.model}: {row.status}: {row.reason}" for row in lacking]


@stage(
    reads=[corpus, predictions, scored_set],
    config=["prompting", "scoring", "study.raters"],
    files=[model_entries, matching_rules],
    tables=[ItemScore, ModelOutcome, Signature, ResponseScore],
    checks=[every_model_is_complete],
)
def scores(
    work: Workbench,
    corpus: Built,
    predictions: dict[str, Built],
    scored_set: Built,
    prompting: Prompting,
    scoring: ScoringRules,
    raters: int,
    model_entries: list[ModelEntry],
    matching_rules: Rules,
) -> Output:
    """One row per model, protocol and item, flagged items too. A model that failed is named and left out."""
    subset = set(members_of(scored_set, "subset")["item_id"].to_pylist())
    counted = scored_set.table(Item, *ITEM_COLUMNS, "scored")
    texts = score_text_answers(scored_set.table(Response), counted, subset, matching_rules)
    signer = Signer(scored_set, prompting, scoring, matching_rules)
    outcomes, signatures, to_score = [], [signer.of_practitioners(raters, bool(texts.each))], {}
    for entry in model_entries:
        predicted = predictions[entry.key]
        status, reason = _status(entry, predicted, scored_set)
        outcomes.append(_outcome(entry, status, reason))
        if entry.pinned and status in ("complete", "estimated", "partial"):
            to_score[entry.key] = predicted
            signatures += signer.of_model(entry.pinned, predicted)
    parts = score_parts(work, corpus, to_score, matching_rules, prompting.protocols)
    first_protocols = {entry.key: entry.spec.protocols[0] for entry in model_entries}
    return Output(
        {ModelOutcome: outcomes, Signature: signatures, ItemScore: texts.per_item, ResponseScore: texts.each},
        {"first_protocols": first_protocols},
        parts,
    )


def _status(entry: ModelEntry, predicted: Built, scored_set: Built) -> tuple[str, str | None]:
    coverage = coverage_of(predicted, scored_set)
    failure = None if entry.spec.named_engine == "recorded" else entry.failure
    # A model that failed on a few requests is partial. One that lacks most of its replies has no score to show.
    if failure and not entry.is_out_of_budget and (not entry.pinned or coverage.lacks_most):
        return "failed", failure
    if coverage.fault:
        return "failed", coverage.fault
    if not predicted.count(Prediction):
        unpinned = "it has not been run since its entry or its files last changed"
        return "not run", failure or ("it has no replies yet" if entry.pinned else unpinned)
    if coverage.missing:
        return "partial", ": ".join(filter(None, (coverage.what_is_missing, failure)))
    if coverage.without_first_token:
        return "partial", coverage.why_no_first_token
    if entry.spec.precision and not _samples_everything(predicted, scored_set):
        return "estimated", f"`precision = {entry.spec.precision:g}` asks only a sample; remove it to score all items"
    return "complete", None


def _samples_everything(predicted: Built, scored_set: Built) -> bool:
    sampled = predicted.table(SampledItem)["item_id"].combine_chunks()
    return not len(members_of(scored_set, "all").filter(~pc.field("item_id").isin(sampled)))


def _outcome(entry: ModelEntry, status: str, reason: str | None) -> ModelOutcome:
    spec, pinned = entry.spec, entry.pinned
    handle = pinned.handle if pinned else None
    name = spec.name or (handle.location if handle and handle.adapter else None)
    return ModelOutcome(
        model=entry.key,
        name=name and _published_name(name),
        family=spec.family or family_of(name or entry.key),
        parameters=pinned.parameters if pinned else spec.parameters,
        engine=handle.engine if handle else spec.engine,
        revision=handle.revision if handle else None,
        dtype=handle.dtype if handle else None,
        status=status,
        reason=reason,
        adapter=spec.adapter and shown_name(spec.adapter),
        adapter_revision=handle.adapter.revision if handle and handle.adapter else None,
        series=spec.series,
        step=spec.step,
        precision=spec.precision,
    )


def _published_name(name: str) -> str:
    """A folder keeps its publisher's only if nothing else tells that it is one of the paper's models."""
    shown = shown_name(name)
    paper = published_score(name)
    return paper.name if paper and not published_score(shown) else shown
