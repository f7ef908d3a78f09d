"""Extract every document. Each one's records are cached, so only new or changed documents cost anything."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.model_spec import ModelSpec
from tcmqa.core.config.settings import Extract
from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, Part, Workbench, stage, warning
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import with_column
from tcmqa.errors import InputError, ModelError
from tcmqa.extraction.banks.linglan import full_set_of
from tcmqa.extraction.banks.rows import bank_records
from tcmqa.extraction.llm.chunks import Model
from tcmqa.extraction.modes import extract_paper
from tcmqa.extraction.papers import Extracted
from tcmqa.extraction.record import Record
from tcmqa.extraction.spans import Paper
from tcmqa.inference.asker import Asker
from tcmqa.inference.model_pins import entry_of, pin_model, pin_path
from tcmqa.readers.documents.catalogue import Document, catalogue, documents
from tcmqa.readers.pages.document_lines import pages, read_document
from tcmqa.readers.pages.line import Line
from tcmqa_schemas.corpus import DocumentOutcome, Leftover
from tcmqa_schemas.tables import as_table

_READING_SETTINGS = {
    "format",
    "asks_for",
    "entity_types",
    "columns",
    "header",
    "answer_base",
    "marked_answers",
    "encoding",
    "options",
}


class Stretch(NamedTuple):
    """One document's rows of the table, so that the next stage can also work by document."""

    document_id: str
    size: int
    fingerprint: str
    option_counts: list[int]
    task: str | None
    holds_examples: bool


@dataclass(frozen=True)
class ExtractingModel:
    key: str
    spec: ModelSpec
    entry: dict[str, Any]  # changes with a local model's files


@Observed
def extracting_model(project: Project) -> ExtractingModel | None:
    key = project.config.extract.model
    if not key or project.config.extract.chosen_mode == "layout":
        return None
    return ExtractingModel(key, project.config.models[key], entry_of(project, project.config.models[key]))


@warning
def every_document_was_read(built: Built) -> list[str]:
    """No source failed, and none gave nothing."""
    return [f"{row.path}: {row.reason}" for row in built.rows(DocumentOutcome) if row.status in ("failed", "no items")]


@stage(
    reads=[documents, pages],
    config=["extract"],
    files=[extracting_model],
    tables=[Record, DocumentOutcome, Leftover],
    checks=[every_document_was_read],
)
def extracted_records(
    work: Workbench, documents: Built, pages: Built, extract: Extract, extracting_model: ExtractingModel | None
) -> Output:
    """One row per printed question or bank row, as the rules or the configured model read it."""
    listed = catalogue(work, documents)
    readable = [document for document in listed if document.status == "ok" and not document.is_configured_key]
    with ExitStack() as stack:
        extractor, identity, asker = _extractor(work, extract, extracting_model, stack)
        wanted = [_part(work, pages, document, extractor, identity) for document in readable]
        if asker:
            asker.announce(partial(work.part, part.name, part.inputs, part.build) for part in wanted)
        parts = work.parts("Extracting items", wanted)
    return _combine(listed, pages, parts)


def _extractor(
    work: Workbench, settings: Extract, chosen: ExtractingModel | None, stack: ExitStack
) -> tuple[Model | None, Any, Asker | None]:
    if not chosen:
        return None, None, None
    work.pin(pin_path(work, chosen.key))
    model = pin_model(work, chosen.key, chosen.spec)
    asker = stack.enter_context(Asker(work, model))
    identity = model.identity, settings.model_dump(exclude={"page_timeout"})
    return Model(asker.replies, settings), identity, asker


def _part(work: Workbench, pages: Built, document: Document, extractor: Model | None, identity: Any) -> Part:
    read = {one.document_id: pages.parts.get(one.document_id) for one in (document, *document.keys)}
    inputs = {
        "file": (document.sha256, document.file.suffix),
        "pages": [part and part.fingerprint for part in read.values()],
        "keys": [(key.document_id, key.path, key.status, key.reason) for key in document.keys],
        "settings": document.spec.model_dump(include=_READING_SETTINGS),
        "role": (full_set_of(document.path), bool(document.key_for)),
        "extractor": None if document.is_table else identity,
    }
    own_pages = replace(pages, parts={name: part for name, part in read.items() if part})
    size = document.file.stat().st_size if document.is_table and document.file.exists() else own_pages.size(Line)
    build = partial(_records_of, work, own_pages, document, extractor)
    return Part(document.document_id, inputs, build, 0 if extractor else size)


