"""Where each character is in the picture of a line. The recogniser names a point in each; the ink gives its edges."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

_PULL_TO_THE_MIDDLE = 0.25  # how much ink a cut would rather cross than move by the line's height
_LEAST_INK = 0.3  # of the line's contrast


def character_extents(pixels: np.ndarray, characters: str, centres: Sequence[float]) -> list[tuple[float, float]]:
    """Each one's left and right edge. These and the centres are fractions of the line's width."""
    grey = pixels.min(axis=2).astype(float)
    height, width = grey.shape
    paper = np.median(grey)
    contrast = np.abs(grey - paper)
    ink = (contrast > _LEAST_INK * contrast.max()).mean(axis=0)
    points = [min(round(centre * width), width - 1) for centre in centres]
    cuts = [0]
    for (left, before), (right, after) in pairwise(zip(points, map(_breadth, characters), strict=True)):
        columns = np.arange(left, max(right, left) + 1)
        middle = left + (right - left) * before / (before + after)
        cuts.append(int(columns[np.argmin(ink[columns] + _PULL_TO_THE_MIDDLE * np.abs(columns - middle) / height)]))
    extents = []
    for left, right in pairwise([*cuts, width]):
        inked = left + np.flatnonzero(ink[left:right])
        if len(inked):
            left, right = max(left, int(inked[0]) - 2), min(right, int(inked[-1]) + 3)
        extents.append((left / width, right / width))
    return extents


def _breadth(character: str) -> float:
    if not character.isalnum():
        return 0.35
    return 0.6 if character.isascii() else 1
