"""A PDF page as a picture, with boxes highlighted."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tcmqa.core.worker import Worker
from tcmqa.errors import InputError

_LONG_SIDE_PIXELS = 1500
_PATIENCE_SECONDS = 30


class PageRenderer:
    """In a child process, so that a page that crashes the PDF library costs only its picture."""

    def __init__(self) -> None:
        self._worker, self._lock = Worker(), threading.Lock()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def _warm_up(self) -> None:
        with self._lock:
            list(self._worker.stream(_load_library))

    def png(self, file: Path, page: int, marks: list[dict[str, Any]]) -> bytes:
        with self._lock:
            return b"".join(self._worker.stream(_render, file, page, marks, patience=_PATIENCE_SECONDS))


def _load_library() -> Iterator[str]:
    import pymupdf

    yield pymupdf.__name__


def _render(file: Path, number: int, marks: list[dict[str, Any]]) -> Iterator[bytes]:
    import pymupdf

    colours = {"question": (1, 0.89, 0.48), "answer": (0.56, 0.83, 1)}
    with pymupdf.open(file) as document:
        if not 1 <= number <= len(document):
            raise InputError(f"{file.name} has no page {number}")
        page = document[number - 1]
        for mark in marks:  # in memory only; the file is never written to
            with suppress(ValueError):
                highlight = page.add_rect_annot(
                    pymupdf.Rect(mark["x0"] - 1, mark["y0"] - 1, mark["x1"] + 1, mark["y1"] + 1)
                )
                highlight.set_border(width=0)
                highlight.set_colors(stroke=colours[mark["kind"]], fill=colours[mark["kind"]])
                highlight.update(blend_mode=pymupdf.PDF_BM_Multiply)
        zoom = _LONG_SIDE_PIXELS / max(page.rect.width, page.rect.height)
        yield page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).tobytes("png")
