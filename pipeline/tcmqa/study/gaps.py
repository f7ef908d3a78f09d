"""Which answers a study still needs, and from whom each is to come."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tcmqa.study.database import raters_per_item
from tcmqa.study.item_standings import Standing, voters_in_study


@dataclass
class Gaps:
    """Each needed answer is in one of these, so the commands that mend them can run in any order."""

    open_places: int
    awaited: dict[str, list[str]] = field(default_factory=dict)  # by name: unanswered items of people who can sign in
    stranded: dict[str, list[str]] = field(default_factory=dict)  # by name: revoked people's, for a stand-in
    unassigned: Counter[str] = field(default_factory=Counter)  # by item: answers that nobody is asked for
    flagged: list[str] = field(default_factory=list)  # need no answer until their flags are dismissed
    held: list[str] = field(default_factory=list)  # need no answer until they are released
    surplus: list[str] = field(default_factory=list)  # have, or will have, too many answers
    gone: list[str] = field(default_factory=list)  # no source has them any more
    reworded: list[str] = field(default_factory=list)  # still to be answered, in a text that has since been corrected


def find_gaps(db: sqlite3.Connection, standing: Standing) -> Gaps:
    places = open_places(db)
    gaps = Gaps(places.total(), awaited=_unanswered(db, revoked=False))
    lacking = _lacking(db, standing, places)
    for item_id, item in standing.items.items():
        if item.status == "flagged":
            gaps.flagged.append(item_id)
        elif item.status == "held":
            gaps.held.append(item_id)
        elif item.status == "gone":
            gaps.gone.append(item_id)
        elif item.counts and item.is_reworded and len(item.voters) < standing.raters:
            gaps.reworded.append(item_id)
    gaps.surplus = [item_id for item_id, count in lacking.items() if count < 0]
    for name, held in _unanswered(db, revoked=True).items():
        counting = [item_id for item_id in held if item_id in lacking]
        # A stand-in gets all that the person held, so one is right only if none of it has enough answers.
        if counting and all(lacking[item_id] > 0 for item_id in counting):
            gaps.stranded[name] = held
            lacking.subtract(counting)
    gaps.unassigned = +lacking
    return gaps


def open_places(db: sqlite3.Connection) -> Counter[int]:
    """By block, in the order in which they are filled."""
    raters = raters_per_item(db)
    places = Counter({block: raters for (block,) in db.execute("SELECT DISTINCT block FROM items ORDER BY block")})
    places.subtract(block for (block,) in db.execute("SELECT block FROM practitioners WHERE has_place"))
    return +places


def usual_load(db: sqlite3.Connection) -> int:
    """The items of the largest block."""
    return int(db.execute("SELECT count(*) AS size FROM items GROUP BY block ORDER BY size DESC").fetchone()["size"])


def _lacking(db: sqlite3.Connection, standing: Standing, places: Counter[int]) -> Counter[str]:
    """For each item that counts, the answers that it will lack once all who can sign in, or be invited, are done."""
    expected = voters_in_study(db)
    query = """
        SELECT item_id, pseudonym FROM assignments JOIN practitioners USING (practitioner_id)
            LEFT JOIN responses r USING (practitioner_id, item_id)
        WHERE r.at IS NULL AND code_hash IS NOT NULL
    """
    for item_id, pseudonym in db.execute(query):
        expected[item_id].add(pseudonym)
    lacking: Counter[str] = Counter()
    for item_id, block in db.execute("SELECT item_id, block FROM items ORDER BY block, position"):
        item = standing.items[item_id]
        if item.counts:
            lacking[item_id] = standing.raters - len(item.voters | expected[item_id]) - places[block]
    return lacking


def _unanswered(db: sqlite3.Connection, revoked: bool) -> dict[str, list[str]]:
    query = """
        SELECT name, item_id FROM assignments JOIN practitioners USING (practitioner_id)
            LEFT JOIN responses r USING (practitioner_id, item_id)
        WHERE r.at IS NULL AND (code_hash IS NULL) = ? ORDER BY practitioner_id, position
    """
    held = defaultdict(list)
    for name, item_id in db.execute(query, (revoked,)):
        held[name].append(item_id)
    return dict(held)
