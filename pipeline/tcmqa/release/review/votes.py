"""What models and raters chose for an item, in short."""

from collections import Counter
from dataclasses import dataclass, field

from tcmqa.core.config.protocols import ROTATION
from tcmqa.release.reply_scores import readings_of
from tcmqa.release.results import PREDICTIONS, Results

# One reply for each model, under its first protocol.
_REPLIES = f"""
    FROM {PREDICTIONS} WHERE item_id IN (SELECT unnest(?::TEXT[]))
        AND option_order != '' AND rotation = 0 AND sample = 0
    QUALIFY 1 = row_number() OVER (
        PARTITION BY item_id, model ORDER BY protocol = '{ROTATION}', protocol != 'tcmqa', protocol
    )
"""
_RATERS = "SELECT item_id, answer FROM responses WHERE answer IS NOT NULL AND item_id IN (SELECT unnest(?::TEXT[]))"


@dataclass
class Votes:
    """By the letters chosen."""

    models: Counter[str] = field(default_factory=Counter)
    raters: Counter[str] = field(default_factory=Counter)


def votes_on(results: Results, item_ids: list[str]) -> dict[str, Votes]:
    """A held item has replies but no scores, so they are read here."""
    votes = {item_id: Votes() for item_id in item_ids}
    for row in readings_of(results, results.arrow(_REPLIES, item_ids)):
        if row["reading"]:
            votes[row["item_id"]].models[row["reading"]] += 1
    for row in results.rows(_RATERS, item_ids):
        votes[row["item_id"]].raters[row["answer"]] += 1
    return votes
