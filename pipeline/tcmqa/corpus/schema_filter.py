"""The schema filter. It applies the verifier's verdicts: a record goes on, held if doubted, or is rejected."""

from collections import Counter, defaultdict
from functools import partial
from itertools import compress
from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.stage import Workbench, blocking, stage, warning
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import with_column
from tcmqa.core.text.letters import LETTERS
from tcmqa.corpus.identity import Identity, identify_choice, identify_open
from tcmqa.extraction.extracted_records import Stretch, extracted_records
from tcmqa.extraction.record import Record
from tcmqa.extraction.verifier.copied_keys import Keyed, copied_key_doubts
from tcmqa.extraction.verifier.verdict import verdict
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa_schemas.corpus import DocumentOutcome, Rejection
from tcmqa_schemas.spans import ANSWER, read_spans
from tcmqa_schemas.tables import PRIVATE, TableRow, as_records, as_table, table

EXAM_TASK = "exam"
_PLACE = ["document_id", "page", "line", "extractor"]
_JUDGED = [
    *_PLACE,
    "question",
    "options",
    "answer",
    "explanation",
    "format",
    "task",
    "hints",
    "problem",
    "doubts",
    "remedy",
]
_MANY_REJECTED = 0.1  # of a document's records


@table("judgements")
class Judgement(TableRow):
    """What the filter says of a record"""

    reason: Annotated[str | None, "Why it is rejected"]
    doubts: Annotated[list[str], "Why it is held"]
    remedy: Annotated[str | None, "A setting of its source that would recover it"]
    copy_id: Annotated[str, "The id of its text as printed"] = ""
    options_id: Annotated[str, "The same for the same set of options"] = ""
    arrangement: Annotated[str, "Each printed option's letter in sorted order"] = ""


@table("valid")
class ValidRecord(Record):
    """A record that fits the item schema"""

    copy_id: Annotated[str, "The id of its text as printed"] = ""
    options_id: Annotated[str, "The same for the same set of options", PRIVATE] = ""
    arrangement: Annotated[str, "Each printed option's letter in sorted order", PRIVATE] = ""
    is_example: Annotated[bool, "Whether its source is set aside for solved examples"] = False


@blocking
def every_record_is_kept_or_rejected(built: Built, extracted_records: Built) -> list[str]:
    """Nothing is dropped without a recorded reason."""
    found, kept, rejected = extracted_records.count(Record), built.count(ValidRecord), built.count(Rejection)
    if found != kept + rejected:
        return [f"{found} records, but {kept} kept and {rejected} rejected"]
    unexplained = [row for row in built.rows(Rejection) if not row.reason]
    return [f"the rejection at page {row.page}, line {row.line} has no reason" for row in unexplained]


@warning
def few_records_are_rejected(built: Built, extracted_records: Built) -> list[str]:
    """No source loses more than a tenth of its records."""
    paths = dict(extracted_records.columns(DocumentOutcome, "document_id", "path"))
    reasons = defaultdict(list)
    for document_id, reason in built.columns(Rejection, "document_id", "reason"):
        reasons[document_id].append(reason)
    found = []
    for stretch in map(Stretch._make, extracted_records.facts["stretches"]):
        own = reasons[stretch.document_id]
        if len(own) > _MANY_REJECTED * stretch.size:
            commonest = Counter(own).most_common(1)[0][0]
            found.append(f"{paths[stretch.document_id]}: {len(own)} of {stretch.size} rejected, most as {commonest}")
    return found


@stage(
    reads=[extracted_records],
    tables=[ValidRecord, Rejection],
    checks=[every_record_is_kept_or_rejected, few_records_are_rejected],
)
def valid_items(work: Workbench, extracted_records: Built) -> Output:
    """One row per record that fits the item schema. The others are kept as rejections, with place and reason."""
    stretches = list(map(Stretch._make, extracted_records.facts["stretches"]))
    records = _with_roles(_with_tasks(extracted_records.table(Record)), stretches)
    judgements, start = [as_table(Judgement, [])], 0
    for stretch in stretches:
        judge = partial(judge_records, records.slice(start, stretch.size), stretch.option_counts)
        judgements.append(work.part(stretch.document_id, stretch, judge).table(Judgement))
        start += stretch.size
    paths = dict(extracted_records.columns(DocumentOutcome, "document_id", "path"))
    return _split(records, _with_copied_keys(pa.concat_tables(judgements), records, paths))


