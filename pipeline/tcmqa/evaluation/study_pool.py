"""The items that a study may be drawn from, and how those that it drew stand after decisions and other answers."""

from collections import defaultdict
from pathlib import Path

from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus, current_ids
from tcmqa.errors import UsageError
from tcmqa.evaluation.scored_set import members_of, scored_set
from tcmqa.evaluation.scores.hard_subsets import hard_subsets
from tcmqa.study.database import study_items, study_paths
from tcmqa.study.item_standings import ItemStanding, Standing
from tcmqa.study.sample import Candidate
from tcmqa_schemas.corpus import Item, ItemSource, Response

_GONE = ItemStanding("gone", frozenset())


def study_pool(
    project: Project, task: str | None, hard: bool, include_rated: bool = False, all_formats: bool = False
) -> list[Candidate]:
    """Unrated items, unless told otherwise: further answers would take a rated one out of the subset."""
    eligible = eligible_items(project, task, hard, all_formats)
    if include_rated:
        return eligible
    rated = rated_items(project)
    pool = [candidate for candidate in eligible if candidate.item.item_id not in rated]
    if not pool:
        raise UsageError(
            "every item that could be drawn is rated already, or waits in another study. `tcmqa study status` says "
            "what a study is short of; --include-rated draws such items all the same"
        )
    return pool


def rated_items(project: Project) -> set[str]:
    """Those with an answer in any study or response file, and those that wait for one in a study."""
    current = current_ids(corpus(project))
    drawn = [item_id for study in study_paths(project) for item_id in study_items(study)]
    return {current.get(item_id, item_id) for item_id in drawn} | set(item_voters(project))


def eligible_items(project: Project, task: str | None, hard: bool, all_formats: bool = False) -> list[Candidate]:
    """The scored items. Where some are choices, those alone, unless told otherwise."""
    members = members_of(hard_subsets(project), "hard") if hard else members_of(scored_set(project), "all")
    allowed = {row["item_id"] for row in members.to_pylist() if not task or row["task"] == task}
    copies = corpus(project).columns(ItemSource, "item_id", "document_id", "merged")
    source = {item_id: document_id for item_id, document_id, merged in copies if not merged}
    pool = [
        Candidate(item, (source[item.item_id], item.format, item.difficulty or ""))
        for item in scored_set(project).rows(Item)
        if item.item_id in allowed
    ]
    if not pool:
        where = (" in a hard subset (see `tcmqa hard`)" if hard else "") + (f' of the task "{task}"' if task else "")
        raise UsageError(f"there is no scored item{where} to draw a study from")
    choices = [candidate for candidate in pool if candidate.item.options]
    return choices if choices and not all_formats else pool


def study_standing(project: Project, study: Path) -> Standing:
    """A study keeps the id that an item had when drawn; a correction or a merge may have changed it since."""
    current, voters = current_ids(corpus(project)), item_voters(project)
    statuses = dict(scored_set(project).columns(Item, "item_id", "status"))
    items = dict.fromkeys(study_items(study), _GONE)
    for drawn_id in items:
        if item_id := current.get(drawn_id):
            items[drawn_id] = ItemStanding(statuses[item_id], frozenset(voters.get(item_id, ())), item_id != drawn_id)
    return Standing(project.config.study.raters, items)


def item_voters(project: Project) -> dict[str, set[str]]:
    """For each rated item, who answered it in any study or response file."""
    voters = defaultdict(set)
    for item_id, person, answer in scored_set(project).columns(Response, "item_id", "practitioner", "answer"):
        if answer:
            voters[item_id].add(person)
    return dict(voters)
