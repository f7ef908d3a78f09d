"""How a printed copy differs from its item, through a merge, a correction or another order of its options."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import fold
from tcmqa.release.results import ResultRow
from tcmqa_schemas.spans import OPTION, read_spans

_MARKER = re.compile(r"[(\[]?[A-Ja-j1-9甲乙丙丁戊][.、:)\]]|[A-J①-⑩\ue000-\uf8ff]")


@dataclass(frozen=True)
class Difference:
    option: str | None  # the item's letter; none for the question
    stretches: list[tuple[str, str]]  # as printed, and as the item has it


def differences(copy: ResultRow, item: ResultRow, is_corrected: bool) -> list[Difference]:
    found = [_between(None, copy["printed_question"] or item["question"], item["question"])]
    if copy["merged"] or is_corrected:
        for letter, printed in sorted(_printed_options(copy).items()):
            ours = "".join(item["options"][LETTERS.index(letter)].split())
            found.append(_between(letter, printed if copy["extractor"] == "bank" else _unmarked(printed, ours), ours))
    return [difference for difference in found if difference]


def key_as_printed(copy: ResultRow) -> str:
    """In the copy's own letters."""
    order = copy["option_order"]
    return "".join(sorted(LETTERS[order.index(letter)] for letter in copy["printed_answer"] if letter in order))


def _printed_options(copy: ResultRow) -> dict[str, str]:
    """By the item's letter, without spaces. Only exact spans tell them."""
    spans = [span for span in read_spans(copy.get("spans")) if span.role == OPTION]
    item_letters = dict(zip(LETTERS, copy["option_order"], strict=False))
    printed: dict[str, str] = {}
    for span in spans if all(span.is_exact for span in spans) else ():
        if letter := item_letters.get(span.option or ""):
            printed[letter] = printed.get(letter, "") + "".join(span.text.split())
    return printed


def _unmarked(printed: str, ours: str) -> str:
    """On a page, an option's span begins with its marker."""
    marker = _MARKER.match(fold(printed))
    return printed[marker.end() :] if marker and printed != ours else printed


def _between(option: str | None, printed: str, ours: str) -> Difference | None:
    if printed == ours:
        return None
    steps = SequenceMatcher(None, printed, ours, autojunk=False).get_opcodes()
    return Difference(
        option, [(printed[start:end], ours[our_start:our_end]) for _, start, end, our_start, our_end in steps]
    )
