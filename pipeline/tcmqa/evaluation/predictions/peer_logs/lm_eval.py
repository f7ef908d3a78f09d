"""The samples_TASK_DATE.jsonl that lm-evaluation-harness writes with --log_samples."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tcmqa.core.text.columns import Columns, structured
from tcmqa.evaluation.predictions.peer_logs.likelihoods import as_first_tokens, likeliest
from tcmqa.evaluation.predictions.peer_logs.log_rows import LogRow, Outcome, asking_turn, each_read, question_of
from tcmqa.readers.tabular import Row, read_rows

_COLUMNS = Columns({"own": "doc_id doc target arguments resps filtered_resps"})


def read(path: Path) -> Iterator[LogRow]:
    return each_read(_once_each(read_rows(path, _COLUMNS)), _replies)


def _once_each(rows: Iterator[Row]) -> Iterator[Row]:
    """Every filter logs each doc again, with the same raw replies."""
    first_filters: dict[str, Any] = {}
    for row in rows:
        own = row.values.get("filter")
        if row.problem or first_filters.setdefault(str(row.values.get("doc_id")), own) == own:
            yield row


def _replies(row: Row) -> Iterator[LogRow]:
    """`resps` has a list for each request, with an entry for each of its repeats."""
    requests, responses = _requests(row.values["arguments"]), row.values["resps"]
    if not isinstance(responses[0], list):
        raise TypeError("resps holds no list for each request")
    asked = question_of(row.values.get("doc"), _prompt(requests[0][0]))
    if len(requests[0]) < 2:
        yield LogRow(row.line, asked, Outcome(problem="it measures perplexity, and holds no reply"))
    elif isinstance(requests[0][1], str):
        yield LogRow(row.line, asked, _likeliest(asked.prompt or "", requests, responses))
    else:
        for sample, text in enumerate(responses[0] or [None]):
            yield LogRow(row.line, asked, Outcome(text), sample, len(responses[0]))


def _requests(arguments: Any) -> list[list[Any]]:
    """Each a context, and then a continuation or the settings of generation. Before 0.4.3 they were lists."""
    if isinstance(arguments, dict):
        return [list(request.values()) for request in arguments.values()]
    return list(arguments)


def _prompt(context: Any) -> str | None:
    """For a chat server it is a list that holds the turns as JSON."""
    if isinstance(context, list) and len(context) == 1 and isinstance(context[0], str):
        context = context[0]
    turns = structured(context)
    is_chat = isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)
    return asking_turn(turns if is_chat else context)


def _likeliest(prompt: str, requests: list[list[Any]], responses: list[Any]) -> Outcome:
    # acc_mutual_info asks for every continuation once more, without the context.
    own = [at for at, request in enumerate(requests) if request[0] == requests[0][0]]
    if any(request[0] for at, request in enumerate(requests) if at not in own):
        return Outcome(problem="its options stand in the contexts, not in the continuations")
    continuations = [requests[at][1] for at in own]
    scores = [float(responses[at][0][0]) for at in own]
    outcome = likeliest(prompt, continuations, scores, "log-likelihood")
    if outcome.problem or outcome.ranked:
        return outcome
    return replace(outcome, logprobs=as_first_tokens(continuations, scores))
