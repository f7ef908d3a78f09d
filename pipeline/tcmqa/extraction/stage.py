"""Extract every document. Each one's records are cached, so only new or changed documents cost anything."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.documents import Document, catalogue
from tcmqa.errors import InputError, ModelError
from tcmqa.extraction.banks.linglan import full_set_of
from tcmqa.extraction.banks.rows import bank_records
from tcmqa.extraction.draft import Extractor
from tcmqa.extraction.layout import LayoutExtractor
from tcmqa.extraction.llm import LlmExtractor
from tcmqa.extraction.papers import Extracted, Paper, extract_paper
from tcmqa.extraction.record import LEFTOVERS, RECORDS, Record, records_table
from tcmqa.formats.registry import format_names
from tcmqa.models.asking import Asker
from tcmqa.models.pinning import pin_model
from tcmqa.pages import pages, read_document
from tcmqa.progress import track
from tcmqa.project import Project, step
from tcmqa.storage.files import remove
from tcmqa.storage.parquet import with_column
from tcmqa.storage.stages import Output, Stage

_DOCUMENTS = pa.schema(
    [
        *((name, pa.string()) for name in ("document_id", "path", "sha256")),
        ("pages", pa.int32()),
        *((name, pa.string()) for name in ("status", "reason", "license", "credit")),
        ("redistribute", pa.bool_()),
    ]
)
_READING_SETTINGS = {"format", "asks_for", "entity_types", "columns", "answer_base", "encoding"}


@step
def extracted_records(project: Project) -> Stage:
    documents = catalogue(project)
    readable = [document for document in documents if document.status == "ok" and not document.is_configured_key]
    parts = {}
    with ExitStack() as stack, track("Extracting items", len(readable)) as advance:
        extractor, identity = _extractor(project, stack)
        for document in readable:
            try:
                parts[document.document_id] = _extract_cached(project, document, extractor, identity)
            except ModelError as error:
                raise ModelError(f"extracting {document.path} with {project.config.extract.model}: {error}") from None
            advance(1)
    for folder in (project.cache / "stages" / "document").glob("*"):
        if folder.name not in parts:
            remove(folder)
    inputs = {
        "documents": [(d.path, d.sha256, d.status, d.reason, d.key_for, d.spec.model_dump()) for d in documents],
        "parts": {document_id: part.fingerprint for document_id, part in parts.items()},
    }
    return project.stage("extracted_records", inputs, lambda: _combine(project, documents, parts))


def _extractor(project: Project, stack: ExitStack) -> tuple[Extractor, Any]:
    settings = project.config.extract
    if settings.chosen_mode == "layout" or not settings.model:
        return LayoutExtractor(), None
    model = pin_model(project, settings.model)
    asker = stack.enter_context(Asker(project, model))
    return LlmExtractor(asker.replies, settings), (model.identity, settings.model_dump(exclude={"page_timeout"}))


def _extract_cached(project: Project, document: Document, extractor: Extractor, identity: Any) -> Stage:
    read = [pages(project).get(part.document_id) for part in (document, *document.keys)]
    inputs = {
        "file": document.sha256,
        "pages": [part.fingerprint if isinstance(part, Stage) else part for part in read],
        "keys": [(key.document_id, key.path) for key in document.keys],
        "settings": (
            document.spec.model_dump(include=_READING_SETTINGS),
            full_set_of(document.path),
            bool(document.key_for),
        ),
        "extractor": format_names() if document.is_table else identity,
    }

    def build() -> Output:
        try:
            count, extracted = _extract(project, document, LayoutExtractor() if document.key_for else extractor)
        except InputError as error:
            return Output({}, {"failure": str(error)})
        tables = {
            "records": records_table(extracted.records),
            "leftovers": pa.Table.from_pylist(extracted.leftovers, LEFTOVERS),
        }
        whole = sum(len(record.options) > 1 for record in extracted.records)
        return Output(tables, {"pages": count, "notes": extracted.notes, "with_options": whole})

    return project.stage(f"document/{document.document_id}", inputs, build)


def _extract(project: Project, document: Document, extractor: Extractor) -> tuple[int, Extracted]:
    if document.is_table:
        with project.snapshot(document.file, document.sha256, document.path) as file:
            return 0, Extracted(bank_records(replace(document, file=file)))
    read = read_document(project, document)
    keys = []
    for key in document.keys:
        try:
            if key.status != "ok":
                raise InputError(str(key.reason))
            key_pages = read_document(project, key)
            if key_pages.problems:
                raise InputError("page {}: {}".format(*key_pages.problems[0]))
        except InputError as error:  # going on without a correction would publish the answers that it corrects
            raise InputError(f"its key {key.path} cannot be read: {error}") from None
        keys.append(Paper(key.document_id, key_pages.lines))
    extracted = extract_paper(Paper(document.document_id, read.lines), keys, extractor)
    extracted.records += [Record(document.document_id, page, 1, "layout", problem=why) for page, why in read.problems]
    if not read.lines:
        raise InputError(read.problems[0][1] if read.problems else "it has no text on any page")
    return read.count, extracted


def _combine(project: Project, documents: list[Document], parts: dict[str, Stage]) -> Output:
    by_path = {document.path: document for document in documents}
    records: dict[str, pa.Table] = {}
    leftovers = [LEFTOVERS.empty_table()]
    rows: list[dict[str, Any]] = []
    for document in documents:
        part = parts.get(document.document_id)
        status, reason, count = _outcome(project, document, part)
        if part and status in ("ok", "no items"):
            records[document.path] = part.table("records")
            leftovers.append(part.table("leftovers"))
        rights = document.spec.model_dump(include={"license", "credit", "redistribute"})
        named = {"document_id": document.document_id, "path": document.path, "sha256": document.sha256}
        rows.append(named | {"pages": count, "status": status, "reason": reason} | rights)
    for row in rows:
        full = full_set_of(row["path"])
        if full in records and row["path"] in records:
            records[full], records[row["path"]] = _mark_hard(records[full], records[row["path"]])
            row["status"], row["reason"] = "membership", f"it marks the hard items of {full}"
    tables = [_with_settings(table, by_path[path]) for path, table in records.items()]
    # Each document's stretch of the table, so that the next stage can also work by document.
    stretches = [
        (by_path[path].document_id, len(table), parts[by_path[path].document_id].fingerprint)
        for path, table in records.items()
    ]
    return Output(
        {
            "documents": pa.Table.from_pylist(rows, _DOCUMENTS),
            "records": pa.concat_tables([RECORDS.empty_table(), *tables]),
            "leftovers": pa.concat_tables(leftovers),
        },
        {"stretches": stretches},
    )


def _outcome(project: Project, document: Document, part: Stage | None) -> tuple[str, str | None, int | None]:
    """Status, reason and page count."""
    if document.status != "ok":
        return document.status, document.reason, None
    # A file named like a key that prints whole questions is a paper of its own.
    if document.key_for and not (part and part.facts.get("with_options")):
        read = pages(project)[document.document_id]
        failure = read if isinstance(read, str) else read.facts.get("failure")
        if isinstance(read, str) or failure:
            return "failed", failure, None
        return "key", f"the answers to {document.key_for}", read.facts["pages"]
    assert part
    if "failure" in part.facts:
        return "failed", part.facts["failure"], None
    if not part.counts["records"]:
        return (
            "no items",
            "no questions were found; if it is a key, pair it with `keys` in the config",
            part.facts["pages"],
        )
    return "ok", "; ".join(part.facts["notes"]) or None, part.facts["pages"]


def _mark_hard(full: pa.Table, hard: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The full set with its hard items marked, and the hard rows that it lacks, as rejects."""
    lacking = hard.filter(pc.invert(pc.is_in(hard["source_id"], full["source_id"].combine_chunks())))
    problem = pa.repeat("its id is not in the full set", len(lacking))
    marked = pc.is_in(full["source_id"], hard["source_id"].combine_chunks().drop_null())
    return with_column(full, "hard", marked), with_column(lacking, "problem", problem)


def _with_settings(table: pa.Table, document: Document) -> pa.Table:
    if document.spec.task:
        table = with_column(table, "task", pa.repeat(document.spec.task, len(table)))
    if document.spec.subject:
        table = with_column(table, "subject", pc.fill_null(table["subject"], document.spec.subject))
    return table
