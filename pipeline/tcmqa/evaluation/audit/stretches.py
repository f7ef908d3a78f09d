"""Find the stretches of each file in which the key fits the vote no better than chance.

Each item gives a log-likelihood ratio: that its key is a random one, against that it is as sound as other items with as
clear a vote. Under a sound key, a running sum of these passes log(1/a) with a probability of at most a (Ville's
inequality). So a bar of log(starts / a) corrects for every place at which a stretch could start and end.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tcmqa.evaluation.audit.ballots import Ballots, Printed
from tcmqa.evaluation.audit.votes import FEWEST_VOICES, Votes

FALSE_ALARMS = 0.01  # the chance of any in a sound corpus; half for files, and half for stretches
_BLOCK = 100  # items
_CLEARNESS = (0.5, 0.65, 0.8, 0.99)  # of a vote: the likelier answer's share of the weight
# A sound file may be harder than the rest, and fall by this much of the way to chance.
_SLACK = 0.15
# "Near chance": within this much of the way from chance to the rest.
_NEAR_CHANCE = 1 / 3
# The ends of a stretch are uncertain by about this much evidence.
LOOSE_ENDS = math.log(20)


@dataclass(frozen=True)
class Stretch:
    file: list[Printed]
    positions: np.ndarray  # by copy of the file: its item's among the ballots', or -1 if it has no say
    start: int
    stop: int

    @property
    def items(self) -> np.ndarray:
        """Those that have a say."""
        own = self.positions[self.start : self.stop]
        return own[own >= 0]


@dataclass(frozen=True)
class Fit:
    """By item."""

    agrees: np.ndarray  # the key with the vote
    chance: np.ndarray
    usual: np.ndarray  # how often such a vote agrees with a sound key

    def against(self, items: np.ndarray, agrees: np.ndarray) -> np.ndarray:
        """For each of these items, the evidence that its key is a random one."""
        chance = self.chance[items]
        sound = np.maximum(chance + (1 - _SLACK) * (self.usual[items] - chance), chance)
        return np.asarray(np.where(agrees, np.log(chance / sound), np.log((1 - chance) / (1 - sound))))

    def is_near_chance(self, items: np.ndarray) -> bool:
        chance = self.chance[items].mean()
        return bool(self.agrees[items].mean() <= chance + _NEAR_CHANCE * (self.usual[items].mean() - chance))


def has_a_say(votes: Votes) -> np.ndarray:
    return votes.voices >= FEWEST_VOICES


def better_half(ballots: Ballots, printed: list[Printed]) -> np.ndarray:
    """The items to trust at first: those of the blocks that are answered best. With many bad files, no model would
    look able on all items."""
    blocks: dict[str, int] = {}
    start = 0
    for _, copies in groupby(printed, lambda copy: copy.document_id):
        for at, copy in enumerate(copies):
            blocks.setdefault(copy.item_id, start + at // _BLOCK)
        start += at // _BLOCK + 1
    block_of = np.array([blocks.get(item_id, start) for item_id in ballots.item_ids], np.int64)
    gains = (ballots.answers == ballots.keys[ballots.items]) - ballots.chances[ballots.items]
    gained, answers = (np.bincount(block_of[ballots.items], weights, start + 1) for weights in (gains, None))
    by_item = (gained / np.maximum(answers, 1))[block_of]
    return by_item >= (np.median(by_item) if len(by_item) else 0)


def fit_of(ballots: Ballots, votes: Votes, is_sound: np.ndarray) -> Fit:
    agrees, chance = votes.evidence < 0, ballots.chances.clip(max=0.5)
    clearness = np.maximum(votes.of_key, votes.of_rival) / np.maximum(votes.total, 1e-9)
    kinds = 2 * np.searchsorted(_CLEARNESS, clearness) + ballots.is_multi
    counted, size = is_sound & has_a_say(votes), 2 * len(_CLEARNESS) + 2
    fitting, seen = (np.bincount(kinds[counted], weights, size) for weights in (agrees[counted], None))
    return Fit(agrees, chance, (fitting[kinds] + 2 * chance) / (seen[kinds] + 2))


def unfit_stretches(ballots: Ballots, printed: list[Printed], votes: Votes, fit: Fit) -> list[Stretch]:
    position_of = {item_id: at for at, item_id in enumerate(ballots.item_ids)}
    may_speak = has_a_say(votes)
    files = []
    for _, copies in groupby(printed, lambda copy: copy.document_id):
        file = list(copies)
        positions = np.array([position_of.get(copy.item_id, -1) for copy in file])
        is_first = np.isin(np.arange(len(file)), np.unique(positions, return_index=True)[1])  # a repeat is no news
        positions = np.where(is_first & (positions >= 0) & may_speak[positions], positions, -1)
        if (positions >= 0).any():
            files.append(Stretch(file, positions, 0, len(file)))
    if not files:
        return []
    starts = (len(files), sum(len(whole.items) for whole in files))
    file_bar, stretch_bar = (math.log(2 * count / FALSE_ALARMS) for count in starts)
    return [found for whole in files for found in _unfit_in(whole, fit, file_bar, stretch_bar)]


def _unfit_in(whole: Stretch, fit: Fit, file_bar: float, stretch_bar: float) -> Iterator[Stretch]:
    evidence = np.zeros(len(whole.file))
    evidence[whole.positions >= 0] = fit.against(whole.items, fit.agrees[whole.items])
    spans = sorted(spans_above(evidence, stretch_bar))
    in_spans = sum(evidence[start:stop].sum() for start, stop in spans)
    explains_them = evidence.sum() >= in_spans - 2 * LOOSE_ENDS * len(spans)
    if evidence.sum() >= file_bar and explains_them and fit.is_near_chance(whole.items):
        yield whole
        return
    for start, stop in spans:
        # A key that slips stays so to the end, whatever its last few letters happen to hit.
        start = 0 if evidence[:start].sum() > -LOOSE_ENDS and start == spans[0][0] else start
        stop = len(evidence) if evidence[stop:].sum() > -LOOSE_ENDS and stop == spans[-1][1] else stop
        found = Stretch(whole.file, whole.positions, start, stop)
        if fit.is_near_chance(found.items):
            yield found


def spans_above(evidence: np.ndarray, bar: float) -> Iterator[tuple[int, int]]:
    """The span with the highest sum, and then those on either side of it."""
    pending = [(0, len(evidence))]
    while pending:
        low, high = pending.pop()
        sums = np.concatenate([[0], np.cumsum(evidence[low:high])])
        rises = sums - np.minimum.accumulate(sums)
        stop = int(rises.argmax())
        if rises[stop] >= bar:
            start = int(np.flatnonzero(rises[:stop] == 0)[-1])
            yield low + start, low + stop
            pending += [(low, low + start), (low + stop, high)]
