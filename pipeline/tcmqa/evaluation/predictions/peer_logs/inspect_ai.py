"""Inspect's logs: .eval, which is a zip archive with a file for each sample, and .json."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from tcmqa.core import limits
from tcmqa.core.text.columns import cell_id, cell_text
from tcmqa.errors import InputError
from tcmqa.evaluation.predictions.peer_logs.archives import member_bytes
from tcmqa.evaluation.predictions.peer_logs.log_rows import (
    FAILED,
    LogRow,
    Outcome,
    Question,
    asking_turn,
    each_read,
)
from tcmqa.evaluation.predictions.peer_logs.model_outputs import outcome_of
from tcmqa.readers.tabular import Row

_ATTACHMENT = "attachment://"
_SAMPLE_FILE = re.compile(r"samples/.+_epoch_\d+\.json")
# How the choice scorer tells what was really asked and answered.
_SHUFFLED = re.compile(
    r"Choices were shuffled before .*? to the model:\s*(?P<options>.*)\nShuffled answer:\n(?P<answer>.*)", re.DOTALL
)


class _Header(NamedTuple):
    model: str
    run: str | None
    epochs: int
    remark: str | None


def read(path: Path) -> Iterator[LogRow]:
    """A row's line is its place among the log's samples."""
    if path.suffix.lower() != ".eval":
        limits.check_size(path, limits.JSON_BYTES)
        log = _parsed(path.read_bytes(), "it")
        yield from _rows(log, iter(log.get("samples") or ()))
        return
    limits.check_size(path, limits.TABLE_BYTES)
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise InputError("not a whole Inspect log: it is damaged, misnamed or still being written") from None
    with archive:
        members = {member.filename: member for member in archive.infolist()}  # one that was written again counts
        header = members.get("header.json") or members.get("_journal/start.json")
        if not header:
            raise InputError("not an Inspect log: it has no header")
        samples = (
            _parsed(member_bytes(archive, member), name)
            for name, member in members.items()
            if _SAMPLE_FILE.fullmatch(name)
        )
        yield from _rows(_parsed(member_bytes(archive, header), header.filename), samples)


def _parsed(data: bytes, name: str) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise InputError(f"{name} is not a JSON object")
    return value


def _rows(log: dict[str, Any], samples: Iterator[dict[str, Any]]) -> Iterator[LogRow]:
    status = log.get("status", "started")
    remark = None if status == "success" else f'the run did not finish: its status is "{status}"'
    try:
        task = log["eval"]
        header = _Header(str(task["model"]), task.get("run_id"), int(task["config"].get("epochs") or 1), remark)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("not an Inspect log: its header names no model and config") from None
    return each_read((Row(line, sample) for line, sample in enumerate(samples, 1)), partial(_reply, header))


def _reply(header: _Header, row: Row) -> Iterator[LogRow]:
    sample = row.values
    attachments = sample.get("attachments") or {}
    question = asking_turn(_resolved(sample["input"], attachments))
    messages, output = _resolved(_exchange(sample, header.model), attachments)
    prompt, outcome = asking_turn(messages, question), outcome_of(output)
    if sample.get("error") or sample.get("invalidation"):
        outcome = Outcome(problem=FAILED if sample.get("error") else "it is marked as invalid")
    elif shuffled := _shuffled(sample):
        # Where the call's record is missing or was rewritten too, only the scorer has kept the truth.
        prompt = f"{question}\n{shuffled['options']}"
        if re.fullmatch(r"ANSWER: \w.*", shuffled["answer"]) and outcome.output == outcome_of(sample["output"]).output:
            outcome = replace(outcome, output=shuffled["answer"])
    choices = [cell_text(choice) for choice in sample.get("choices") or ()]
    asked = Question(prompt or question, cell_id(sample.get("id")), question if choices else None, choices or None)
    epoch = int(sample.get("epoch", 1))
    yield LogRow(row.line, asked, outcome, epoch - 1, header.epochs, header.model, header.run, header.remark)


def _exchange(sample: dict[str, Any], model: str) -> list[Any]:
    """The messages and the output of the call that gave the answer. Solvers may rewrite the sample's own."""
    solving = takewhile(lambda event: event.get("type") not in ("scorer", "scorers"), sample.get("events") or ())
    calls = [event for event in solving if event["event"] == "model" and event["output"].get("choices")]
    final_id = _message_id(sample.get("output"))
    giving = [call for call in calls if final_id and _message_id(call["output"]) == final_id]
    giving = giving or [call for call in calls if call["model"] == model]
    if not giving:
        return [sample.get("messages") or [], sample.get("output")]
    call, pool = giving[-1], (sample.get("events_data") or {}).get("messages") or sample.get("message_pool") or []
    pooled = [message for start, end in call.get("input_refs") or () for message in pool[start:end]]
    return [call["input"] or pooled, call["output"]]


def _message_id(output: dict[str, Any] | None) -> str | None:
    return output["choices"][0]["message"].get("id") if output and output.get("choices") else None


def _shuffled(sample: dict[str, Any]) -> re.Match[str] | None:
    explanations = (score.get("explanation") or "" for score in (sample.get("scores") or {}).values())
    return next(filter(None, map(_SHUFFLED.match, explanations)), None)


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Long texts are stored once, and referred to."""
    if isinstance(value, str):
        return attachments[value.removeprefix(_ATTACHMENT)] if value.startswith(_ATTACHMENT) else value
    if isinstance(value, list):
        return [_resolved(part, attachments) for part in value]
    if isinstance(value, dict):
        return {name: _resolved(part, attachments) for name, part in value.items()}
    return value
