"""Read a file of replies made elsewhere, a table or a tool's log, into rows for the reply store."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.storage.parquet import text_schema, with_column
from tcmqa.core.text.columns import structured
from tcmqa.core.text.letters import parse_letters
from tcmqa.core.text.normal_forms import name_key
from tcmqa.errors import InputError
from tcmqa.evaluation.predictions.peer_logs.log_rows import FAILED, LogRow
from tcmqa.evaluation.predictions.peer_logs.tools import tool_of
from tcmqa.extraction.banks.column_names import QUESTION_COLUMNS
from tcmqa.extraction.banks.stated_items import stated_item
from tcmqa.inference.engines.interface import TOP_LOGPROBS, Setup
from tcmqa.inference.engines.server import providers
from tcmqa.inference.reply_store import REPLY_FIELDS, storable
from tcmqa.readers.tabular import Columns, Row, cell_id, cell_text, read_rows
from tcmqa.readers.tabular.row_readers import open_parquet
from tcmqa.readers.tabular.workbooks import SHEET_SUFFIXES

_COLUMNS = QUESTION_COLUMNS | {
    "id": "item_id id item question_id qid 编号 题号",
    "source": "source",
    "output": "output model_output response reply prediction completion generated_text candidate 模型输出 输出 回复",
    "logprobs": "logprobs top_logprobs",
    "protocol": "protocol",
    "rotation": "rotation",
    "sample": "sample",
    "samples": "samples",
    "finish": "finish finish_reason",
    "shared_request": "shared_request",
    "error": "error error_message exception",
    "reasoning": "reasoning reasoning_content thinking",
    "input_tokens": "input_tokens prompt_tokens",
    "output_tokens": "output_tokens completion_tokens",
}
# Stored with the rows. Raise it when they are read differently, or the old reading would stay in use.
READER_VERSION = 4
# How pandas and spreadsheets write a missing value as text.
_NOT_A_NUMBER = ("nan", "null", "#n/a", "<na>")
# What scripts write in place of a reply: ERROR, or the message of the openai package's exception.
_WRITTEN_ERROR = r"^\s*(?:\[?ERROR\b|Error code: \d{3} |(?:Request timed out|Connection error)\.\s*$)"
_NO_ERROR = ("", "none", "false", "0", "no", "na", "n/a", "-", "{}", "[]", *_NOT_A_NUMBER)
# A cell of a sheet that holds a tool's nested lists, or a server's whole response.
_WRITTEN_STRUCTURE = r"""^\s*(?:\[\s*[\[(]|\{[^{}]*["']choices["']:\s*\[\s*\{)"""
# Other names that scripts give to a model's reply, beside a training set's own `output`.
_MAY_HOLD_REPLIES = re.compile(r"pred|generat|(?:model|llm).*(?:answer|output|res|reply)|预测|生成|模型.*(?:答|出|回)")
_TEXT_KEYS = ("content", "text")
_ANSWER_KEYS = ("answer", "答案")
_LABELS = ("source", "protocol", "shared_request")
RECORDED = text_schema(
    "id source question protocol problem remark prompt tool model run shared_request",
    options=pa.list_(pa.string()),
    ranked=pa.list_(pa.string()),
    line=pa.int32(),
    rotation=pa.int32(),
    sample=pa.int32(),
    samples=pa.int32(),
    names_one=pa.bool_(),
    is_structured=pa.bool_(),
    reader_version=pa.int32(),
    **dict(REPLY_FIELDS),
)


def read_replies(path: Path, mapping: Mapping[Any, str | list[str]]) -> pa.Table:
    """A tool's log is read as that tool writes it, unless the user says which column holds the replies."""
    tool = None if "output" in mapping else tool_of(path)
    if tool:
        table = _as_table(_logged(row, tool.name) for row in tool.read(path))
    else:
        table = _read_table(path, Columns(_COLUMNS, mapping))
    _check_holds_a_reply(table)
    return with_column(table, "reader_version", pa.repeat(READER_VERSION, len(table)))


def _as_table(rows: Iterator[dict[str, Any]]) -> pa.Table:
    batches = [RECORDED.empty_table()]
    while batch := list(islice(rows, 20_000)):
        batches.append(pa.Table.from_pylist(batch, RECORDED))
    return pa.concat_tables(batches)


def _check_holds_a_reply(table: pa.Table) -> None:
    """An empty reply among others is a wrong one. Nothing but empty ones is a column that holds no replies."""
    shows_one = [
        pc.match_substring_regex(table["output"], r"\S"),
        pc.not_equal(table["finish"], "stop"),
        table["reasoning"].is_valid(),
        table["tokens"].is_valid(),
    ]
    if any(pc.any(column).as_py() for column in shows_one):
        return
    if failed := table.select(["line", "problem"]).drop_null()[:1].to_pylist():
        raise InputError(f"it holds no reply. Line {failed[0]['line']}: {failed[0]['problem']}")
    raise InputError("it holds no reply: " + ("every output is empty" if len(table) else "it has no rows"))


def _logged(row: LogRow, tool: str) -> dict[str, Any]:
    asked, outcome = row.asked, row.outcome
    texts = {"id": asked.id, "question": asked.question, "prompt": asked.prompt, "model": row.model, "run": row.run}
    recorded: dict[str, Any] = {name: storable(str(text)) for name, text in texts.items() if text}
    recorded |= {"tool": tool, "line": row.line, "remark": row.remark, "options": asked.options}
    recorded |= {"sample": _count(row.sample), "samples": _count(row.samples), "names_one": outcome.names_one}
    if outcome.problem:
        return recorded | {"problem": storable(outcome.problem)}
    recorded["ranked"] = outcome.ranked and list(map(storable, outcome.ranked))
    recorded["setup"] = Setup(library=" ".join(filter(None, (tool, outcome.method)))).as_json()
    try:
        return recorded | _reply(vars(outcome), *_outcome(vars(outcome), is_sheet=False))
    except InputError as error:
        return recorded | {"problem": str(error)}


def _read_table(path: Path, columns: Columns) -> pa.Table:
    if path.suffix.lower() == ".parquet" and (table := _read_columns(path, columns)) is not None:
        return table
    return _as_table(_table_rows(path, columns))


def _table_rows(path: Path, columns: Columns) -> Iterator[dict[str, Any]]:
    is_sheet, has_output = path.suffix.lower() in SHEET_SUFFIXES, False
    for row in read_rows(path, columns):
        recorded = _recorded(row, columns, is_sheet)
        if not has_output and "output" in columns.plan(row.values):
            has_output = True
            recorded["remark"] = _doubt_about_the_column(list(row.values), columns)
        yield recorded
    if not has_output:
        raise InputError('no column holds the replies; name it `output`, or map it: columns = { output = "…" }')


def _doubt_about_the_column(header: list[str], columns: Columns) -> str | None:
    """In a training set's layout, `output` holds the key, and a model that is read from it is always right."""
    chosen = columns.plan(header).get("output")
    if not chosen or columns.is_mapped("output"):
        return None
    unknown = [name for name in header if not columns.knows(name) and _MAY_HOLD_REPLIES.search(name_key(name))]
    if rivals := columns.rivals("output", header) + unknown:
        doubt = f'"{rivals[0]}" could hold them too'
    elif chosen == "output" and {"instruction", "input"} <= set(header):
        doubt = "in a training set's layout that holds the key"
    else:
        return None
    return f'replies are read from the column "{chosen}", but {doubt}. Say which does: columns = {{ output = "…" }}'


def _recorded(row: Row, columns: Columns, is_sheet: bool) -> dict[str, Any]:
    fields = columns.fields(row.values)
    recorded: dict[str, Any] = {name: cell_text(fields.get(name)) or None for name in _LABELS}
    recorded |= {"id": cell_id(fields.get("id")), "line": row.line, "problem": row.problem}
    recorded |= {name: _count(fields[name]) for name in ("rotation", "sample", "samples") if name in fields}
    if row.problem:
        return recorded
    try:
        outcome = _outcome(fields, is_sheet)
        recorded["question"], recorded["options"] = stated_item(fields)
        return recorded | _reply(fields, *outcome)
    except InputError as error:
        return recorded | {"problem": str(error)}


def _reply(fields: dict[str, Any], output: str, finish: str) -> dict[str, Any]:
    top = _top_tokens(fields.get("logprobs"))
    return {
        "output": output,
        "finish": finish,
        "is_structured": _is_structured(fields.get("output")) or None,
        "tokens": [token for token, _ in top] or None,
        "logprobs": [value for _, value in top] or None,
        "reasoning": cell_text(fields.get("reasoning")) or None,
        **{name: _count(fields.get(name)) for name in ("input_tokens", "output_tokens")},
    }


def _unwrapped(given: Any) -> Any:
    """The text of a chat message."""
    if isinstance(given, dict):
        return next((given[key] for key in _TEXT_KEYS if isinstance(given.get(key), str)), given)
    return given


def _is_structured(given: Any) -> bool:
    """Whether it is data in which no answer to a choice item can be told. An open format may well read it."""
    given = _unwrapped(given)
    if isinstance(given, str):
        return bool(re.match(_WRITTEN_STRUCTURE, given)) and _is_structure_in_text(given)
    if isinstance(given, dict):
        return not any(given.get(key) is not None and not _is_structured(given[key]) for key in _ANSWER_KEYS)
    if not isinstance(given, list):
        return given is not None
    if len(given) == 1:
        return _is_structured(given[0])
    # ["A", "C"] names two options; ["A", "C", "A"] is several replies.
    return not all(isinstance(part, str) and len(part) == 1 for part in given) or not parse_letters("".join(given))


def _is_structure_in_text(text: str) -> bool:
    parsed = structured(text)
    return not isinstance(parsed, str) and _is_structured(parsed)


def _outcome(fields: dict[str, Any], is_sheet: bool) -> tuple[str, str]:
    """The reply and how it ended. An empty reply is a wrong one; a failed request raises, and is never scored."""
    given, finish = _unwrapped(fields.get("output")), cell_text(fields.get("finish")).lower()
    text = storable(given if isinstance(given, str) else cell_text(given))
    if finish == "too_long":
        return text, "too_long"
    if finish == "refused" or finish in providers.FILTERED:
        return text, "refused"
    has_error = (cell_id(fields.get("error")) or "").lower() not in _NO_ERROR
    if has_error or finish in providers.GAVE_UP or re.match(_WRITTEN_ERROR, text):
        raise InputError(FAILED)
    is_null = given == "None" if is_sheet else given is None
    if is_null or str(given).strip().lower() in _NOT_A_NUMBER:
        raise InputError("it has no output")
    return text, "length" if finish in providers.CUT_OFF else "stop"


def _count(value: Any) -> int | None:
    text = cell_id(value) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _top_tokens(given: Any) -> list[tuple[str, float]]:
    given = structured(given)
    if not isinstance(given, dict | list) and not cell_text(given):
        return []
    try:
        entries = given.items() if isinstance(given, dict) else given
        pairs = [(entry["token"], entry["logprob"]) if isinstance(entry, dict) else entry for entry in entries]
        top = [(storable(str(token)), float(value)) for token, value in pairs if value is not None]
    except (KeyError, TypeError, ValueError):
        raise InputError("its logprobs are not a mapping from token to log-probability") from None
    if any(value > 1e-3 or math.isnan(value) for _, value in top):
        raise InputError("its logprobs are not log-probabilities, which are at most 0")
    return sorted(top, key=lambda pair: -pair[1])[:TOP_LOGPROBS]


def _read_columns(path: Path, columns: Columns) -> pa.Table | None:
    """Whole columns at once, for the plain layout that large files have. None if the file needs reading by row."""
    with open_parquet(path) as file:
        plan = columns.plan(file.schema_arrow.names)
        if _doubt_about_the_column(file.schema_arrow.names, columns):
            return None
        if not {"id", "output"} <= set(plan) <= {"id", "source", "output", "logprobs", "sample"} or not all(
            column in file.schema_arrow.names for column in plan.values()
        ):
            return None
        try:
            table = file.read(list(plan.values()))
            found = {name: table[column].combine_chunks() for name, column in plan.items()}
            top, sample = found.pop("logprobs", None), found.pop("sample", None)
            if not _is_text(found["output"].type) or not (sample is None or pa.types.is_integer(sample.type)):
                return None
            found = {name: values.cast(pa.string()) for name, values in found.items()}
            if sample is not None:
                found["sample"] = sample.cast(pa.int32())
        except (pa.ArrowException, OSError):
            return None
    needs_a_look = f"{_WRITTEN_ERROR}|{_WRITTEN_STRUCTURE}|^(?i:{'|'.join(_NOT_A_NUMBER)})$"
    if found["output"].null_count or pc.any(pc.match_substring_regex(found["output"], needs_a_look)).as_py():
        return None
    if top is not None:
        is_plain = pa.types.is_map(top.type) and pa.types.is_floating(top.type.item_type) and not top.items.null_count
        if (
            not is_plain
            or np.diff(top.offsets).max(initial=0) > TOP_LOGPROBS
            or not (top.items.to_numpy() <= 1e-3).all()
        ):
            return None
        found["tokens"] = pa.ListArray.from_arrays(top.offsets, top.keys.cast(pa.string()))
        found["logprobs"] = pa.ListArray.from_arrays(top.offsets, top.items.cast(pa.float64()))
    found |= {
        "id": pc.utf8_trim_whitespace(found["id"]),
        "line": np.arange(1, len(table) + 1),
        "finish": pa.repeat("stop", len(table)),
    }
    return pa.table([found.get(column.name, pa.nulls(len(table), column.type)) for column in RECORDED], schema=RECORDED)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view()) or pa.types.is_dictionary(kind)
