"""RapidOCR's two steps: finding the lines in a picture, and reading one."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from tcmqa.readers.pages.ocr_characters import character_extents

_SHORTEST_SIDE = 736  # pixels; the detector would enlarge a smaller picture, a narrow one enormously


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float  # the mean over its characters
    weakest: float  # that of its least sure letter or digit
    extents: tuple[tuple[float, float], ...] = ()  # of each visible character, in fractions of the line


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error", "Global.use_preprocess_img": False})


def find_lines(picture: Image.Image) -> np.ndarray:
    """Each line's four corners, clockwise from the top left."""
    canvas = Image.new("RGB", (max(picture.width, _SHORTEST_SIDE), max(picture.height, _SHORTEST_SIDE)), "white")
    canvas.paste(picture)
    found = _engine()(np.asarray(canvas), use_det=True, use_cls=False, use_rec=False)
    boxes = getattr(found, "boxes", None)
    return np.zeros((0, 4, 2)) if boxes is None else np.asarray(boxes, dtype=float)


def read_lines(picture: Image.Image, lines: np.ndarray) -> list[Reading]:
    if not len(lines):
        return []
    engine = _engine()
    engine.return_word_box = True  # for each character's confidence
    cut_out = [_cut_out(picture, corners) for corners in lines]
    result = engine.recognize_txt(cut_out)
    readings = []
    for pixels, text, score, details in zip(cut_out, result.txts, result.scores, result.word_results, strict=True):
        sure = [value for character, value in zip(text, details.confs, strict=False) if character.isalnum()]
        readings.append(Reading(text.strip(), float(score), min(sure, default=1.0), _extents(pixels, text, details)))
    return readings


def _extents(pixels: np.ndarray, text: str, details: Any) -> tuple[tuple[float, float], ...]:
    visible = "".join(text.split())
    centres = [(column + 0.5) / details.line_txt_len for word in details.word_cols for column in word]
    return tuple(character_extents(pixels, visible, centres)) if visible and len(centres) == len(visible) else ()


def _cut_out(picture: Image.Image, corners: np.ndarray) -> np.ndarray:
    width, height = (max(round(float(np.linalg.norm(corners[at] - corners[0]))), 1) for at in (1, 3))
    anticlockwise = corners[[0, 3, 2, 1]].ravel().tolist()
    line = picture.transform((width, height), Image.Transform.QUAD, anticlockwise, Image.Resampling.BICUBIC)
    return np.asarray(line)
