"""The names of slices that are made from the config or from models.

One that belongs to a model or a protocol names it in the table `slices`. Its owner's numbers drop that name.
"""

from typing import NamedTuple

NAMED = "named="
ALARM = "alarm="
UNSUSPECTED = "unsuspected"  # without alarmed items and top suspects
# From so much coverage on, a partial model is ranked on the common items.
COMMON_COVERAGE = 0.9


class Owned(NamedTuple):
    label: str  # for its owner
    prefix: str

    def of(self, owner: str) -> str:
        return self.prefix + owner


SEEN, UNSEEN = Owned("seen", "seen_by="), Owned("unseen", "unseen_by=")
SAMPLE = Owned("sample", "sampled_for=")
COMMON = Owned("common", "common_under=")
