"""Items that may be one, but that no rule may merge."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import comparable
from tcmqa.core.text.opposites import differ_by_opposite
from tcmqa.extraction.verifier.schema import usual_counts
from tcmqa.release.results import ResultRow

SAME_ANSWER = "they have the same question and the same answer text"
OCR_TWINS = "one was read by OCR, and they differ in only a few characters"
_LEAST_LIKENESS = 0.85
_MOST_SHARING = 200  # an option that more items have, such as 以上都是, points to none of them


class Twins(NamedTuple):
    first: str  # the better copy
    second: str
    why: str


def possible_duplicates(items: list[ResultRow]) -> list[Twins]:
    printed = [item for item in items if item["status"] != "excluded" and not item["derived_from"]]
    usual = max(usual_counts())  # a copy with fewer options may have lost one
    printed.sort(key=lambda item: (bool(item["doubts"]), item["ocr"], -min(len(item["options"]), usual)))
    found: dict[frozenset[str], Twins] = {}
    for twins in (*_ocr_twins(printed), *_with_the_same_answer(printed)):
        found.setdefault(frozenset(twins[:2]), twins)
    return list(found.values())


def _answer_text(item: ResultRow) -> tuple[str, ...]:
    if not item["options"]:
        return item["task"], comparable(item["answer"])
    return tuple(sorted(comparable(item["options"][LETTERS.index(letter)]) for letter in item["answer"]))


def _with_the_same_answer(items: list[ResultRow]) -> Iterator[Twins]:
    asking = defaultdict(list)
    for item in items:
        asking[comparable(item["question"])].append(item)
    for alike in (alike for alike in asking.values() if len(alike) > 1):
        first: dict[tuple[str, ...], str] = {}
        for item in alike:
            if (leader := first.setdefault(_answer_text(item), item["item_id"])) != item["item_id"]:
                yield Twins(leader, item["item_id"], SAME_ANSWER)


def _ocr_twins(items: list[ResultRow]) -> Iterator[Twins]:
    """Only items that share two options are compared. Those of one file are its B-type questions, and no twins."""
    if not any(item["ocr"] for item in items):
        return
    options = [sorted(map(comparable, item["options"])) for item in items]
    having = defaultdict(list)
    for at, texts in enumerate(options):
        for text in set(texts):
            having[text].append(at)
    for at, item in ((at, item) for at, item in enumerate(items) if item["ocr"]):
        shared = Counter(
            other for text in set(options[at]) if len(having[text]) <= _MOST_SHARING for other in having[text]
        )
        for other in (other for other, count in shared.items() if count >= 2):
            if items[other]["document_id"] != item["document_id"] and _are_alike(item, items[other]):
                first, second = sorted((at, other))
                yield Twins(items[first]["item_id"], items[second]["item_id"], OCR_TWINS)


def _are_alike(item: ResultRow, other: ResultRow) -> bool:
    question, other_question = comparable(item["question"]), comparable(other["question"])
    if differ_by_opposite(question, other_question):
        return False
    is_one_off = Indel.distance(question, other_question) <= 2
    return is_one_off or Indel.normalized_similarity(question, other_question) >= _LEAST_LIKENESS
