"""Read the picture of a page, whichever way it lies."""

import math
import re
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tcmqa.core.text.normal_forms import repair
from tcmqa.readers.pages.ink import skew_of
from tcmqa.readers.pages.line import Box, Segment
from tcmqa.readers.pages.ocr_engine import Reading, find_lines, read_lines
from tcmqa.readers.pages.read_page import ReadPage
from tcmqa.readers.pages.scanned_grids import fitted_to_cells, scanned_grids

LONG_SIDE_PIXELS = 2000
# `benchmarks/ocr_doubt.py` measures what this threshold catches and costs.
LEAST_CONFIDENCE = 0.9
_SPECK = 0.5  # the confidence under which a lone character is dirt
_SURELY_UPRIGHT = 0.95
_SAMPLE_LINES = 4
_TALLEST_USUAL_LINE = 20  # points
_SLANT = 0.25  # radians
_FLATTENED_POWER = re.compile(r"[×xX*]\s?10\s?(?:-?[1-9]|/)|(?<![\d.])10[1-9]\d?\s?/\s?[mμu]?[Ll]")


@dataclass(frozen=True)
class _Turn:
    """A picture turned anticlockwise about its centre, on a canvas of another size."""

    radians: float
    before: tuple[int, int]
    after: tuple[int, int]

    def applied(self, points: np.ndarray) -> np.ndarray:
        cos, sin = math.cos(self.radians), math.sin(self.radians)
        return np.asarray(
            (points - np.array(self.before) / 2) @ np.array([[cos, -sin], [sin, cos]]) + np.array(self.after) / 2
        )

    def undone(self, points: np.ndarray) -> np.ndarray:
        return _Turn(-self.radians, self.after, self.before).applied(points)


def recognise(picture: Image.Image, zoom: float, is_upright: bool = False) -> ReadPage:
    """`zoom` is in pixels per point. Each segment's box is its place in the picture as given."""
    degrees, lines = 0, find_lines(picture)
    if len(lines) and not is_upright:
        degrees = _upright_turn(picture, lines)
    upright = picture.rotate(degrees, expand=True)
    if degrees:
        lines = find_lines(upright)
    if not len(lines):
        return ReadPage([], upright.width / zoom, upright.height / zoom)
    # Layout is judged in points, so a close-up is measured as if its text had a usual size.
    scale = max(zoom, float(np.median(np.linalg.norm(lines[:, 3] - lines[:, 0], axis=1))) / _TALLEST_USUAL_LINE)
    page = ReadPage([], upright.width / scale, upright.height / scale)
    quarter = _Turn(math.radians(degrees), picture.size, upright.size)
    skew = _Turn(skew_of(np.asarray(upright), scale, near=_slope(lines)), upright.size, upright.size)
    level = np.asarray(upright.rotate(math.degrees(skew.radians), Image.Resampling.BILINEAR, fillcolor="white"))
    levelled = skew.applied(lines) / scale
    page.grids, ink = scanned_grids(level, scale, [_outline(corners) for corners in levelled])
    levelled = fitted_to_cells(levelled, page.grids, ink, scale)
    lines = skew.undone(levelled * scale)
    readings = read_lines(upright, lines)
    for reading, corners, printed in zip(readings, levelled, quarter.undone(lines) / zoom, strict=True):
        if len(reading.text) > 1 or (reading.text and reading.confidence >= _SPECK):
            page.segments.append(_segment(reading, corners, printed))
    return page


def _upright_turn(picture: Image.Image, lines: np.ndarray) -> int:
    """The shape of the lines says whether it lies on its side; reading a few both ways says which side is up.

    RapidOCR's own classifier judges each line alone, and turns short upright ones over.
    """
    widths, heights = (np.linalg.norm(lines[:, at] - lines[:, 0], axis=1) for at in (1, 3))
    quarters = int(heights[heights > 1.5 * widths].sum() > widths[widths > 1.5 * heights].sum())
    sample = lines[np.argsort(heights if quarters else widths)[-_SAMPLE_LINES:]]

    def confidence(turned: int) -> float:
        readings = read_lines(picture, np.roll(sample, -turned, axis=1))
        return sum(reading.confidence for reading in readings) / len(readings)

    first = confidence(quarters)
    is_flipped = first < _SURELY_UPRIGHT and confidence(quarters + 2) > first
    return 90 * (quarters + 2 * is_flipped)


def _slope(lines: np.ndarray) -> float:
    along = lines[:, 1] - lines[:, 0]
    lengths = np.hypot(along[:, 0], along[:, 1])
    return float(np.median(np.arctan2(along[:, 1], along[:, 0])[lengths >= np.quantile(lengths, 0.75)]))


def _segment(reading: Reading, corners: np.ndarray, printed: np.ndarray) -> Segment:
    across, down = corners[1] - corners[0]
    is_slanted = len(reading.text) > 3 and abs(math.atan2(down, across)) > _SLANT
    text = repair(reading.text)
    segment = Segment(
        *_outline(corners), text, _outline(printed), slanted=is_slanted, doubt=doubt_of(reading), ocr=True
    )
    if len(reading.extents) == len("".join(text.split())):
        segment.characters = tuple(_outline(_stretch(printed, *extent)) for extent in reading.extents)
    return segment


def _stretch(corners: np.ndarray, start: float, end: float) -> np.ndarray:
    """The corners of a part of a line, between two fractions of its length."""
    left, right = corners[[0, 3]], corners[[1, 2]]
    return np.concatenate([left + (right - left) * start, left + (right - left) * end])


def _outline(corners: np.ndarray) -> Box:
    (x0, y0), (x1, y1) = corners.min(0).tolist(), corners.max(0).tolist()
    return x0, y0, x1, y1


def doubt_of(reading: Reading) -> str | None:
    if reading.weakest < LEAST_CONFIDENCE:
        return "OCR is unsure of a character"
    if _FLATTENED_POWER.search(reading.text):
        return "OCR may have read an exponent as an ordinary digit"
    return None
