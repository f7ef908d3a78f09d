"""Whether an unfit key fits once it is moved: along the questions, or along the letters."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.audit.ballots import SETS
from tcmqa.evaluation.audit.stretches import FALSE_ALARMS, LOOSE_ENDS, Fit, Stretch, spans_above

_FARTHEST = 10


class Shift(NamedTuple):
    questions: int  # by how many each answer is printed late
    letters: int = 0  # by how many each printed letter is too far on


_SHIFTS = [*(Shift(by) for by in range(-_FARTHEST, _FARTHEST + 1) if by), Shift(0, 1), Shift(0, -1)]


class Shifter:
    """For one file."""

    def __init__(self, stretch: Stretch, likelier: np.ndarray, fit: Fit) -> None:
        self._file, self._positions, self._fit = stretch.file, stretch.positions, fit
        self._keys = [_as_printed(copy.key, copy.option_order) for copy in stretch.file]
        self._voted = {
            at: _as_printed(SETS[likelier[position]], stretch.file[at].option_order)
            for at, position in enumerate(stretch.positions.tolist())
            if position >= 0
        }

    def fitting(self, stretch: Stretch) -> Shift | None:
        best, bar = None, math.log(len(_SHIFTS) / FALSE_ALARMS)
        for shift in _SHIFTS:
            compared, agrees = self._compared(shift, stretch.start, stretch.stop)
            if (evidence := -self._fit.against(self._positions[compared], agrees).sum()) > bar:
                best, bar = shift, evidence
        return best

    def agreement(self, stretch: Stretch, shift: Shift) -> float:
        return float(self._compared(shift, stretch.start, stretch.stop)[1].mean())

    def extent(self, stretch: Stretch, shift: Shift) -> Stretch:
        """Where the shifted key fits better than the printed one. That tells the ends more exactly."""
        compared, agrees = self._compared(shift, 0, len(self._file))
        items, gains = self._positions[compared], np.zeros(len(self._file))
        gains[compared] = self._fit.against(items, self._fit.agrees[items]) - self._fit.against(items, agrees)
        start, stop = next(spans_above(gains, LOOSE_ENDS), (stretch.start, stretch.stop))
        start = 0 if gains[:start].sum() > -LOOSE_ENDS else start
        stop = len(gains) if gains[stop:].sum() > -LOOSE_ENDS else stop
        # The stretch may also hold a part that no shift explains.
        is_explained = min(stop, stretch.stop) - max(start, stretch.start) >= (stretch.stop - stretch.start) * 2 / 3
        return replace(stretch, start=start, stop=stop) if is_explained else stretch

    def _compared(self, shift: Shift, start: int, stop: int) -> tuple[list[int], np.ndarray]:
        """The copies that have a say and a shifted key, and whether the two agree."""
        compared = [
            at for at in range(start, stop) if at in self._voted and 0 <= at + shift.questions < len(self._keys)
        ]
        voted = [_turned(self._voted[at], shift.letters, len(self._file[at].option_order)) for at in compared]
        keys = [self._keys[at + shift.questions] for at in compared]
        return compared, np.array([vote == key for vote, key in zip(voted, keys, strict=True)], bool)


def _as_printed(letters: str, order: str) -> frozenset[int]:
    """The positions at which this copy prints those options."""
    return frozenset(order.index(letter) if letter in order else LETTERS.index(letter) for letter in letters)


def _turned(positions: frozenset[int], by: int, width: int) -> frozenset[int]:
    return frozenset((position + by) % width for position in positions) if by else positions
