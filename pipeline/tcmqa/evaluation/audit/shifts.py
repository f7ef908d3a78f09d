"""Whether an unfit key fits once it is moved: along the questions, or along the letters."""

import math
from typing import NamedTuple

import numpy as np

from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.audit.ballots import SETS
from tcmqa.evaluation.audit.stretches import FALSE_ALARMS, Fit, Stretch

_FARTHEST = 10


class Shift(NamedTuple):
    questions: int  # by how many each answer is printed late
    letters: int  # by how many each printed letter is too far on
    agreement: float


def fitting_shift(stretch: Stretch, likelier: np.ndarray, fit: Fit) -> Shift | None:
    spoken = [at for at in range(stretch.start, stretch.stop) if stretch.positions[at] >= 0]
    keys = [_as_printed(copy.key, copy.option_order) for copy in stretch.file]
    voted = {at: _as_printed(SETS[likelier[stretch.positions[at]]], stretch.file[at].option_order) for at in spoken}
    moves = [(by, 0) for by in range(-_FARTHEST, _FARTHEST + 1) if by] + [(0, 1), (0, -1)]
    best, bar = None, math.log(len(moves) / FALSE_ALARMS)
    for questions, letters in moves:
        compared = [at for at in spoken if 0 <= at + questions < len(keys)]
        agrees = np.array(
            [
                _turned(voted[at], letters, len(stretch.file[at].option_order)) == keys[at + questions]
                for at in compared
            ],
            bool,
        )
        if (evidence := -fit.against(stretch.positions[compared], agrees).sum()) > bar:
            best, bar = Shift(questions, letters, float(agrees.mean())), evidence
    return best


def _as_printed(letters: str, order: str) -> frozenset[int]:
    """The positions at which this copy prints those options."""
    return frozenset(order.index(letter) if letter in order else LETTERS.index(letter) for letter in letters)


def _turned(positions: frozenset[int], by: int, width: int) -> frozenset[int]:
    return frozenset((position + by) % width for position in positions) if by else positions
