"""Reads what sheets mark, as a person would. On a PDF, it takes the characters under the boxes from the file itself."""

import unicodedata
from functools import lru_cache

import pymupdf

_LARGEST_PRINT = 20  # points; a watermark is larger


def squeezed(text):
    """Its letters and digits."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def marked(results, sheets):
    """The marked text by role, with a bar between marks."""
    parts = {}
    for sheet in sheets:
        assert not sheet.problem
        for line in sheet.lines:
            for mark in line.marks:
                parts.setdefault(mark.role, []).append(line.text[mark.start : mark.end])
        for box in sheet.boxes:
            parts.setdefault(box.role, []).append(under(results.home / "sources" / sheet.path, sheet.page, box))
    return {role: "|".join(texts) for role, texts in parts.items()}


def under(file, page, box):
    """From the left of the page as it is stored, which its rotation does not change."""
    found = []
    for left, x, y, character in _characters(file, page):
        is_overprint = found and found[-1][1] == character and left - found[-1][0] < 1
        if box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1 and not is_overprint:
            found.append((left, character))
    return "".join(character for _, character in found)


@lru_cache(8)
def _characters(file, number):
    """Each with its left edge, and its centre in fractions of the page as it is shown."""
    found = []
    with pymupdf.open(file) as document:
        page = document[number - 1]
        lines = [line for block in page.get_text("rawdict")["blocks"] for line in block.get("lines", [])]
        for span in (span for line in lines for span in line["spans"] if span["size"] < _LARGEST_PRINT):
            for character in span["chars"]:
                x0, _, x1, _ = character["bbox"]
                centre = pymupdf.Point((x0 + x1) / 2, character["origin"][1] - span["size"] / 3)
                x, y = centre * page.rotation_matrix
                if not character["c"].isspace():
                    found.append((x0, min(x / page.rect.width, 1), y / page.rect.height, character["c"]))
    return sorted(found, key=lambda each: each[0])
