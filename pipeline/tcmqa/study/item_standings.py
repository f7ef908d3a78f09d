"""What the rest of the project knows of a study's items."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass

from tcmqa.study.database import raters_per_item


@dataclass(frozen=True)
class ItemStanding:
    status: str  # as in the table `items`; "gone" once no source has the item
    voters: frozenset[str]  # the pseudonyms of all who answered it, in any study or response file
    is_reworded: bool = False  # its text has been corrected or merged since the study froze it

    @property
    def counts(self) -> bool:
        return self.status == "kept"


@dataclass(frozen=True)
class Standing:
    raters: int  # the answers that put an item in the subset
    items: dict[str, ItemStanding]  # by the study's own ids


def standing_alone(db: sqlite3.Connection) -> Standing:
    """From the study only, which knows of no dismissed flag and of no answer given elsewhere."""
    voters = voters_in_study(db)
    flagged = {row["item_id"] for row in db.execute("SELECT item_id FROM responses WHERE flagged")}
    items = {}
    for (item_id,) in db.execute("SELECT item_id FROM items"):
        items[item_id] = ItemStanding("flagged" if item_id in flagged else "kept", frozenset(voters[item_id]))
    return Standing(raters_per_item(db), items)


def voters_in_study(db: sqlite3.Connection) -> defaultdict[str, set[str]]:
    query = """
        SELECT item_id, pseudonym FROM responses JOIN practitioners USING (practitioner_id) WHERE answer IS NOT NULL
    """
    voters = defaultdict(set)
    for item_id, pseudonym in db.execute(query):
        voters[item_id].add(pseudonym)
    return voters
