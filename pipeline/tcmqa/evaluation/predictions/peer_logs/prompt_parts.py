"""Part a prompt of unknown wording into its last lettered options and what stands before them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tcmqa.core.text.letters import LETTER, LETTERS
from tcmqa.core.text.normal_forms import narrow

_MARKER = re.compile(
    rf"""
      (?P<line> ^ [ \t]* (?: [-*•] [ ] )? )?
      (?: 选项 )? [(\[【'"*]{{0,2}} (?<! [A-Za-z] ) (?P<letter> {LETTER} )
      (?: ['"*]{{0,2}} [ ]? (?P<mark> [.、:)\]】] ) \*{{0,2}}    # A.   (A)   **A.**   'A':
        | (?(line) (?= [ \t\u4e00-\u9fff] ) | (?!) ) )          # a bare A, which must begin its line
    """,
    re.MULTILINE | re.VERBOSE,
)
# What a chat template adds, and a line break that a task's template wrote as two characters.
_BREAK = re.compile(
    r"""
      <think>\s*</think>
    | (?: <[|｜] [^<>\n]{1,40} [|｜]> | <(?:start|end)_of_turn> ) (?: (?:system|user|assistant|model) \b )?
    | \[/?INST\] | </?s> | \\n (?! [a-z] ) | \r\n?
    """,
    re.VERBOSE,
)
_AFTER_AN_OPTION = re.compile(r"\s|[。<]|(?:正确)?答案|Answer")
_BLANK = ("", "none", "nan", "null")


class _Marker(NamedTuple):
    letter: str
    mark: str | None
    start: int
    end: int
    begins_line: bool


class Parts(NamedTuple):
    earlier: str  # up to the last option of the last example
    stem: str  # the rest of that example, any instructions, and the question
    options: list[str]  # all but the last
    rest: str  # the last option, and whatever follows it

    def option_lists(self) -> Iterator[list[str]]:
        """Once for each place at which the last option may end, the likeliest first."""
        lines = self.rest.lstrip(" \t").split("\n")
        cuts = [found.start() for found in _AFTER_AN_OPTION.finditer(lines[0])]
        longer = ["\n".join(lines[:count]) for count in range(2, min(len(lines), 5) + 1)]
        for last in dict.fromkeys([lines[0], *longer, *(lines[0][:cut] for cut in reversed(cuts[:20]))]):
            options = [*self.options, last.strip()]
            while options[-1].lower() in _BLANK and len(options) > 2:  # a template with more letters than this item
                options.pop()
            yield options


def plain(prompt: str) -> str:
    return _BREAK.sub("\n", prompt)


def parts_of(prompt: str) -> Parts | None:
    """None if it shows no lettered options."""
    prompt = plain(prompt)
    runs = list(_runs(prompt))
    if not runs:
        return None
    run, stem_start = runs[-1], runs[-2][-1].end if len(runs) > 1 else 0
    return Parts(prompt[:stem_start], prompt[stem_start : run[0].start], _texts(prompt, run), prompt[run[-1].end :])


def lettered_order(prompt: str, options: list[str]) -> list[str] | None:
    """Known options in the order of the letters before them. None unless every listing of them has the same."""
    spelled = {narrow(option).strip(): option for option in options}
    if len(spelled) < len(options) or len(options) > len(LETTERS) or "" in spelled:
        return None
    any_option = "|".join(map(re.escape, sorted(spelled, key=len, reverse=True)))
    listing = r"[^\u4e00-\u9fff]{0,30}?".join(
        rf"{letter}\W{{1,4}}?({any_option})" for letter in LETTERS[: len(options)]
    )
    orders = {found for found in re.findall(listing, narrow(prompt)) if len(set(found)) == len(options) > 1}
    return [spelled[text] for text in orders.pop()] if len(orders) == 1 else None


def _texts(prompt: str, run: list[_Marker]) -> list[str]:
    return [prompt[marker.end : following.start].strip().rstrip("|").strip() for marker, following in pairwise(run)]


def _runs(prompt: str) -> Iterator[list[_Marker]]:
    markers = [
        _Marker(found["letter"], found["mark"], found.start(), found.end(), found["line"] is not None)
        for found in _MARKER.finditer(narrow(prompt))
    ]
    end = 0
    for at, first in enumerate(markers):
        if first.letter == "A" and first.start >= end:
            run = _run_from(first, markers[at + 1 : at + 100])
            if len(run) > 1 and _texts(prompt, run)[0]:  # not so in 从A、B、C中选择
                end = run[-1].end
                yield run


def _run_from(first: _Marker, following: list[_Marker]) -> list[_Marker]:
    alike = []
    marked_alike = [marker for marker in following if marker.mark == first.mark]
    for at, marker in enumerate(marked_alike):
        # An A within a line may be part of option A's text, unless its B follows within a line too.
        starts_a_row = any(after.letter == "B" and not after.begins_line for after in marked_alike[at + 1 : at + 2])
        if marker.letter == "A" and (marker.begins_line or not first.begins_line or starts_a_row):
            break
        alike.append(marker)
    run = [first]
    for letter in LETTERS[1:]:
        later = [marker for marker in alike if marker.letter == letter and marker.start >= run[-1].end]
        on_own_line = [marker for marker in later if marker.begins_line]
        is_one_per_line = len(run) > 1 and all(marker.begins_line for marker in run)
        if not (fitting := on_own_line if is_one_per_line else on_own_line or later):
            break
        run.append(fitting[0])
    return run
