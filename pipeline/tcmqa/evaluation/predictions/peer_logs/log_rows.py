"""What every tool's log is read into."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tcmqa.core.text.columns import Columns, cell_id
from tcmqa.errors import InputError
from tcmqa.extraction.banks.column_names import BANK_COLUMNS, QUESTION_COLUMNS
from tcmqa.extraction.banks.stated_items import stated_item, text_of
from tcmqa.readers.tabular import Row

FAILED = "its request failed"
_DOC_COLUMNS = Columns(
    QUESTION_COLUMNS | {"question": BANK_COLUMNS["question"], "id": "item_id id question_id qid uid"}
)
_NOT_THE_USER = ("assistant", "bot", "system", "tool")


@dataclass(frozen=True)
class Question:
    """What a log says of the item. The prompt is what the model saw; the rest is the task's data."""

    prompt: str | None = None
    id: str | None = None
    question: str | None = None
    options: list[str] | None = None


@dataclass(frozen=True)
class Outcome:
    """A reply, or the `problem` for which there is none."""

    output: Any = None
    finish: str | None = None
    reasoning: str | None = None
    logprobs: list[tuple[str, float]] | None = None  # of the first token
    input_tokens: int | None = None
    output_tokens: int | None = None
    method: str | None = None  # how the tool made it, if it is not the generated text, such as "log-likelihood"
    names_one: bool = False  # whether that let the model name one option only
    ranked: list[str] | None = None  # option texts that it scored; the output's letter is a place among these
    problem: str | None = None


@dataclass(frozen=True)
class LogRow:
    line: int
    asked: Question = field(default_factory=Question)
    outcome: Outcome = field(default_factory=Outcome)
    sample: int | None = None  # from 0; None where the log does not number its repeats
    samples: int | None = None
    model: str | None = None
    run: str | None = None
    remark: str | None = None  # on the whole log


def each_read(rows: Iterable[Row], read: Callable[[Row], Iterable[LogRow]]) -> Iterator[LogRow]:
    """A record of another shape than the tool's is a problem of its own, and stops no other."""
    for row in rows:
        try:
            if row.problem:
                raise InputError(row.problem)
            yield from list(read(row))
        except InputError as error:
            yield LogRow(row.line, outcome=Outcome(problem=str(error)))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"it is not laid out as this tool's samples are ({type(error).__name__}: {error})"
            yield LogRow(row.line, outcome=Outcome(problem=problem))


def question_of(doc: Any, prompt: str | None) -> Question:
    """`doc` is a row of the task's data. Its key is never looked at."""
    fields = _DOC_COLUMNS.fields(doc) if isinstance(doc, dict) else {}
    asked = Question(prompt, cell_id(fields.get("id")), text_of(fields.get("question")) or None)
    with suppress(InputError):
        question, options = stated_item(fields)
        return replace(asked, question=question or None, options=options or None)
    return asked


def content_text(content: Any) -> str:
    """Of a chat message, without its thoughts and pictures."""
    if isinstance(content, str) or content is None:
        return content or ""
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def user_turns(prompt: Any) -> list[str]:
    """A prompt is text, or a list of turns."""
    if isinstance(prompt, str):
        return [prompt]
    turns = [{"content": turn} if isinstance(turn, str) else turn for turn in prompt]
    return [
        content_text(turn.get("content", turn.get("prompt")))
        for turn in turns
        if turn.get("role", "").lower() not in _NOT_THE_USER
    ]


def asking_turn(prompt: Any, question: str | None = None) -> str | None:
    """The user's last turn that holds the question: examples come before it, and "So which is it?" may follow."""
    turns = [turn for turn in user_turns(prompt) if turn.strip()]
    holding = [turn for turn in turns if question and question in turn]
    return (holding or turns)[-1] if turns else None