def _with_copied_keys(judgements: pa.Table, records: pa.Table, paths: dict[str, str]) -> pa.Table:
    """The one doubt that takes more than one document to see."""
    columns = [
        records[name].to_pylist() for name in ("document_id", "number", "answer", "question", "options", "format")
    ]
    documents = defaultdict(list)
    for row, (document_id, *read, format_) in enumerate(zip(*columns, strict=True)):
        if format_ is None or format_ in CHOICE_FORMATS:
            documents[paths[document_id]].append(Keyed(row, *read))
    doubts = judgements["doubts"].to_pylist()
    for row, found in copied_key_doubts(documents).items():
        doubts[row] += found
    return with_column(judgements, "doubts", doubts)


def _with_tasks(records: pa.Table) -> pa.Table:
    is_choice = pc.is_in(pc.fill_null(records["format"], CHOICE_FORMATS[0]), pa.array(CHOICE_FORMATS))
    return with_column(
        records, "task", pc.coalesce(records["task"], pc.if_else(is_choice, EXAM_TASK, records["format"]))
    )


def _with_roles(records: pa.Table, stretches: list[Stretch]) -> pa.Table:
    set_aside = pa.array([stretch.document_id for stretch in stretches if stretch.holds_examples], pa.string())
    return records.append_column("is_example", pc.is_in(records["document_id"], set_aside))


def judge_records(records: pa.Table, option_counts: list[int]) -> Output:
    rows = []
    for values in records.select(_JUDGED).to_pylist():
        record = Record(**values)
        found = verdict(record, option_counts)
        rows.append(
            Judgement(found.rejection, found.doubts, found.remedy, *(() if found.rejection else _identity(record)))
        )
    return Output({Judgement: rows})


def _identity(record: Record) -> Identity:
    if record.is_choice:
        return identify_choice(record.question, record.options)
    return identify_open(record.question, record.task or "", record.hints)


def _split(records: pa.Table, judgements: pa.Table) -> Output:
    records = records.drop_columns(["doubts", "remedy"])
    for name in judgements.column_names:
        records = records.append_column(name, judgements[name])
    reasons = pc.coalesce(records["problem"], records["reason"])
    rejected = as_records(Record, records.filter(reasons.is_valid()))
    rejections = list(map(rejection_of, rejected, reasons.drop_null().to_pylist()))
    return Output({ValidRecord: _one_format_per_task(records.filter(reasons.is_null())), Rejection: rejections})


def _one_format_per_task(valid: pa.Table) -> pa.Table:
    """Scores of different formats cannot be averaged, so a task that mixes them is split."""
    formats = [None if name in CHOICE_FORMATS else name for name in valid["format"].to_pylist()]
    pairs = list(zip(valid["task"].to_pylist(), formats, strict=True))
    kinds = Counter(task for task, _ in set(compress(pairs, pc.invert(valid["is_example"]).to_pylist())))
    return with_column(valid, "task", [f"{task}/{name}" if name and kinds[task] > 1 else task for task, name in pairs])


def rejection_of(record: Record, reason: str, step: str = "schema") -> Rejection:
    options = [f"{letter}. {option}" for letter, option in zip(LETTERS, record.options, strict=False)]
    text = "\n".join([record.question, *options])[:4000]
    step = "extraction" if record.problem else step
    has_own_answer = record.answer_document_id == record.document_id
    spans = [span for span in read_spans(record.spans) if span.role != ANSWER or (has_own_answer and span.is_exact)]
    place = record.document_id, record.page, record.line
    return Rejection(*place, reason, text, step, record.source_id, record.remedy, spans)
