"""Recognise a page's picture with RapidOCR."""

import math
from functools import cache
from typing import Any

import numpy as np
import pymupdf

from tcmqa.core.text.normal_forms import repair
from tcmqa.readers.pages.line import Segment

_LONG_SIDE_PIXELS = 2000


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def recognise(page: Any) -> list[Segment]:
    zoom = _LONG_SIDE_PIXELS / max(page.rect.width, page.rect.height)
    picture = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), colorspace=pymupdf.csRGB, alpha=False)
    pixels = np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width, 3)
    # The classifier that looks for upside-down lines turns short upright ones over.
    result = _engine()(pixels, use_cls=False)
    if not result.txts:
        return []
    corners = np.asarray(result.boxes, dtype=float) / zoom
    along = corners[:, 1] - corners[:, 0]
    angles = np.arctan2(along[:, 1], along[:, 0])
    lengths = np.hypot(along[:, 0], along[:, 1])
    skew = float(np.median(angles[lengths >= np.quantile(lengths, 0.75)]))
    centre = np.array([page.rect.width, page.rect.height]) / 2
    turn = np.array([[math.cos(skew), -math.sin(skew)], [math.sin(skew), math.cos(skew)]])
    segments = []
    for text, quad, level, angle in zip(result.txts, corners, (corners - centre) @ turn + centre, angles, strict=True):
        (x0, y0), (x1, y1) = level.min(0).tolist(), level.max(0).tolist()
        printed = pymupdf.Rect(*quad.min(0).tolist(), *quad.max(0).tolist()) * page.derotation_matrix
        if text.strip():
            slanted = len(text) > 3 and abs(angle - skew) > 0.25
            segments.append(Segment(x0, y0, x1, y1, repair(text.strip()), tuple(printed), slanted=bool(slanted)))
    return segments
