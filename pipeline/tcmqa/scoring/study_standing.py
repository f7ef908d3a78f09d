"""How a study's items stand in the project: after decisions, and with the answers from everywhere."""

from collections import defaultdict
from pathlib import Path

from tcmqa.corpus import corpus
from tcmqa.project import Project, step
from tcmqa.responses import scored_set
from tcmqa.study.database import study_items
from tcmqa.study.standing import ItemStanding, Standing

_GONE = ItemStanding("gone", frozenset())


def study_standing(project: Project, study: Path) -> Standing:
    current, voters = current_ids(project), item_voters(project)
    statuses = {row["item_id"]: row["status"] for row in scored_set(project).rows("items", ["item_id", "status"])}
    items = dict.fromkeys(study_items(study), _GONE)
    for drawn_id in items:
        if item_id := current.get(drawn_id):
            items[drawn_id] = ItemStanding(statuses[item_id], frozenset(voters.get(item_id, ())), item_id != drawn_id)
    return Standing(project.config.study.raters, items)


@step
def current_ids(project: Project) -> dict[str, str]:
    """A study keeps the id that an item had when drawn; a correction or a merge may have changed it since."""
    return {row["alias_id"]: row["item_id"] for row in corpus(project).rows("aliases", ["alias_id", "item_id"])}


def item_voters(project: Project) -> dict[str, set[str]]:
    """For each rated item, who answered it in any study or response file."""
    voters = defaultdict(set)
    for response in scored_set(project).rows("responses", ["item_id", "practitioner", "answer"]):
        if response["answer"]:
            voters[response["item_id"]].add(response["practitioner"])
    return dict(voters)
