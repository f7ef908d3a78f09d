"""Records that the maintainer made from rejections and from leftover text. Each keeps the place of what it repairs."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from tcmqa.core.text.letters import LETTERS, parse_letters
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.decisions import LeftOutDecision
from tcmqa.corpus.left_out import place_name
from tcmqa.corpus.valid_record import EXAM_TASK, ValidRecord, identity_of
from tcmqa.errors import UsageError
from tcmqa.extraction.extracted_records import Stretch
from tcmqa.extraction.verifier import schema
from tcmqa.formats.registry import encode_answer, format_names, open_formats
from tcmqa_schemas.corpus import Leftover, Rejection
from tcmqa_schemas.spans import ANSWER
from tcmqa_schemas.tables import as_records

REPAIR = "repair"


@dataclass
class Repaired:
    records: list[ValidRecord] = field(default_factory=list)
    used_ids: set[str] = field(default_factory=set)


def repaired(
    repairs: list[LeftOutDecision],
    rejected: list[tuple[Rejection, ValidRecord]],
    leftovers: pa.Table,
    documents: list[Stretch],
) -> Repaired:
    """A repair of what is no longer left out makes nothing, and is reported with the other decisions."""
    made = Repaired()
    if not repairs:
        return made
    left_out = [(str(rejection.rejection_id), rejection.text, record) for rejection, record in rejected]
    left_out += _stretches(leftovers, documents)
    by_id = {own_id: (own_id, record) for own_id, _, record in left_out}
    by_place = {place_name(r.document_id, r.page, r.line, text): (own_id, r) for own_id, text, r in left_out}
    for repair in repairs:
        if found := by_id.get(repair.id) or by_place.get(repair.place or ""):
            try:
                made.records.append(repaired_record(found[1], repair))
            except UsageError as error:
                raise UsageError(f"decisions.toml: the repair of {repair.id} is no item: {error}") from None
            made.used_ids.add(found[0])
    return made


def _stretches(leftovers: pa.Table, documents: list[Stretch]) -> list[tuple[str, str, ValidRecord]]:
    settings = {document.document_id: document for document in documents}
    grouped: dict[str, list[Leftover]] = {}
    for line in as_records(Leftover, leftovers.filter(leftovers["stretch_id"].is_valid())):
        grouped.setdefault(str(line.stretch_id), []).append(line)
    stretches = []
    for stretch_id, lines in grouped.items():
        first, document = lines[0], settings[lines[0].document_id]
        record = ValidRecord(first.document_id, first.page, first.line, REPAIR, task=document.task or EXAM_TASK)
        record.is_example = document.holds_examples
        record.spans = [span for line in lines for span in line.spans]
        stretches.append((stretch_id, "\n".join(line.text for line in lines), record))
    return stretches


def repaired_record(read: ValidRecord, repair: LeftOutDecision) -> ValidRecord:
    """The maintainer has seen it, so any number of options will do and nothing is doubted."""
    if read.format not in (None, *format_names()):
        raise UsageError(f'"{read.format}" is not a format')
    record = replace(read, extractor=REPAIR, question=repair.question, options=repair.options, repaired_from=repair.id)
    record.problem, record.doubts, record.remedy, record.warnings = None, [], None, []
    record.answer, record.also_right = _stored_answer(record, repair), repair.also_right
    if fault := schema.fault(record, list(schema.POSSIBLE_COUNTS)):
        raise UsageError(fault)
    if beyond := set(repair.also_right) - set(LETTERS[: len(record.options)]):
        raise UsageError(f"it has no option {min(beyond)}")
    if record.answer != read.answer or _has_moved_options(read, record):
        record.spans = [span for span in read.spans if span["role"] != ANSWER]
        record.answer_document_id, record.answer_page, record.answer_line, record.answer_boxes = None, None, None, []
    if _has_moved_options(read, record):
        record.source_id = None  # replies to the bank's row would be read in other letters
    record.copy_id, record.options_id, record.arrangement = identity_of(record)
    return record


def _stored_answer(record: ValidRecord, repair: LeftOutDecision) -> str:
    if record.is_choice:
        return parse_letters(repair.answer or "") or repair.answer or ""
    assert record.format
    if repair.options:
        raise UsageError(f"an item of the format {record.format} has no options")
    return encode_answer(record.format, open_formats()[record.format].gold(repair.answer))


def _has_moved_options(read: ValidRecord, record: ValidRecord) -> bool:
    before, after = (list(map(comparable, one.options)) for one in (read, record))
    return any(text and text in before and before[at : at + 1] != [text] for at, text in enumerate(after))
