"""Weigh each speaker by its accuracy, and count the vote on each item."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import logit

from tcmqa.evaluation.audit.ballots import SETS, Ballots, joined
from tcmqa.evaluation.intervals import wilson

FEWEST_VOICES = 3
# A speaker is heard if its accuracy's interval lies this far above chance.
_WELL_ABOVE_CHANCE = 0.1
# So many made-up answers draw a model toward chance, and a rater toward all raters.
_MODEL_PRIOR, _RATER_PRIOR = 2, 10
# Two models are copies if they agree this often, although they are often wrong. Two perfect ones also agree.
_COPIES_AGREE, _COPIES_ERR, _FEWEST_SHARED_ERRORS = 0.95, 0.15, 20


@dataclass(frozen=True)
class Weights:
    """By speaker."""

    answers: np.ndarray
    right: np.ndarray
    of_kind: np.ndarray  # a column for single-answer items, and one for multi-answer


@dataclass(frozen=True)
class Votes:
    """By item."""

    voices: np.ndarray
    total: np.ndarray  # the weight of all voices
    of_key: np.ndarray
    rival: np.ndarray  # the best other answer; 0 if nobody gave one
    of_rival: np.ndarray
    likelier: np.ndarray
    agreeing: np.ndarray  # voices that gave the likelier answer
    agreeing_raters: np.ndarray

    @property
    def evidence(self) -> np.ndarray:
        return np.asarray(self.of_rival - self.of_key)


def weigh(ballots: Ballots, is_sound: np.ndarray) -> Weights:
    """By the items whose key is not in doubt. A weight is the log-odds of an accuracy, less those of chance."""
    counted, count = is_sound[ballots.items], len(ballots.speakers)
    items = ballots.items[counted]
    cells = 2 * ballots.by[counted] + ballots.is_multi[items]

    def summed(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(cells, values, 2 * count).reshape(count, 2).astype(float)

    answers, right = summed(None), summed(ballots.answers[counted] == ballots.keys[items])
    guessed = summed(ballots.chances[items])
    chance = np.divide(guessed, answers, out=np.full((count, 2), 0.5), where=answers > 0).clip(max=0.5)
    is_rater = np.array([speaker.is_rater for speaker in ballots.speakers], bool)
    accuracy = (right + _MODEL_PRIOR * chance) / (answers + _MODEL_PRIOR)
    panel = (right[is_rater].sum(0) + _MODEL_PRIOR * chance) / (answers[is_rater].sum(0) + _MODEL_PRIOR)
    accuracy[is_rater] = ((right + _RATER_PRIOR * panel) / (answers + _RATER_PRIOR))[is_rater]
    is_able = np.array(
        [_is_able(*sums) for sums in zip(right.sum(1), answers.sum(1), guessed.sum(1), strict=True)], bool
    )
    is_able[is_rater] = _is_able(right[is_rater].sum(), answers[is_rater].sum(), guessed[is_rater].sum())
    weights = (logit(accuracy) - logit(chance)).clip(min=0) * is_able[:, None] * (answers > 0)
    return Weights(answers.sum(1), right.sum(1), weights.round(6))  # so that no sum depends on the machine


def _is_able(right: float, answers: float, guessed: float) -> bool:
    return answers > 0 and (wilson(right, int(answers)).low or 0) > guessed / answers + _WELL_ABOVE_CHANCE


def count_votes(ballots: Ballots, weights: Weights) -> Votes:
    size = len(ballots.item_ids)
    weight = weights.of_kind[ballots.by, ballots.is_multi[ballots.items].astype(int)]
    cast = _one_for_each_voice(ballots, weight)
    items, answers, weight = ballots.items[cast], ballots.answers[cast], weight[cast]
    choices, choice_of_vote = np.unique(items * len(SETS) + answers, return_inverse=True)
    support = np.bincount(choice_of_vote, weight).round(6)
    its_item, its_answer = np.divmod(choices, len(SETS))
    is_key = its_answer == ballots.keys[its_item]
    of_key, rival, of_rival = np.zeros(size), np.zeros(size, np.int64), np.zeros(size)
    of_key[its_item[is_key]] = support[is_key]
    others = np.flatnonzero(~is_key)
    best = others[_firsts(its_item[others], -support[others])]
    rival[its_item[best]], of_rival[its_item[best]] = its_answer[best], support[best]
    likelier = np.where(of_rival > of_key, rival, ballots.keys)
    agrees = answers == likelier[items]
    by_rater = np.array([speaker.is_rater for speaker in ballots.speakers], bool)[ballots.by[cast]]
    return Votes(
        voices=np.bincount(items, minlength=size),
        total=np.bincount(items, weight, size).round(6),
        of_key=of_key,
        rival=rival,
        of_rival=of_rival,
        likelier=likelier,
        agreeing=np.bincount(items[agrees], minlength=size),
        agreeing_raters=np.bincount(items[agrees & by_rater], minlength=size),
    )


def _one_for_each_voice(ballots: Ballots, weight: np.ndarray) -> np.ndarray:
    """A voice speaks by its weightiest variant that answered the item."""
    heard = np.flatnonzero(weight > 0)
    seats = ballots.items[heard] * len(ballots.speakers) + ballots.voices[ballots.by[heard]]
    return np.asarray(heard[_firsts(seats, -weight[heard], ballots.by[heard])])


def _firsts(groups: np.ndarray, *orders: np.ndarray) -> np.ndarray:
    """The position of each group's lowest."""
    ordered = np.lexsort((*reversed(orders), groups))
    return np.asarray(ordered[np.diff(groups[ordered], prepend=-1) != 0])


def with_copies_joined(ballots: Ballots, is_sound: np.ndarray) -> Ballots:
    """Replies made elsewhere need not say which model made them."""
    models = [at for at, speaker in enumerate(ballots.speakers) if not speaker.is_rater]
    chosen = np.zeros((len(ballots.speakers), len(ballots.item_ids)), np.int16)
    chosen[ballots.by, ballots.items] = ballots.answers
    chosen, keys, voices = chosen[:, is_sound], ballots.keys[is_sound], ballots.voices
    for one, other in combinations(models, 2):
        both = (chosen[one] > 0) & (chosen[other] > 0)
        alike, shared = both & (chosen[one] == chosen[other]), np.count_nonzero(both)
        if np.count_nonzero(alike) < _COPIES_AGREE * shared:
            continue
        if np.count_nonzero(alike & (chosen[one] != keys)) >= max(_COPIES_ERR * shared, _FEWEST_SHARED_ERRORS):
            voices = joined(voices, one, other)
    return replace(ballots, voices=voices)
