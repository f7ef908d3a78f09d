"""A PDF page's own text as segments, upright and without overprinted copies."""

import re
from collections import Counter
from typing import Any

import pymupdf

from tcmqa.core.text.normal_forms import repair
from tcmqa.readers.pages.line import Box, Segment

_FLAGS = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP
_DOUBLED = re.compile(r"([^\s_.\-…—=*])\1")
_SAME_PLACE = 0.25  # of the font size
_WIDE_GAP = 1.5  # likewise


def text_segments(page: Any) -> tuple[list[Segment], float, float]:
    """The segments, and the page's width and height in the direction of its text."""
    text_page = page.get_textpage(flags=_FLAGS)
    content = text_page.extractDICT()
    lines = _lines(content)
    if _may_be_overprinted(lines):
        lines = _without_overprint(_lines(text_page.extractRAWDICT()))
    directions: Counter[tuple[int, int]] = Counter()
    for line in lines:
        directions[round(line["dir"][0]), round(line["dir"][1])] += len(line["text"])
    direction = max(((1, 0), (0, 1), (-1, 0), (0, -1)), key=lambda candidate: directions[candidate])
    width, height = content["width"], content["height"]
    segments = []
    for line in lines:
        slanted = abs(line["dir"][0] - direction[0]) + abs(line["dir"][1] - direction[1]) > 0.1
        for text, box, span in _runs(line):
            upright = box if direction == (1, 0) else _upright(box, direction, width, height)
            segments.append(Segment(*upright, repair(text), box, _is_faint(span), slanted))
    return (segments, height, width) if direction[1] else (segments, width, height)


def _lines(content: dict[str, Any]) -> list[dict[str, Any]]:
    """Lines with text; a line drawn again in the same place counts once."""
    lines = []
    drawn: dict[str, list[Box]] = {}
    for block in content["blocks"]:
        for line in block.get("lines", ()):
            spans = line["spans"]
            if spans and "chars" in spans[0]:
                for span in spans:
                    span["text"] = "".join([character["c"] for character in span["chars"]])
            text = line["text"] = spans[0]["text"] if len(spans) == 1 else "".join([span["text"] for span in spans])
            if not text or text.isspace():
                continue
            box, near = line["bbox"], _SAME_PLACE * spans[0]["size"]
            places = drawn.setdefault(text, [])
            if not places or not any(abs(box[0] - at[0]) < near and abs(box[1] - at[1]) < near for at in places):
                places.append(box)
                lines.append(line)
    return lines


def _may_be_overprinted(lines: list[dict[str, Any]]) -> bool:
    """Reading every character's place is slow, so it is done only where text is cramped or overlaps."""
    previous = (0.0, -100.0, 0.0, -100.0)
    for line in lines:
        box, size, text = line["bbox"], line["spans"][0]["size"], line["text"].strip()
        if abs(box[1] - previous[1]) < size / 2 and min(box[2], previous[2]) - max(box[0], previous[0]) > size / 2:
            return True
        previous = box
        if _DOUBLED.search(text):
            wide = (len(text.encode()) - len(text)) // 2
            if box[2] - box[0] < size * (wide + 0.45 * (len(text) - wide) - 0.5):
                return True
    return False


def _without_overprint(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """By position, so that really doubled characters survive."""
    drawn: dict[str, list[tuple[float, float]]] = {}
    for line in lines:
        for span in line["spans"]:
            kept = []
            for character in span["chars"]:
                (x, y), near = character["origin"], 0.15 * span["size"]
                places = drawn.setdefault(character["c"], [])
                if not any(abs(x - at_x) < near and abs(y - at_y) < near for at_x, at_y in places):
                    places.append((x, y))
                    kept.append(character)
            span["text"] = "".join(character["c"] for character in kept)
            if kept:
                span["bbox"] = union([character["bbox"] for character in kept])
        line["spans"] = [span for span in line["spans"] if span["text"]]
        line["text"] = "".join(span["text"] for span in line["spans"])
        line["bbox"] = union([span["bbox"] for span in line["spans"]] or [line["bbox"]])
    return [line for line in lines if line["text"].strip()]


def _runs(line: dict[str, Any]) -> list[tuple[str, Box, dict[str, Any]]]:
    """A line is cut at wide gaps, since PyMuPDF may join neighbouring columns."""
    spans = line["spans"]
    cuts = [0]
    if len(spans) > 1 and line["dir"][0] > 0.99:
        gap = _WIDE_GAP * spans[0]["size"]
        cuts += [at for at in range(1, len(spans)) if spans[at]["bbox"][0] - spans[at - 1]["bbox"][2] > gap]
    if len(cuts) == 1:
        return [_trimmed(line["text"], line["bbox"], spans[0], line["dir"][0] > 0.99)]
    parts = [spans[start:end] for start, end in zip(cuts, [*cuts[1:], len(spans)], strict=True)]
    runs = [
        _trimmed("".join(s["text"] for s in part), union([s["bbox"] for s in part]), part[0], True) for part in parts
    ]
    return [run for run in runs if run[0]]


def _trimmed(text: str, box: Box, span: dict[str, Any], is_level: bool) -> tuple[str, Box, dict[str, Any]]:
    """Wide spaces at a line's end hang into the gutter, and would seem to join two columns."""
    hanging = text[len(text.rstrip()) :].count("\u3000") if is_level else 0
    if hanging:
        box = box[0], box[1], max(box[2] - hanging * span["size"], box[0]), box[3]
    return text.strip(), box, span


def union(boxes: list[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def _is_faint(span: dict[str, Any]) -> bool:
    colour = span["color"]
    return 0 < span.get("alpha", 255) < 160 or (colour > 0x900000 and min(colour.to_bytes(4)[1:]) > 0x90)


def _upright(box: Box, direction: tuple[int, int], width: float, height: float) -> Box:
    x0, y0, x1, y1 = box
    if direction == (0, 1):
        return y0, width - x1, y1, width - x0
    if direction == (0, -1):
        return height - y1, x0, height - y0, x1
    return width - x1, height - y1, width - x0, height - y0
