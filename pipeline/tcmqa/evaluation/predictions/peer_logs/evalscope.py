"""EvalScope's predictions/MODEL/*.jsonl and reviews/MODEL/*.jsonl, also as they were before 1.0."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tcmqa.core.text.columns import Columns
from tcmqa.evaluation.predictions.peer_logs.log_rows import (
    FAILED,
    LogRow,
    Outcome,
    asking_turn,
    content_text,
    each_read,
    question_of,
)
from tcmqa.evaluation.predictions.peer_logs.model_outputs import first_tokens, outcome_of, thought_in
from tcmqa.readers.tabular import Row, read_rows

_COLUMNS = Columns({"own": "index model model_output messages sample_score choices raw_input"})


def read(path: Path) -> Iterator[LogRow]:
    indices: dict[int, int] = {}  # by line

    def replies(row: Row) -> Iterator[LogRow]:
        if "raw_input" in row.values:
            yield from _completions(row)
        else:
            indices[row.line] = int(row.values["index"])
            yield _review(row) if "sample_score" in row.values else _prediction(row)

    rows = list(each_read(read_rows(path, _COLUMNS), replies))
    repeats = _repeats([(indices[row.line], row) for row in rows if row.line in indices and row.asked.prompt])
    for row in rows:
        yield replace(row, sample=indices[row.line] % repeats, samples=repeats) if row.line in indices else row


def _repeats(indexed: list[tuple[int, LogRow]]) -> int:
    """An item's repeats have consecutive indices, and one that failed leaves a gap. Their options may be shuffled."""
    keys = [(index, hash("".join(sorted(row.asked.prompt or "")))) for index, row in indexed]
    most = max(Counter(key for _, key in set(keys)).values(), default=1)
    if most == 1:
        return 1
    # Every item may have lost some, so sizes above the most that any has come next.
    for size in [*range(most, 4 * most), *range(most - 1, 1, -1)]:
        blocks = {(index // size, key) for index, key in keys}
        if len(blocks) == len({block for block, _ in blocks}) < len(set(keys)):
            return int(size)
    return 1


def _prediction(row: Row) -> LogRow:
    values = row.values
    asked = question_of(values.get("metadata"), asking_turn(values.get("messages") or []))
    return LogRow(row.line, asked, outcome_of(values["model_output"]), model=values.get("model") or None)


def _review(row: Row) -> LogRow:
    """It keeps the reply, but neither its tokens nor why it ended."""
    score, messages = row.values["sample_score"], row.values.get("messages") or []
    asked = question_of(score.get("sample_metadata"), asking_turn(messages or row.values["input"]))
    if messages and messages[-1]["role"] == "assistant":
        content = messages[-1]["content"]
        return LogRow(row.line, asked, Outcome(content_text(content), reasoning=thought_in(content)))
    return LogRow(row.line, asked, Outcome(score["score"]["prediction"]))


def _completions(row: Row) -> Iterator[LogRow]:
    """Before 1.0: the server's own response beside the row of the data, with a choice for each repeat."""
    values = row.values
    asked = question_of(values["raw_input"], _early_prompt(values.get("origin_prompt")))
    choices, model = values.get("choices") or [], values.get("model")
    usage = (values.get("usage") or {}) if len(choices) == 1 else {}
    if not choices:
        yield LogRow(row.line, asked, Outcome(problem=FAILED), model=model)
    for sample, choice in enumerate(choices):
        outcome = Outcome(
            output=choice["message"]["content"],
            finish=choice.get("finish_reason"),
            reasoning=choice["message"].get("reasoning_content"),
            logprobs=first_tokens(choice),
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
        )
        yield LogRow(row.line, asked, outcome, sample, len(choices), model)


def _early_prompt(prompt: Any) -> str | None:
    if not isinstance(prompt, dict):
        return None
    texts = [text for text in prompt.get("data") or () if isinstance(text, str)]
    return asking_turn(prompt.get("messages") or texts)
