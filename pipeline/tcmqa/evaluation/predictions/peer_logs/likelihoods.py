"""A reply from the scores of a prompt's continuations: the letter of the likeliest."""

import math
import re

from tcmqa.core.text.letters import LETTER, LETTERS, parse_letters
from tcmqa.core.text.normal_forms import comparable, narrow
from tcmqa.evaluation.predictions.peer_logs.log_rows import FAILED, Outcome
from tcmqa.evaluation.predictions.peer_logs.prompt_parts import parts_of

_FIRST_TOKEN = re.compile(rf" ?{LETTER}")


def likeliest(prompt: str, continuations: list[str], scores: list[float], method: str) -> Outcome:
    """The highest score wins, and the first of equals, as in the tools."""
    if len(continuations) < 2:
        return Outcome(problem="it scores one text, and so chooses nothing")
    if any(map(math.isnan, scores)) or max(scores) == -math.inf:
        return Outcome(problem=FAILED)
    best = scores.index(max(scores))
    texts = [continuation.strip() for continuation in continuations]
    if letters := _letters(prompt, texts):
        return Outcome(letters[best], method=method, names_one=max(map(len, letters)) == 1)
    if len(texts) > len(LETTERS):
        return Outcome(problem=f"it scores {len(texts)} texts, more than an item has options")
    return Outcome(LETTERS[best], method=method, names_one=True, ranked=texts)


def as_first_tokens(continuations: list[str], scores: list[float]) -> list[tuple[str, float]] | None:
    """Only for bare letters. The score of `(A)` or of an option's text is a sum over tokens."""
    if all(map(_FIRST_TOKEN.fullmatch, continuations)) and max(scores) <= 1e-3:
        return list(zip(continuations, scores, strict=True))
    return None


def shared_start(texts: list[str]) -> str:
    first, last = min(texts), max(texts)
    return first[: next((at for at, character in enumerate(first) if character != last[at]), len(first))]


def _letters(prompt: str, texts: list[str]) -> list[str] | None:
    """What each text names, if they name options by letter: `A`, `(A)`, `答案是 A`, or sets such as `AC`."""
    if texts == list(LETTERS[: len(texts)]):
        return texts
    parts = parts_of(prompt)
    if not parts or set(map(comparable, parts.options)) <= set(map(comparable, texts)):  # 维生素A, 维生素B
        return None
    folded = list(map(narrow, texts))
    start = len(shared_start(folded))
    end = len(shared_start([text[start:][::-1] for text in folded]))
    for differing in (folded, [text[start : len(text) - end] for text in folded]):
        letters = [parse_letters(text) or "" for text in differing]
        if all(letters):
            return letters
    return None
