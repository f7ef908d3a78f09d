"""What is wanted but not built or not recorded, and when running again would be in vain. Nothing is built here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import dagster as dg

from tcmqa.core.code_version import code_hash
from tcmqa.core.project import Project
from tcmqa.core.stage import Stage, version_of
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.attempts import ModelState, model_state
from tcmqa.evaluation.predictions.stored_replies import predictions, stored_replies
from tcmqa.graph import CORPUS_STAGES, PUBLISHING_STAGES
from tcmqa.release.publication import release
from tcmqa_assets import jobs
from tcmqa_assets.history import INPUT_VERSION, has_tags, last_materialization, version_tags
from tcmqa_assets.instance import MODELS
from tcmqa_assets.runs import CAUSE_TAG, PARTIAL_TAG

MOST_TRIES = 3
PAUSE_SECONDS = 600
_RUNS_LOOKED_AT = 20
_GOAL, _PROGRESS = "tcmqa/goal", "tcmqa/progress"
WantedTags = dict[dg.AssetKey, dict[str, str]]


@dataclass(frozen=True)
class Wish:
    """A run that is wanted. Its goal changes with all that could change how it ends."""

    job: str
    goal: str
    model: str | None = None
    progress: str = "none"  # a run that got further before it was killed does not count as a try

    def request(self) -> dg.RunRequest:
        return dg.RunRequest(partition_key=self.model, tags={_GOAL: self.goal, _PROGRESS: self.progress})

    def held_back(self, instance: dg.DagsterInstance) -> str | None:
        """Why no run should be started for it now."""
        own = dg.RunsFilter(job_name=self.job, tags={"dagster/partition": self.model} if self.model else None)
        recent = instance.get_run_records(own, limit=_RUNS_LOOKED_AT)
        full = [record for record in recent if PARTIAL_TAG not in record.dagster_run.tags]
        tries = list(takewhile(self._was_tried_in_vain, full[:MOST_TRIES]))
        if not tries:
            return None
        last, name = tries[0].dagster_run, self.model or self.job
        cause = last.tags.get(CAUSE_TAG)
        if last.status == dg.DagsterRunStatus.CANCELED:
            return f"{name} was cancelled, and waits for a change or for you to materialise it"
        if sum(record.dagster_run.tags[_PROGRESS] == self.progress for record in tries) == MOST_TRIES:
            return f"{name} failed {MOST_TRIES} times, and waits for a change: {cause or 'its process was killed'}"
        if cause and time.time() - (tries[0].end_time or 0) < PAUSE_SECONDS:
            return f"{name} failed, and is tried again after a change or in a few minutes: {cause}"
        return None

    def _was_tried_in_vain(self, record: dg.RunRecord) -> bool:
        return record.dagster_run.tags.get(_GOAL) == self.goal and record.dagster_run.is_failure_or_canceled


def corpus_wish(instance: dg.DagsterInstance, project: Project) -> Wish | None:
    wanted = _wanted_tags(instance, project, CORPUS_STAGES)
    if wanted and _are_recorded(instance, wanted):
        return None
    return Wish(jobs.build_corpus.name, _goal(project, CORPUS_STAGES))


def results_wish(instance: dg.DagsterInstance, project: Project) -> Wish | None:
    if wanted := _wanted_tags(instance, project, PUBLISHING_STAGES):
        tables = {key: {INPUT_VERSION + release.name: release(project).fingerprint} for key in jobs.PUBLISHED_TABLES}
        if _are_recorded(instance, wanted | tables):
            return None
    waited_for = awaited_models(instance, project) if corpus.found(project) else []
    return Wish(jobs.publish_results.name, version_of([_goal(project, PUBLISHING_STAGES), waited_for]))


def model_wishes(instance: dg.DagsterInstance, project: Project) -> list[Wish]:
    """The corpus must be built. A model that has failed is left out until something changes for it."""
    key, failed = dg.AssetKey(predictions.name), failed_partitions(instance, project)
    wanted = []
    for model in project.config.scored_models:
        state = model_state(project, model)
        if state == ModelState.CURRENT:
            tags = version_tags(instance, project, predictions, predictions(project, model))
            if has_tags(last_materialization(instance, key, model), tags) and model not in failed:
                continue
        if state != ModelState.FAILED:
            wanted.append(_model_wish(project, model))
    return wanted


def failed_partitions(instance: dg.DagsterInstance, project: Project) -> set[str]:
    statuses = instance.get_status_by_partition(dg.AssetKey(predictions.name), project.config.scored_models, MODELS)
    return {model for model, status in (statuses or {}).items() if status and status.name == "FAILED"}


def awaited_models(instance: dg.DagsterInstance, project: Project) -> list[str]:
    """Those that have something to be asked, and are going to be."""
    askable = [key for key in project.config.scored_models if project.config.models[key].named_engine != "recorded"]
    due = [key for key in askable if model_state(project, key) == ModelState.DUE]
    return [key for key in due if not _model_wish(project, key).held_back(instance)]


def _model_wish(project: Project, model: str) -> Wish:
    stored = stored_replies(project, model)
    entry = replace(stored, shards=[], is_pinned=True)
    goal = version_of([entry, corpus(project).fingerprint, project.config.prompting, code_hash()])
    return Wish(jobs.ask_model.name, goal, model, version_of(stored.shards))


def _goal(project: Project, stages: Sequence[Stage]) -> str:
    """Stages after the first that is not built have no key yet, and could not change how that one ends."""
    return version_of([stage.key(project) for stage in stages])


def _wanted_tags(instance: dg.DagsterInstance, project: Project, stages: Sequence[Stage]) -> WantedTags | None:
    """What Dagster's record of each stage should say. None if one is not built, or has failed a check."""
    wanted = {}
    for stage in stages:
        built = stage.found(project)
        if not built or stage.failed_checks(built):
            return None
        wanted[dg.AssetKey(stage.name)] = version_tags(instance, project, stage, built)
    return wanted


def _are_recorded(instance: dg.DagsterInstance, wanted: WantedTags) -> bool:
    """And no run has failed to materialise one since, as after a typo that was taken back."""
    entries = [record.asset_entry for record in instance.get_asset_records(list(wanted))]
    for entry in entries:
        last = entry.last_materialization_record
        if not has_tags(last, wanted[entry.asset_key]) or not last or last.run_id != entry.last_run_id:
            return False
    return len(entries) == len(wanted)