def _records_of(work: Workbench, pages: Built, document: Document, extractor: Model | None) -> Output:
    try:
        count, extracted = _extract(work, pages, document, None if document.key_for else extractor)
    except InputError as error:
        return Output(facts={"failure": str(error)})
    except ModelError as error:
        raise ModelError(f"extracting {document.path} with {extractor and extractor.settings.model}: {error}") from None
    whole = sum(len(record.options) > 1 for record in extracted.records)
    return Output(
        {Record: extracted.records, Leftover: extracted.leftovers},
        {"pages": count, "notes": extracted.notes, "with_options": whole},
    )


def _extract(work: Workbench, pages: Built, document: Document, extractor: Model | None) -> tuple[int, Extracted]:
    if document.is_table:
        with work.snapshot(document.file, document.sha256, document.path) as file:
            return 0, Extracted(bank_records(replace(document, file=file)))
    read = read_document(pages, document)
    keys = []
    for key in document.keys:
        try:
            if key.status != "ok":
                raise InputError(str(key.reason))
            key_pages = read_document(pages, key)
            if key_pages.problems:
                raise InputError("page {}: {}".format(*key_pages.problems[0]))
        except InputError as error:  # going on without a correction would publish the answers that it corrects
            raise InputError(f"its key {key.path} cannot be read: {error}") from None
        keys.append(Paper(key.document_id, key_pages.lines))
    extracted = extract_paper(Paper(document.document_id, read.lines), keys, document.spec, extractor)
    extracted.records += [Record(document.document_id, page, 1, "layout", problem=why) for page, why in read.problems]
    if not read.lines:
        raise InputError(read.problems[0][1] if read.problems else "it has no text on any page")
    return read.count, extracted


def _combine(listed: list[Document], pages: Built, parts: dict[str, Built]) -> Output:
    records: dict[str, pa.Table] = {}
    leftovers = [as_table(Leftover, [])]
    outcomes = []
    for document in listed:
        part, spec = parts.get(document.document_id), document.spec
        status, reason, count = _outcome(document, pages, part)
        if part and status in ("ok", "no items"):
            records[document.path] = part.table(Record)
            leftovers.append(part.table(Leftover))
        named = (document.document_id, document.path, document.sha256)
        outcomes.append(DocumentOutcome(*named, count, status, reason, spec.license, spec.credit, spec.redistribute))
    for outcome in outcomes:
        full = full_set_of(outcome.path)
        if full in records and outcome.path in records:
            records[full], records[outcome.path] = _mark_hard(records[full], records[outcome.path])
            outcome.status, outcome.reason = "membership", f"it marks the hard items of {full}"
    tables, stretches = [as_table(Record, [])], []
    for document in listed:
        if (table := records.get(document.path)) is not None:
            tables.append(_with_settings(table, document))
            fingerprint, spec = parts[document.document_id].fingerprint, document.spec
            settings = spec.option_counts, spec.task, spec.role == "examples"
            stretches.append(Stretch(document.document_id, len(table), fingerprint, *settings))
    return Output(
        {Record: pa.concat_tables(tables), DocumentOutcome: outcomes, Leftover: pa.concat_tables(leftovers)},
        {"stretches": stretches},
    )


def _outcome(document: Document, pages: Built, part: Built | None) -> tuple[str, str | None, int | None]:
    """Status, reason and page count."""
    if document.status != "ok":
        return document.status, document.reason, None
    # A file named like a key that prints whole questions is a paper of its own.
    if document.key_for and not (part and part.facts.get("with_options")):
        read = pages.parts[document.document_id].facts
        if "failure" in read:
            return "failed", read["failure"], None
        return "key", f"the answers to {document.key_for}", read["pages"]
    assert part
    if "failure" in part.facts:
        return "failed", part.facts["failure"], None
    if not part.count(Record):
        advice = "no questions were found; if it is a key, pair it with `keys` in the config"
        return "no items", advice, part.facts["pages"]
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
