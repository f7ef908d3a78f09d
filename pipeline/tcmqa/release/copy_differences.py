"""How a printed copy differs from its item, through a merge, a correction or another order of its options."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from tcmqa.core.text.letters import LETTERS
from tcmqa.release.results import ResultRow
from tcmqa_schemas.spans import OPTION, read_spans


@dataclass(frozen=True)
class Difference:
    option: str | None  # the item's letter; none for the question
    stretches: list[tuple[str, str]]  # as printed, and as the item has it


def differences(copy: ResultRow, item: ResultRow, is_corrected: bool) -> list[Difference]:
    found = [_between(None, copy["printed_question"] or item["question"], item["question"])]
    if copy["merged"] or is_corrected:
        for letter, printed in sorted(_printed_options(copy).items()):
            found.append(_between(letter, printed, "".join(item["options"][LETTERS.index(letter)].split())))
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


def _between(option: str | None, printed: str, ours: str) -> Difference | None:
    if printed == ours:
        return None
    steps = SequenceMatcher(None, printed, ours, autojunk=False).get_opcodes()
    return Difference(
        option, [(printed[start:end], ours[our_start:our_end]) for _, start, end, our_start, our_end in steps]
    )
