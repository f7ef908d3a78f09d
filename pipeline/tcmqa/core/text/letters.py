"""Option letters, and options that cannot move."""

import re
from collections.abc import Sequence

from tcmqa.core.text.normal_forms import fold

LETTERS = "ABCDEFGHIJ"
LETTER = f"[{LETTERS}]"  # for patterns

_BETWEEN_LETTERS = re.compile(r"[\s,、;/|.。和与及&+()\[\]【】'\"]|and", re.IGNORECASE)
_POINTS_UPWARD = re.compile(
    r"以上(?![肢腹焦])|上述|前[两二三四]者|^[两二三四]者[均都皆]|(?i:\bof the above|^both$|^neither$)"
)
_AFTER_QUANTITY = re.compile(r"[\d一二三四五六七八九十级区县市省].{0,6}以上")
_NAMES_LETTERS = re.compile(
    rf"(?i:both |选项)?{LETTER}(?:\s*(?:[,、+和与及或&]|and|or)\s*{LETTER})+\s*(?:选?项|两者|二者)?"
    rf"(?:[均都皆全]?(?:是|对|可|正确|不是|不对|错误?|不正确))?[。.]?|{LETTER}{{2,4}}[均都皆全].{{1,3}}"
)


def parse_letters(text: str) -> str | None:
    """`A,C`, `ca` and `（Ａ）（Ｃ）` are all AC; None if the text is not a set of letters."""
    letters = _BETWEEN_LETTERS.sub("", fold(text)).upper()
    if not letters or len(set(letters)) < len(letters) or not set(letters) <= set(LETTERS):
        return None
    return "".join(sorted(letters))


def movable_options(options: Sequence[str]) -> int:
    """How many of the first options may change places without changing what any option means."""
    movable = len(options)
    for position, option in enumerate(options):
        text = fold(option).strip()
        if _NAMES_LETTERS.fullmatch(text):
            return 0
        if _POINTS_UPWARD.search(text) and not _AFTER_QUANTITY.search(text):
            movable = min(movable, position)
    return movable


def remap(letters: str, order: str) -> str:
    """Letters chosen in a shown order, as the item's letters. `order[i]` is the item's letter at position i."""
    positions = map(LETTERS.index, letters)
    return "".join(sorted(order[at] if at < len(order) else LETTERS[at] for at in positions))


def letter_range(first: str, last: str) -> str:
    """A to C is ABC; a range that runs backwards is empty."""
    return LETTERS[LETTERS.index(first) : LETTERS.index(last) + 1]


def key_text(answer: str, also_right: str) -> str:
    """`A or E` where either is right."""
    return " or ".join(sorted(answer + also_right)) if also_right else answer
