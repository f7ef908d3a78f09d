"""What can be told of a picture from its dark pixels alone, at a small part of the cost of OCR."""

import numpy as np
from PIL import Image
from scipy import ndimage

from tcmqa.readers.pages.line import Box

_LEAST_CONTRAST = 45
# In points.
_PAPER_PATCH = 12
_SHORTEST_RULE = 20
_LINE_HEIGHTS = (4, 32)
_MOST_INK = 0.3
_SAMPLE_PIXELS = 100_000


def _grey(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).convert("L"), dtype=np.int16)


def ink_of(pixels: np.ndarray, zoom: float) -> np.ndarray:
    """Where it is darker than the paper near by, so that shade and tinted paper are no ink."""
    grey = _grey(pixels)
    return np.asarray(ndimage.maximum_filter(grey, size=max(int(_PAPER_PATCH * zoom), 3)) - grey > _LEAST_CONTRAST)


def skew_of(pixels: np.ndarray, zoom: float, near: float) -> float:
    """The angle at which the ink falls into the sharpest rows. The boxes of short lines are too coarse to give it."""
    ys, xs = np.nonzero(ink_of(pixels, zoom))
    if not len(ys):
        return near
    step = len(ys) // _SAMPLE_PIXELS + 1
    # Without a dither, the pixels' own rows would favour an angle of exactly zero.
    down, across = ys[::step] + np.random.default_rng(0).random(len(ys[::step])), xs[::step]

    def sharpness(angle: float) -> float:
        rows = down * np.cos(angle) - across * np.sin(angle)
        return float(np.square(np.bincount((rows - rows.min()).astype(int))).sum())

    return float(max((near + np.radians(np.linspace(-2.5, 2.5, 101))).tolist(), key=sharpness))


def rule_masks(ink: np.ndarray, zoom: float) -> list[np.ndarray]:
    """The ink of level rules, and that of upright ones."""
    length = int(_SHORTEST_RULE * zoom) | 1
    masks = []
    for along, across in ((1, 0), (0, 1)):
        widened = ndimage.maximum_filter1d(ink, 2, axis=across)
        cores = ndimage.minimum_filter1d(widened, length, axis=along, mode="constant")
        masks.append(ndimage.maximum_filter1d(cores, length, axis=along))
    return masks


def find_rules(ink: np.ndarray, zoom: float) -> list[Box]:
    """In points."""
    rules = []
    for mask in rule_masks(ink, zoom):
        for rows, columns in ndimage.find_objects(ndimage.label(mask)[0]):
            if min(rows.stop - rows.start, columns.stop - columns.start) < 6 * zoom:
                rules.append((columns.start / zoom, rows.start / zoom, columns.stop / zoom, rows.stop / zoom))
    return rules


def without_rules(ink: np.ndarray, zoom: float) -> np.ndarray:
    level, upright = rule_masks(ink, zoom)
    return np.asarray(ink & ~(level | upright))


def looks_like_text(pixels: np.ndarray, zoom: float) -> bool:
    """Little ink on plain paper, in bands as high as lines of text."""
    grey = _grey(pixels)
    paper = np.bincount(grey.ravel()).argmax()
    if (np.abs(grey - paper) > _LEAST_CONTRAST).mean() > _MOST_INK:
        return False
    rows = without_rules(ink_of(pixels, zoom), zoom).sum(axis=1) > 1
    bands = [(band.stop - band.start) / zoom for (band,) in ndimage.find_objects(ndimage.label(rows)[0])]
    return bool(bands) and _LINE_HEIGHTS[0] < max(bands) < _LINE_HEIGHTS[1]
