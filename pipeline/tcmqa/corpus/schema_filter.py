"""The schema filter. It applies the verifier's verdicts: a record goes on, held if doubted, or is rejected."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.stage import Part, Workbench, blocking, stage, warning
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import with_column
from tcmqa.corpus.decisions import LeftOutDecision
from tcmqa.corpus.known_keys import repairs
from tcmqa.corpus.left_out import rejection_of, with_rejection_ids, with_stretch_ids
from tcmqa.corpus.repairs import repaired
from tcmqa.corpus.valid_record import EXAM_TASK, ValidRecord, identity_of
from tcmqa.extraction.extracted_records import Stretch, extracted_records
from tcmqa.extraction.record import Record
from tcmqa.extraction.verifier.copied_keys import Keyed, copied_key_doubts
from tcmqa.extraction.verifier.verdict import verdict
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa_schemas.corpus import DocumentOutcome, Leftover, Rejection
from tcmqa_schemas.tables import TableRow, as_records, as_table, table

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


@blocking
def every_record_is_kept_or_rejected(built: Built, extracted_records: Built) -> list[str]:
    """Nothing is dropped without a recorded reason."""
    found = extracted_records.count(Record) + built.facts["added_by_repairs"]
    kept, rejected = built.count(ValidRecord), built.count(Rejection)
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
    files=[repairs],
    tables=[ValidRecord, Rejection, Leftover],
    checks=[every_record_is_kept_or_rejected, few_records_are_rejected],
)
def valid_items(work: Workbench, extracted_records: Built, repairs: list[LeftOutDecision]) -> Output:
    """One row per record that fits the item schema, or was repaired. The others are kept as rejections."""
    stretches = list(map(Stretch._make, extracted_records.facts["stretches"]))
    records = _with_roles(_with_tasks(extracted_records.table(Record)), stretches)
    parts = work.parts("Checking items", list(_judging(records, stretches)))
    judgements = [as_table(Judgement, []), *(part.table(Judgement) for part in parts.values())]
    paths = dict(extracted_records.columns(DocumentOutcome, "document_id", "path"))
    valid, rejected, reasons = _split(records, _with_copied_keys(pa.concat_tables(judgements), records, paths))
    rejections = with_rejection_ids(list(map(rejection_of, rejected, reasons)), paths)
    leftovers = with_stretch_ids(extracted_records.table(Leftover), records, paths)
    made = repaired(repairs, list(zip(rejections, rejected, strict=True)), leftovers, stretches)
    valid = pa.concat_tables([valid, as_table(ValidRecord, made.records)])
    remaining = [rejection for rejection in rejections if rejection.rejection_id not in made.used_ids]
    leftovers = leftovers.filter(pc.invert(pc.is_in(leftovers["stretch_id"], pa.array(made.used_ids, pa.string()))))
    added = len(made.records) - (len(rejections) - len(remaining))
    tables = {ValidRecord: _one_format_per_task(valid), Rejection: remaining, Leftover: leftovers}
    return Output(tables, {"added_by_repairs": added})


def _judging(records: pa.Table, stretches: list[Stretch]) -> Iterator[Part]:
    judged, start = records.select(_JUDGED), 0
    for stretch in stretches:
        own = judged.take(np.arange(start, start + stretch.size))  # a slice would be pickled with the whole table
        yield Part(stretch.document_id, stretch, partial(judge_records, own, stretch.option_counts), own.nbytes)
        start += stretch.size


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
            Judgement(found.rejection, found.doubts, found.remedy, *(() if found.rejection else identity_of(record)))
        )
    return Output({Judgement: rows})


def _split(records: pa.Table, judgements: pa.Table) -> tuple[pa.Table, list[ValidRecord], list[str]]:
    """The valid records, and the others with their reasons."""
    records = records.drop_columns(["doubts", "remedy"])
    for name in judgements.column_names:
        records = records.append_column(name, judgements[name])
    reasons = pc.coalesce(records["problem"], records["reason"])
    records = records.append_column("also_right", pa.repeat("", len(records)))
    records = as_table(ValidRecord, records.append_column("repaired_from", pa.nulls(len(records), pa.string())))
    rejected = as_records(ValidRecord, records.filter(reasons.is_valid()))
    return records.filter(reasons.is_null()), rejected, reasons.drop_null().to_pylist()


def _one_format_per_task(valid: pa.Table) -> pa.Table:
    """Scores of different formats cannot be averaged, so a task that mixes them is split."""
    formats = [None if name in CHOICE_FORMATS else name for name in valid["format"].to_pylist()]
    pairs = list(zip(valid["task"].to_pylist(), formats, strict=True))
    kinds = Counter(task for task, _ in set(compress(pairs, pc.invert(valid["is_example"]).to_pylist())))
    return with_column(valid, "task", [f"{task}/{name}" if name and kinds[task] > 1 else task for task, name in pairs])
