"""How a study's items stand in the project: after decisions, and with the answers from everywhere."""

from collections import defaultdict
from pathlib import Path

from tcmqa.corpus.whole import corpus, current_ids
from tcmqa.project import Project
from tcmqa.responses.scored_set import scored_set
from tcmqa.study.database import study_items
from tcmqa.study.standing import ItemStanding, Standing
from tcmqa_schemas.corpus import Item, Response

_GONE = ItemStanding("gone", frozenset())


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
