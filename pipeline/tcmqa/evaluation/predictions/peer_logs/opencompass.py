"""OpenCompass's predictions/MODEL/DATASET.json, and results whose details hold the prompts."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tcmqa.core import limits
from tcmqa.core.text.columns import Columns
from tcmqa.errors import InputError
from tcmqa.evaluation.predictions.peer_logs.likelihoods import likeliest, shared_start
from tcmqa.evaluation.predictions.peer_logs.log_rows import (
    FAILED,
    LogRow,
    Outcome,
    Question,
    asking_turn,
    each_read,
)
from tcmqa.readers.tabular import Row, read_rows

_COLUMNS = Columns({"own": "origin_prompt prediction gold idx in-context-examples"})
_UNFINISHED = "the run did not finish: this is the file that OpenCompass resumes from"
_POST_PROCESSED = "results hold what OpenCompass took from each reply; the raw replies are in predictions/"
_LAST_BREAK = re.compile(r".*[:：\n]", re.DOTALL)


def read(path: Path) -> Iterator[LogRow]:
    return each_read(read_rows(path, _COLUMNS), _prediction)


def read_results(path: Path) -> Iterator[LogRow]:
    """A row's line is its place among the details."""
    limits.check_size(path, limits.JSON_BYTES)
    try:
        details = json.loads(path.read_bytes())["details"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"not valid as OpenCompass's results: {error}") from None
    listed = [
        entry for entry in (details.values() if isinstance(details, dict) else details) if isinstance(entry, dict)
    ]
    return each_read((Row(line, entry) for line, entry in enumerate(listed, 1)), _detail)


def _prediction(row: Row) -> Iterator[LogRow]:
    values = row.values
    if scored := [entry for name, entry in values.items() if name.startswith("label: ")]:
        yield _by_perplexity(row.line, scored)
        return
    asked, given = Question(asking_turn(values["origin_prompt"])), values["prediction"]
    remark = _UNFINISHED if "idx" in values else None
    if not isinstance(given, list):
        yield LogRow(row.line, asked, _outcome(given, values), remark=remark)
        return
    for one in given or [None]:  # num_return_sequences
        yield LogRow(row.line, asked, _outcome(one, {}), remark=remark)


def _outcome(given: Any, values: dict[str, Any]) -> Outcome:
    lengths = [values.get(name) for name in ("all_input_length", "res_length")]
    input_tokens, output_tokens = (length if isinstance(length, int) else None for length in lengths)
    outcome = Outcome(given, input_tokens=input_tokens, output_tokens=output_tokens)
    if not isinstance(given, dict) or "rollout" not in given:
        return outcome
    finish = given["rollout"].get("finish_reason")
    if finish == "error" or "prediction" not in given:
        return Outcome(problem=FAILED)
    return replace(outcome, output=given["prediction"], finish=finish)


def _by_perplexity(line: int, scored: list[dict[str, Any]]) -> LogRow:
    """Each label has a whole text of its own, and the prompt is what they share. A label's name may be anything."""
    texts = [entry["prompt"] for entry in scored]
    shared = shared_start(texts)
    whole = _LAST_BREAK.match(shared)  # options may begin alike
    prompt = whole[0] if whole else ""
    continuations = [text[len(prompt) :] for text in texts]
    outcome = likeliest(prompt, continuations, [-float(entry["PPL"]) for entry in scored], "perplexity")
    return LogRow(line, Question((prompt if outcome.ranked else shared) or None), outcome)


def _detail(row: Row) -> Iterator[LogRow]:
    values = row.values
    raw = values.get("origin_prediction")
    if isinstance(raw, dict):
        yield _by_perplexity(row.line, [entry for entry in raw.values() if isinstance(entry, dict) and "PPL" in entry])
        return
    prompts = values.get("prompt") or values.get("origin_prompt")
    replies = values.get("pred") if raw is None else raw
    if not prompts or replies is None:
        raise InputError("these results lack the prompt or the reply; name the run's predictions/ instead")
    if "example_abbr" not in values:  # with it, each field has an entry for each repeat
        prompts, replies = [prompts], [replies]
    method, remark = ("post-processed", _POST_PROCESSED) if raw is None else (None, None)
    for prompt, reply in zip(prompts, replies, strict=True):
        yield LogRow(row.line, Question(asking_turn(prompt)), Outcome(reply, method=method), remark=remark)
