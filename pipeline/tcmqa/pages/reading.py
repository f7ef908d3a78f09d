"""Read each new document once, in parallel, and in a process that a bad file may take down with it."""

import os
import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from tcmqa import limits
from tcmqa.documents import Document, catalogue
from tcmqa.errors import InputError, TcmqaError
from tcmqa.pages.line import Line, Pages
from tcmqa.pages.plain import read_plain, read_sheets
from tcmqa.progress import track
from tcmqa.project import Project, step
from tcmqa.storage.files import code_hash, digest, remove
from tcmqa.storage.stages import Output, Stage, ensure_stage, find_stage
from tcmqa.worker import Worker, WorkerLost

_LINES = pa.schema(
    [
        ("page", pa.int32()),
        ("number", pa.int32()),
        ("text", pa.string()),
        ("box", pa.list_(pa.float32())),
        ("fill", pa.float32()),
        ("ocr", pa.bool_()),
        ("furniture", pa.string()),
    ]
)
_MOST_READERS = 8


@step
def pages(project: Project) -> dict[str, Stage | str]:
    """By document id: its lines, or why the reader was lost. A lost reader is tried again by the next run."""
    wanted = [d for d in catalogue(project) if d.status == "ok" and (d.key_for or not d.is_table)]
    read: dict[str, Stage | str] = {}
    new = []
    for document in wanted:
        if stage := find_stage(*_place(project, document)):
            read[document.document_id] = stage
        else:
            new.append(document)
    if new:
        read |= _read_all(project, new)
    current = {document.document_id for document in wanted}
    for folder in (project.cache / "pages").glob("*"):
        if folder.name not in current:
            remove(folder)
    return read


def page_summary(project: Project) -> list[dict[str, Any]]:
    read = ((d.path, pages(project).get(d.document_id)) for d in catalogue(project))
    stages = [(path, stage) for path, stage in read if isinstance(stage, Stage) and stage.counts]
    return [{"path": path, "pages": stage.facts["pages"], "lines": stage.counts["lines"]} for path, stage in stages]


def read_document(project: Project, document: Document) -> Pages:
    stage = pages(project)[document.document_id]
    if isinstance(stage, str) or "failure" in stage.facts:
        raise InputError(stage if isinstance(stage, str) else stage.facts["failure"])
    columns = stage.table("lines").to_pydict()
    lines = [Line(*values) for values in zip(*(columns[name] for name in _LINES.names), strict=True)]
    return Pages(stage.facts["pages"], lines, [(page, problem) for page, problem in stage.facts["problems"]])


def _place(project: Project, document: Document) -> tuple[Path, dict[str, str]]:
    settings = digest(document.file.suffix.lower(), document.spec.ocr, document.spec.encoding)
    inputs = {"file": document.sha256, "settings": settings, "code": code_hash("pages", "text")}
    return project.cache / "pages" / document.document_id, inputs


def _read_all(project: Project, documents: list[Document]) -> dict[str, Stage | str]:
    size = min(os.cpu_count() or 1, _MOST_READERS, len(documents))
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def read(document: Document) -> Stage | str:
        worker = idle.get()
        try:
            return ensure_stage(*_place(project, document), lambda: _read_one(project, document, worker))
        except WorkerLost as error:
            return f"the reader crashed or hung on it: {error}"
        finally:
            idle.put(worker)

    with ExitStack() as stack, track("Reading documents", len(documents)) as advance:
        for _ in range(size):
            idle.put(stack.enter_context(closing(Worker())))
        pool = ThreadPoolExecutor(size)
        stack.callback(pool.shutdown, cancel_futures=True)
        futures = {pool.submit(read, document): document.document_id for document in documents}
        for _ in as_completed(futures):
            advance(1)
        return {document_id: future.result() for future, document_id in futures.items()}


def _read_one(project: Project, document: Document, worker: Worker) -> Output:
    with project.snapshot(document.file, document.sha256, document.path) as file:
        arguments = (file, document.spec.ocr, document.spec.encoding)
        try:
            if file.suffix.lower() in (".pdf", ".docx"):
                *_, result = worker.stream(read_file, *arguments, patience=project.config.extract.page_timeout)
            else:
                *_, result = read_file(*arguments)
        except InputError as error:
            return Output({}, {"failure": str(error).replace(str(file), document.path)})
        except TcmqaError as error:
            raise WorkerLost(str(error).replace(str(file), document.path)) from None
    assert result
    lines = pa.table({name: [getattr(line, name) for line in result.lines] for name in _LINES.names}, _LINES)
    return Output({"lines": lines}, {"pages": result.count, "problems": result.problems})


def read_file(path: Path, ocr: str = "auto", encoding: str | None = None) -> Iterator[Pages | None]:
    """Signs of life, then the pages."""
    limits.check_size(path, limits.DOCUMENT_BYTES)
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        from tcmqa.pages.pdf import read_pdf

        yield from read_pdf(path, ocr)
    elif suffix == ".docx":
        from tcmqa.pages.word import read_docx

        yield read_docx(path)
    else:
        yield read_sheets(path) if suffix == ".xlsx" else read_plain(path, encoding)
