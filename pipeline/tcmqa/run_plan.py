"""What a run would do. It reads the sources into the cache, as far as that needs no model, and publishes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from tcmqa.core.project import Project
from tcmqa.core.stage import Stage
from tcmqa.evaluation.predictions.attempts import stale_models
from tcmqa.evaluation.predictions.due_requests import Forecaster, ModelPlan
from tcmqa.evaluation.predictions.prompts import requests_of
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.graph import STAGES
from tcmqa.inference.asker import NOTHING_AGAIN, Again
from tcmqa.inference.dry_runs import NeedsModel, running_dry
from tcmqa.orchestration import check_call

_FOLLOW_UPS = "a reply that is cut off or malformed is followed by more requests"


@dataclass(frozen=True)
class Plan:
    read: list[str]  # the stages that were due, and are now in the cache
    stages: list[str]  # those that are still due; a run skips one whose inputs turn out unchanged
    models: list[ModelPlan]


def plan_run(project: Project, models: Sequence[str], force: bool, ask_again: Sequence[str]) -> Plan:
    check_call(project, models, ask_again)
    again = Again(force, tuple(ask_again), bool(project.limit))
    unbuilt = [stage for stage in STAGES if not _is_built(project, stage)]
    keys = [key for key in dict.fromkeys(models or project.config.scored_models) if _can_be_asked(project, key)]
    with running_dry():
        try:
            for stage in predictions.lineage()[:-1]:
                stage(project, try_again=True)
        except NeedsModel as needed:
            plans = _while_waiting(project, keys, needed)
        else:
            plans = _of_models(project, keys, again, is_chosen=bool(models))
    will_ask = any(plan.requests != 0 and plan.budget_left != 0 for plan in plans)
    due = [stage for stage in STAGES if not _is_built(project, stage) or (will_ask and predictions in stage.lineage())]
    return Plan([stage.name for stage in unbuilt if stage not in due], [stage.name for stage in due], plans)


def _is_built(project: Project, stage: Stage) -> bool:
    return all(stage.found(project, model) for model in stage.partitions(project))


def _can_be_asked(project: Project, key: str) -> bool:
    return project.config.models[key].named_engine != "recorded"


def _of_models(project: Project, keys: list[str], again: Again, is_chosen: bool) -> list[ModelPlan]:
    due = {key: requests_of(predictions(project, key), project.config.prompting) for key in keys}
    # As in a run: a model that lacks only replies to items that are not scored is left alone.
    asked = keys if is_chosen or again else stale_models(project)
    forecaster = Forecaster(project)
    plans = []
    for key in keys:
        failure = predictions(project, key).facts.get("failure")
        note = failure and f"a run would fail for it: {failure}"
        plans.append(forecaster.plan(key, "scoring", due[key] if key in asked else [], again, note))
    return plans


def _while_waiting(project: Project, keys: list[str], needed: NeedsModel) -> list[ModelPlan]:
    forecaster, plans = Forecaster(project), []
    if needed.requests:
        plans.append(forecaster.plan(needed.model, "extraction", needed.requests, NOTHING_AGAIN, _FOLLOW_UPS))
    why = f"its requests are unknown until the items are, and those need {needed.model}"
    return plans + [forecaster.unknown(key, why) for key in keys]
