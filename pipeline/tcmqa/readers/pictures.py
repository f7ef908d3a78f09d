"""A page of a PDF or of photos as a picture, and where things are in that picture."""

import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from PIL import Image

from tcmqa.core.storage.photo_folders import is_photo
from tcmqa.core.worker import Worker
from tcmqa.errors import InputError
from tcmqa.readers.pages.line import Box, Glyph
from tcmqa.readers.pages.photo_files import LONG_SIDE_POINTS, photo_pages

_LONG_SIDE_PIXELS = 1500
_PATIENCE_SECONDS = 30
_OPEN_FILES = 4  # a paper and its keys


@dataclass(frozen=True)
class PageLayout:
    to_fractions: tuple[float, ...]  # the matrix from the points of a line's box to fractions of the picture
    glyphs: list[Glyph]  # of its text layer

    def in_picture(self, box: Box) -> Box:
        a, b, c, d, e, f = self.to_fractions
        corners = (box[:2], box[2:])
        x0, x1 = sorted(min(max(a * x + c * y + e, 0), 1) for x, y in corners)
        y0, y1 = sorted(min(max(b * x + d * y + f, 0), 1) for x, y in corners)
        return x0, y0, x1, y1


class PageRenderer:
    """In a child process, so that a page that crashes the PDF library costs only its picture.

    `files` are one PDF, or the photos of one paper.
    """

    def __init__(self) -> None:
        self._worker, self._lock = Worker(), threading.Lock()
        weakref.finalize(self, self._worker.close)

    def picture(self, files: list[Path], page: int) -> Image.Image:
        return cast("Image.Image", self._ask(_photo_picture if is_photo(files[0]) else _pdf_picture, files, page))

    def layout(self, files: list[Path], page: int) -> PageLayout:
        return cast("PageLayout", self._ask(_photo_layout if is_photo(files[0]) else _pdf_layout, files, page))

    def _ask(self, function: Callable[[list[Path], int], Iterator[Any]], files: list[Path], page: int) -> Any:
        with self._lock:
            [result] = self._worker.stream(function, files, page, patience=_PATIENCE_SECONDS)
        return result


def _photo(files: list[Path], number: int, long_side: int) -> Image.Image:
    pages = photo_pages(files)
    if not 1 <= number <= len(pages):
        raise InputError(f"the photos have no page {number}")
    return pages[number - 1].picture(long_side)


def _photo_picture(files: list[Path], number: int) -> Iterator[Image.Image]:
    yield _photo(files, number, _LONG_SIDE_PIXELS)


def _photo_layout(files: list[Path], number: int) -> Iterator[PageLayout]:
    width, height = _photo(files, number, LONG_SIDE_POINTS).size
    yield PageLayout((1 / width, 0, 0, 1 / height, 0, 0), [])


@lru_cache(_OPEN_FILES)
def _opened(file: Path, *unchanged_while: int) -> Any:
    """It is kept open, since loading its fonts may take twenty times as long as reading a page."""
    import pymupdf

    return pymupdf.open(file, filetype="pdf")


def _pdf_page(file: Path, number: int) -> Any:
    status = file.stat()
    document = _opened(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if not 1 <= number <= len(document):
        raise InputError(f"{file.name} has no page {number}")
    return document[number - 1]


def _pdf_picture(files: list[Path], number: int) -> Iterator[Image.Image]:
    page = _pdf_page(files[0], number)
    zoom = _LONG_SIDE_PIXELS / max(page.rect.width, page.rect.height)
    pixels = page.get_pixmap(matrix=(zoom, 0, 0, zoom, 0, 0))
    yield Image.frombytes("RGB", (pixels.width, pixels.height), pixels.samples)


def _pdf_layout(files: list[Path], number: int) -> Iterator[PageLayout]:
    from tcmqa.readers.pages.glyphs import page_glyphs

    page = _pdf_page(files[0], number)
    to_fractions = tuple(page.rotation_matrix * (1 / page.rect.width, 0, 0, 1 / page.rect.height, 0, 0))
    rotation = page.rotation
    page.set_rotation(0)  # in memory only
    try:
        glyphs = page_glyphs(page)
    finally:
        page.set_rotation(rotation)
    yield PageLayout(to_fractions, glyphs)
