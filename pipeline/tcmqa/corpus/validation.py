"""The schema filter. Every record is either kept or rejected with its place and reason."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jsonschema
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.corpus.identity import identify_choice, identify_open
from tcmqa.documents import catalogue
from tcmqa.extraction import extracted_records
from tcmqa.formats.interface import CHOICE_FORMATS
from tcmqa.formats.registry import decode_answer, open_formats
from tcmqa.project import Project, step
from tcmqa.storage.files import digest, remove
from tcmqa.storage.parquet import text_schema, with_column
from tcmqa.storage.stages import Output, Stage
from tcmqa.text.letters import LETTERS
from tcmqa.text.normalise import comparable
from tcmqa_schemas import load_schema

EXAM_TASK = "exam"
REJECTIONS = text_schema("document_id source_id stage reason text", page=pa.int32(), line=pa.int32())
_VERDICTS = text_schema("reason copy_id options_id arrangement")
_JUDGED = ["question", "options", "answer", "format", "task", "hints", "problem"]


@step
def valid_items(project: Project) -> Stage:
    extracted = extracted_records(project)
    specs = {document.document_id: document.spec for document in catalogue(project)}
    settings = {document_id: (spec.options, spec.task) for document_id, spec in specs.items()}
    inputs = {"records": extracted.fingerprint, "settings": settings, "schema": digest(load_schema("item"))}

    def build() -> Output:
        records = _with_tasks(extracted.table("records"))
        verdicts, start = [_VERDICTS.empty_table()], 0
        for document_id, size, fingerprint in extracted.facts["stretches"]:
            own = {"records": (fingerprint, size), "settings": settings[document_id], "schema": inputs["schema"]}
            judge = partial(judge_records, records.slice(start, size), specs[document_id].options)
            verdicts.append(project.stage(f"verdicts/{document_id}", own, judge).table("verdicts"))
            start += size
        for folder in (project.cache / "stages" / "verdicts").glob("*"):
            if folder.name not in specs:
                remove(folder)
        return _split(records, pa.concat_tables(verdicts))

    return project.stage("valid_items", inputs, build)


def _with_tasks(records: pa.Table) -> pa.Table:
    is_choice = pc.is_in(pc.fill_null(records["format"], CHOICE_FORMATS[0]), pa.array(CHOICE_FORMATS))
    return with_column(
        records, "task", pc.coalesce(records["task"], pc.if_else(is_choice, EXAM_TASK, records["format"]))
    )


def judge_records(records: pa.Table, option_count: int | None) -> Output:
    rows: list[tuple[str | None, ...]] = []
    for record in records.select(_JUDGED).to_pylist():
        is_choice = record["format"] is None or record["format"] in CHOICE_FORMATS
        reason = record["problem"] or (_choice_fault(record, option_count) if is_choice else _open_fault(record))
        if reason:
            rows.append((reason, None, None, None))
        elif is_choice:
            rows.append((None, *identify_choice(record["question"], record["options"])))
        else:
            rows.append((None, *identify_open(record["question"], record["task"], record["hints"])))
    columns = list(zip(*rows, strict=True)) or [()] * len(_VERDICTS)
    return Output({"verdicts": pa.table([list(column) for column in columns], schema=_VERDICTS)})


@cache
def _item_validator(fewest: int | None, most: int | None) -> Any:
    schema = load_schema("item")
    if fewest:
        schema["properties"]["options"] |= {"minItems": fewest, "maxItems": most}
    return jsonschema.Draft202012Validator(schema)


def _choice_fault(record: dict[str, Any], option_count: int | None) -> str | None:
    # A row that names its format is a task of its own kind, to which the exam's option count does not apply.
    counts = (option_count,) * 2 if option_count or not record["format"] else (2, len(LETTERS))
    item = {name: record[name] for name in ("question", "options", "answer") if record[name] is not None}
    if faults := sorted(_item_validator(*counts).iter_errors(item), key=lambda fault: fault.validator == "required"):
        return _plain_words(faults[0], record["options"])
    if not comparable(record["question"]):
        return "it has no question"
    if LETTERS.index(record["answer"][-1]) >= len(record["options"]):
        return f"its answer {record['answer']} is not among its {len(record['options'])} options"
    return None


def _plain_words(fault: Any, options: list[str]) -> str:
    path = list(fault.path)
    words: dict[str, Callable[[], str]] = {
        "required": lambda: "it has no answer",
        "minLength": lambda: f"option {LETTERS[path[1] % len(LETTERS)]} is empty" if path[1:] else "it has no question",
        "maxLength": lambda: f"its {path[0]} text is over {fault.validator_value} characters",
        "pattern": lambda: f"its answer {fault.instance} is not a set of letters",
    }
    if fault.validator in ("minItems", "maxItems"):
        return f"it has {len(options)} options, not {fault.validator_value}" if options else "it has no options"
    return words.get(fault.validator, lambda: fault.message)()


@cache
def _answer_validator(format_name: str) -> Any:
    return jsonschema.Draft202012Validator(dict(open_formats()[format_name].schema))


def _open_fault(record: dict[str, Any]) -> str | None:
    if not comparable(record["question"]):
        return "it has no question"
    faults = _answer_validator(record["format"]).iter_errors(decode_answer(record["format"], record["answer"]))
    fault = next(faults, None)
    return fault and f"its answer does not fit the format {record['format']}: {fault.message[:200]}"


def _split(records: pa.Table, verdicts: pa.Table) -> Output:
    for name in _VERDICTS.names:
        records = records.append_column(name, verdicts[name])
    reasons = pc.coalesce(records["problem"], records["reason"])
    rejections = [
        {
            **row,
            "stage": "extraction" if row["problem"] else "schema",
            "reason": row["problem"] or row["reason"],
            "text": _as_text(row),
        }
        for row in records.filter(reasons.is_valid()).to_pylist()
    ]
    valid = records.filter(reasons.is_null()).drop_columns(["problem", "reason"])
    return Output({"valid": _one_format_per_task(valid), "rejections": pa.Table.from_pylist(rejections, REJECTIONS)})


def _one_format_per_task(valid: pa.Table) -> pa.Table:
    """Scores of different formats cannot be averaged, so a task that mixes them is split."""
    formats = [None if name in CHOICE_FORMATS else name for name in valid["format"].to_pylist()]
    pairs = list(zip(valid["task"].to_pylist(), formats, strict=True))
    kinds = Counter(task for task, _ in set(pairs))
    return with_column(valid, "task", [f"{task}/{name}" if name and kinds[task] > 1 else task for task, name in pairs])


def _as_text(record: dict[str, Any]) -> str:
    options = [f"{letter}. {option}" for letter, option in zip(LETTERS, record["options"], strict=False)]
    return "\n".join([record["question"], *options])[:4000]
