"""Items, prepared for being sought."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tcmqa.core.text.letters import LETTERS, movable_options
from tcmqa.core.text.normal_forms import fold
from tcmqa.evaluation.overlap.forms import forms_of
from tcmqa.evaluation.overlap.reading.markup import without_markup
from tcmqa.extraction.patterns import STOCK_WORD
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.formats.registry import decode_answer

ITEM_COLUMNS = ("item_id", "format", "question", "options", "answer")
_SHORTEST_CASE = 20
_LONGEST_ASK = 40
_LONGEST_REFERENCE = len("None of the above.")
_SENTENCE_END = re.compile(r"[。\n]|(?<!\d)\.\s")
_BLANK = re.compile(r"_{2,}|\(\s*\)")
_SAYS_NOTHING = re.compile(
    "根据|症状|表现|[此该本]病?证?|剂|说法|叙述|描述|论述|表述|陈述|关于|内容|各项|选项|一项|哪|不|恰当|正确|错误|确切|妥当?|对|错|中|者|项|列|述|何|"
    "(?i:whichofthefollowing|statements?|is|are|not|(?:in)?correct|true|false)"
)


class Phrase(NamedTuple):
    plain: str
    core: str


@dataclass(frozen=True, slots=True)
class Target:
    item_id: str
    question: Phrase  # of a case, without what is asked about it
    ask: Phrase | None  # which a record may have further on, after other questions on the case
    filled: Phrase | None  # the question with its answer in its blank
    options: list[Phrase]
    answers: list[Phrase]
    is_stock: bool  # many items have its question, which says nothing without the options
    needs_options: bool  # its answer is such as 以上都是

    @property
    def length(self) -> int:
        return sum(len(phrase.plain) for phrase in self.options or self.answers)


def targets_of(items: Sequence[tuple[Any, ...]]) -> list[Target]:
    """From rows of ITEM_COLUMNS."""
    texts = [_texts_of(*item[1:]) for item in items]
    phrases = _phrases([text for own in texts for text in (own.question, own.ask, own.filled, *own.parts)])
    targets = []
    for (item_id, format_name, _, options, answer), own in zip(items, texts, strict=True):
        question, ask, filled = next(phrases), next(phrases), next(phrases)
        parts = [next(phrases) for _ in own.parts]
        is_choice = format_name in CHOICE_FORMATS
        correct = [LETTERS.index(letter) for letter in answer] if is_choice else range(len(parts))
        targets.append(
            Target(
                item_id,
                question,
                ask if ask.plain else None,
                filled if filled.core else None,
                [part for part in parts if part.plain] if is_choice else [],
                [parts[at] for at in correct if parts[at].plain],
                is_stock=is_choice and not ask.plain and _is_stock(question),
                needs_options=is_choice and any(_refers_to_others(options[at]) for at in correct),
            )
        )
    return targets


class _Texts(NamedTuple):
    question: str
    ask: str
    filled: str
    parts: list[str]  # the options, or the parts of an open answer


def _texts_of(format_name: str, question: str, options: list[str], answer: str) -> _Texts:
    if format_name in CHOICE_FORMATS:
        parts, answers = options, [options[LETTERS.index(letter)] for letter in answer]
    else:
        parts = answers = list(dict.fromkeys(_gold_texts(decode_answer(format_name, answer))))
    around = _BLANK.split(fold(question))
    filled = ""
    if len(around) == len(answers) + 1 and any(map(str.isalpha, "".join(around[1:]))):
        filled = "".join(text + part for text, part in zip(around, [*answers, ""], strict=True))
    return _Texts(*_case_and_ask(question), filled, parts)


def _case_and_ask(question: str) -> tuple[str, str]:
    ends = [end.end() for end in _SENTENCE_END.finditer(question) if any(map(str.isalpha, question[end.end() :]))]
    if ends and ends[-1] >= _SHORTEST_CASE and len(question) - ends[-1] <= _LONGEST_ASK:
        return question[: ends[-1]], question[ends[-1] :]
    return question, ""


def _gold_texts(gold: Any) -> Iterator[str]:
    """Of a herb or an entity, only the name: doses and types are written in too many ways."""
    if isinstance(gold, dict):
        names = [gold[key] for key in ("herb", "entity") if key in gold]
        yield from _gold_texts(names or list(gold.values()))
    elif isinstance(gold, list):
        for part in gold:
            yield from _gold_texts(part)
    elif gold is not None:
        yield from re.split("[、；;]", str(gold))


def _phrases(texts: list[str]) -> Iterator[Phrase]:
    for start in range(0, len(texts), 50_000):
        forms = forms_of(list(map(without_markup, texts[start : start + 50_000])))
        plain, core = forms.record_starts.tolist(), np.searchsorted(forms.places, forms.record_starts).tolist()
        for in_plain, in_core in zip(pairwise(plain), pairwise(core), strict=True):
            yield Phrase(forms.plain[slice(*in_plain)], forms.core[slice(*in_core)])


def _is_stock(question: Phrase) -> bool:
    return len(question.core) < 40 and not _SAYS_NOTHING.sub("", STOCK_WORD.sub("", question.core))


def _refers_to_others(option: str) -> bool:
    return len(option) <= _LONGEST_REFERENCE and movable_options([option]) == 0
