"""Read a PDF with PyMuPDF."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pymupdf

from tcmqa.core import limits
from tcmqa.errors import InputError
from tcmqa.readers.pages.furniture import find_furniture
from tcmqa.readers.pages.line import Line, Pages, Segment
from tcmqa.readers.pages.order import reading_order
from tcmqa.readers.pages.text_layer import text_segments

_FEWEST_CHARACTERS = 120
_OBJECT = re.compile(rb"\d\s+obj\b")
_SIGNATURES = {b"PK\x03\x04": "a zip archive, such as .docx", b"\xd0\xcf\x11\xe0": "an old Office file"}


@dataclass
class _Page:
    segments: list[Segment]
    width: float
    height: float
    ocr: bool = False
    problem: str | None = None


def read_pdf(path: Path, ocr: str) -> Iterator[Pages | None]:
    """Yields None after each page, as a sign of life, and the result last."""
    read = []
    with _open(path) as document:
        for number in range(len(document)):
            try:
                read.append(_read_page(document[number], ocr))
            except (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase) as error:
                read.append(_Page([], 1, 1, problem=f"the page is damaged: {error}"))
            yield None
        repaired = document.is_repaired
    furniture = find_furniture([(page.segments, page.height) for page in read])
    lines: list[Line] = []
    for number, (page, removed) in enumerate(zip(read, furniture, strict=True), 1):
        rows = reading_order([part for at, part in enumerate(page.segments) if at not in removed], page.width)
        lines += [Line(number, at, text, box, fill, page.ocr) for at, (text, box, fill) in enumerate(rows, 1)]
        for at, (index, kind) in enumerate(removed.items(), len(rows) + 1):
            lines.append(Line(number, at, page.segments[index].text, page.segments[index].box, 0, page.ocr, kind))
    problems = [(number, page.problem) for number, page in enumerate(read, 1) if page.problem]
    if repaired and not lines:
        raise InputError("the PDF is damaged, and no text could be recovered")
    if repaired:
        problems += [(n, "the PDF is damaged and this page is lost") for n, p in enumerate(read, 1) if not p.segments]
    yield Pages(len(read), lines, problems)


def _open(path: Path) -> Any:
    pymupdf.TOOLS.mupdf_display_errors(False)
    data = path.read_bytes()
    start = data[:1024]
    if b"%PDF-" not in start:
        looks_like = _SIGNATURES.get(start[:4], "a web page" if b"<html" in start.lower() else "something else")
        raise InputError(f"not a PDF despite its name: it looks like {looks_like}")
    # A PDF ends with an index of its objects. MuPDF opens one that is cut before it, without the lost text or fonts.
    index = max(data.rfind(word) for word in (b"xref", b"/XRef", b"%%EOF"))
    if _OBJECT.search(data, max(index, 0)):
        raise InputError("the PDF is damaged: it is cut short, so text may be lost; copy or download it again")
    try:
        document = pymupdf.open(path, filetype="pdf")
    except RuntimeError:
        raise InputError("the PDF is damaged and cannot be opened") from None
    if document.needs_pass:
        raise InputError("the PDF is encrypted; save a copy without the password")
    if not len(document):
        raise InputError("the PDF is damaged or has no pages")
    if len(document) > limits.PAGES:
        raise InputError(f"the PDF has {len(document)} pages, over the limit of {limits.PAGES}; split it")
    return document


def _read_page(page: Any, ocr: str) -> _Page:
    segments, width, height = text_segments(page)
    if ocr != "always" and not _needs_ocr(page, segments):
        return _Page(segments, width, height)
    if ocr == "never":
        return _Page(segments, width, height, problem='the page has no usable text layer, and ocr = "never"')
    if any(picture[2] * picture[3] > limits.PICTURE_PIXELS for picture in page.get_images()):
        return _Page([], width, height, problem=f"a picture has over {limits.PICTURE_PIXELS // 10**6} megapixels")
    from tcmqa.readers.pages.ocr import recognise

    return _Page(recognise(page), page.rect.width, page.rect.height, ocr=True)


def _needs_ocr(page: Any, segments: list[Segment]) -> bool:
    text = "".join(segment.text for segment in segments)
    if text and _garbled_share(text) > 0.3:
        return True
    if len(text) >= _FEWEST_CHARACTERS:
        return False
    # Little text: a stamp on a scan, text drawn as outlines, or just a short page.
    covered = sum(abs(pymupdf.Rect(box)) for kind, box in page.get_bboxlog() if kind in ("fill-image", "fill-imgmask"))
    return covered > (0.5 if text else 0.03) * abs(page.rect) or (not text and len(page.get_bboxlog()) > 20)


def _garbled_share(text: str) -> float:
    """A font without a character map gives replacement, control and private-use characters."""
    sample = Counter(text[:: max(len(text) // 100, 1)])
    garbled = sum(n for c, n in sample.items() if c == "\ufffd" or c < "\t" or "\ue000" <= c <= "\uf8ff")
    return garbled / sample.total()
