"""Read each new document once, in parallel, and in a process that a bad file may take down with it."""

import os
import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from tcmqa.core import limits
from tcmqa.core.progress import track
from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.outputs import Built, Output, ensure_output, find_output
from tcmqa.core.storage.photo_folders import is_photo
from tcmqa.core.worker import Worker
from tcmqa.errors import InputError, MissingProgram, TcmqaError
from tcmqa.readers.documents.catalogue import OLD_WORD_SUFFIXES, WEB_SUFFIXES, Document, catalogue, documents
from tcmqa.readers.pages.line import Line, Pages, Piece
from tcmqa.readers.pages.plain import read_plain
from tcmqa.readers.pages.sheet_lines import read_sheets
from tcmqa.readers.pages.web_page import read_web_page
from tcmqa.readers.tabular.workbooks import SHEET_SUFFIXES

_MOST_READERS = 8
# OCR is slow, so an upgrade reads a document again only if these folders have changed.
_READING_CODE = ("readers", "core/text")


@stage(reads=[documents], config=["extract.page_timeout"], tables=[Line])
def pages(work: Workbench, documents: Built, page_timeout: float) -> Output:
    """One row per line of a document, in reading order, with its page and box. Only new files are read."""
    wanted = [d for d in catalogue(work, documents) if d.status == "ok" and (d.key_for or not d.is_table)]
    read = {document.document_id: find_output(_folder(work, document)) for document in wanted}
    new = [document for document in wanted if not _is_read(read[document.document_id])]
    if new:
        read |= _read_all(work, new, page_timeout)
    parts = {document_id: part for document_id, part in read.items() if part}
    return Output(parts=parts, is_provisional=not all(map(_is_read, parts.values())))


def read_document(pages: Built, document: Document) -> Pages:
    part = pages.parts[document.document_id]
    if "failure" in part.facts:
        raise InputError(part.facts["failure"])
    lines = part.rows(Line)
    for line in lines:
        stored: list[Any] = line.pieces
        line.pieces = [Piece(**piece) for piece in stored]
    return Pages(part.facts["pages"], lines, [(page, problem) for page, problem in part.facts["problems"]])


def _is_read(part: Built | None) -> bool:
    return part is not None and not part.is_provisional


def _folder(work: Workbench, document: Document) -> Path:
    inputs = (document.sha256, document.file.suffix.lower(), document.spec.ocr, document.spec.encoding)
    photos = [photo.sha256 for photo in document.photos]
    return work.part_folder(document.document_id, (inputs, photos, document.spec.marked_answers), _READING_CODE)


def _read_all(work: Workbench, new: list[Document], patience: float) -> dict[str, Built]:
    size = min(os.cpu_count() or 1, _MOST_READERS, len(new))
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def read(document: Document) -> Built:
        worker = idle.get()
        try:
            return ensure_output(_folder(work, document), lambda: _read_one(work, document, worker, patience))
        finally:
            idle.put(worker)

    with ExitStack() as stack, track("Reading documents", len(new), is_slow=True) as advance:
        for _ in range(size):
            idle.put(stack.enter_context(closing(Worker())))
        pool = ThreadPoolExecutor(size)
        stack.callback(pool.shutdown, cancel_futures=True)
        futures = {pool.submit(read, document): document.document_id for document in new}
        for _ in as_completed(futures):
            advance(1)
        return {document_id: future.result() for future, document_id in futures.items()}


def _read_one(work: Workbench, document: Document, worker: Worker, patience: float) -> Output:
    """A failure is cached under the file's hash, so it must not hold the file's name."""
    with ExitStack() as stack:
        parts = document.photos or [document]
        files = [stack.enter_context(work.snapshot(part.file, part.sha256, part.path)) for part in parts]
        file = files[0]
        arguments = (file, document.spec.ocr, document.spec.encoding, document.spec.marked_answers)
        try:
            if is_photo(file):
                *_, result = worker.stream(_read_photos, files, document.spec.ocr, patience=patience)
            elif file.suffix.lower() in (".pdf", ".docx", *OLD_WORD_SUFFIXES, *WEB_SUFFIXES):
                *_, result = worker.stream(read_file, *arguments, patience=patience)
            else:
                *_, result = read_file(*arguments)
        except InputError as error:
            return Output(facts={"failure": str(error).replace(str(file), "the file")})
        except MissingProgram as error:
            return Output(facts={"failure": str(error)}, is_provisional=True)
        except TcmqaError as error:
            cause = str(error).replace(str(file), "the file")
            return Output(facts={"failure": f"the reader crashed or hung on it: {cause}"}, is_provisional=True)
    assert result
    return Output({Line: result.lines}, {"pages": result.count, "problems": result.problems})


def _read_photos(files: list[Path], ocr: str) -> Iterator[Pages | None]:
    from tcmqa.readers.pages.photos import read_photos

    return read_photos(files, ocr)


def read_file(
    path: Path, ocr: str = "auto", encoding: str | None = None, finds_all_bold: bool = False
) -> Iterator[Pages | None]:
    """Signs of life, then the pages."""
    limits.check_size(path, limits.DOCUMENT_BYTES)
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        from tcmqa.readers.pages.pdf import read_pdf

        yield from read_pdf(path, ocr, finds_all_bold)
    elif is_photo(path):
        yield from _read_photos([path], ocr)
    elif suffix == ".docx":
        from tcmqa.readers.pages.word import read_docx

        yield read_docx(path)
    elif suffix in OLD_WORD_SUFFIXES:
        from tcmqa.readers.pages.old_word import read_old_word

        yield from read_old_word(path, encoding)
    elif suffix in WEB_SUFFIXES:
        yield read_web_page(path, encoding)
    else:
        yield read_sheets(path, encoding) if suffix in SHEET_SUFFIXES else read_plain(path, encoding)
