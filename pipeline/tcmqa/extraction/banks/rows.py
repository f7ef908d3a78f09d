"""Turn a bank's rows into records."""

import json
from collections.abc import Iterable
from typing import Any

from tcmqa.core.config import SourceSpec
from tcmqa.errors import InputError
from tcmqa.extraction.banks.choice_rows import ChoiceRow, read_choice
from tcmqa.extraction.banks.column_names import VAGUE_QUESTION_COLUMNS, bank_columns
from tcmqa.extraction.banks.linglan import full_set_of, linglan_task
from tcmqa.extraction.banks.numeric_answers import settle_numbers
from tcmqa.extraction.banks.option_rows import with_option_rows_joined
from tcmqa.extraction.banks.other_answers import (
    columns_setting,
    suggest_remedy,
    take_bracketed_answers,
    take_marked_answers,
)
from tcmqa.extraction.banks.placeholders import drop_placeholders
from tcmqa.extraction.banks.questions import add_cases_and_pictures, strip_numbers
from tcmqa.extraction.banks.row_spans import choice_spans, open_spans
from tcmqa.extraction.banks.spreadsheet_damage import spreadsheet_damage
from tcmqa.extraction.banks.stated_items import text_of
from tcmqa.extraction.banks.stated_rows import StatedRow, stated_rows
from tcmqa.extraction.record import Record
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.formats.registry import encode_answer, format_names, open_formats
from tcmqa.readers.documents.catalogue import Document
from tcmqa.readers.tabular import cell_id, cell_text, read_rows, split_list


def bank_records(document: Document) -> list[Record]:
    spec = document.spec
    if not spec.header and "question" not in spec.columns:
        raise InputError(
            'with `header = false`, name its columns by letter: columns = { question = "B", answer = "H" }'
        )
    columns = bank_columns(spec)
    rows = read_rows(document.file, columns, spec.encoding, spec.header)
    stated = with_option_rows_joined([each for row in rows for each in stated_rows(row, columns)])
    _check_for_questions(stated)
    records = row_records(document.document_id, stated, spec, "bank")
    has_answer_column = any("answer" in row.plan for row in stated)
    is_hard_set = full_set_of(document.path) is not None
    for row, record in zip(stated, records, strict=True):
        record.number = None  # a bank's numbers join nothing, and need not run on
        record.hard |= is_hard_set and not row.row.problem
        if record.options and not (record.answer or record.problem or has_answer_column):
            record.problem = "it has no answer: no column is known to hold one"
    return records


def _check_for_questions(stated: list[StatedRow]) -> None:
    first = next((row for row in stated if row.row.values and not row.row.problem), None)
    if not first or any(row.fields.get("question") not in (None, "") for row in stated):
        return
    cause = "no column holds the question"
    if "question" in first.plan:
        cause = "the question is withheld or empty in every row"
    raise InputError(
        f"{cause}; the columns are {', '.join(list(first.row.values)[:12])}. "
        'Name it in the config: [sources."…"] columns = { question = "…", answer = "…" }'
    )


def row_records(document_id: str, stated: Iterable[StatedRow], spec: SourceSpec, extractor: str) -> list[Record]:
    """One record for each row of a bank, or of a document's tables."""
    records, choices, others = [], [], []
    for row in stated:
        record = _described(Record(document_id, row.row.page, row.row.line, extractor), row, spec)
        records.append(record)
        try:
            if row.row.problem:
                record.question, record.problem = row.row.values["text"], row.row.problem
                others.append((row, record))
            elif record.format is None or record.format in CHOICE_FORMATS:
                choices.append(ChoiceRow(row, record))
                read_choice(choices[-1])
            else:
                others.append((row, record))
                _as_open(record, row.fields, spec)
        except InputError as error:
            record.question, record.problem = record.question or cell_text(row.fields.get("question")), str(error)
    for record, number in zip(records, strip_numbers(records), strict=True):
        record.number = number
    _settle(choices, spec)
    for choice in choices:
        choice.record.spans = choice_spans(choice)
    for row, record in others:
        record.spans = open_spans(row, record)
    return records


def _described(record: Record, row: StatedRow, spec: SourceSpec) -> Record:
    if row.row.problem:
        return record
    fields = row.fields
    record.answer_document_id, record.answer_page, record.answer_line = record.document_id, record.page, record.line
    record.source_id = cell_id(fields.get("id"))
    record.explanation = text_of(fields.get("explanation")) or None
    record.difficulty = cell_text(fields.get("difficulty")) or None
    record.subject = cell_text(fields.get("subject")) or None
    record.task = cell_text(fields.get("task")) or None
    record.tags = list(row.tags.items())
    record.hard = fields.get("hard") is True
    record.format = cell_text(fields.get("format")).lower() or spec.format or linglan_task(record.task or "")[0]
    if row.row.shown:
        record.doubts = list(dict.fromkeys(cell.doubt for cell in row.cells if cell.doubt))
    return record


def _settle(choices: list[ChoiceRow], spec: SourceSpec) -> None:
    """What one row leaves open, and the others may tell."""
    readable = [row for row in choices if not row.record.problem]
    settle_numbers(readable, spec.answer_base)
    take_bracketed_answers(readable)
    drop_placeholders([row.record for row in readable])
    if spec.marked_answers:
        take_marked_answers(readable)
    suggest_remedy(choices, spec)
    add_cases_and_pictures(choices)
    for row in readable:
        _doubt_vague_question(row, spec)
        if not row.record.doubts and (damage := spreadsheet_damage(row.record.question, row.record.options)):
            row.record.doubts.append(damage)


def _doubt_vague_question(row: ChoiceRow, spec: SourceSpec) -> None:
    """Of `title` and `content`, either may be the question."""
    column, values = row.stated.plan.get("question"), row.stated.row.values
    vague = VAGUE_QUESTION_COLUMNS.split()
    if "question" in spec.columns or not isinstance(column, str) or column.lower() not in vague:
        return
    for other in values:
        if other.lower() in vague and cell_text(values[other]) not in cell_text(values[column]):
            row.record.doubts.append(f"two columns may hold its question: {column} and {other}")
            row.record.remedy = columns_setting(spec, "question", column)


def _as_open(record: Record, fields: dict[str, Any], spec: SourceSpec) -> None:
    if record.format is None or record.format not in format_names():
        raise InputError(f'"{record.format}" is not a format; known are {", ".join(format_names())}')
    asks_for = cell_text(fields.get("asks_for")) or spec.asks_for or linglan_task(record.task or "")[1]
    record.question = text_of(fields.get("question"), keep_markup=True)  # its gold may quote it as it is stored
    hints = {"asks_for": asks_for, "entity_types": split_list(fields.get("entity_types")) or spec.entity_types}
    if any(hints.values()):
        record.hints = json.dumps({name: hint for name, hint in hints.items() if hint}, ensure_ascii=False)
    try:
        gold = open_formats()[record.format].gold(fields.get("answer"))
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"its answer is not one of the format {record.format}: {error}") from None
    if gold in (None, "", [], {}):
        raise InputError("its gold answer is empty")
    record.answer = encode_answer(record.format, gold)
