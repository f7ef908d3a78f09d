"""Which lines of plain text belong together: an item's, or a paragraph's."""

import re
from collections.abc import Iterator
from typing import TextIO

from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction.patterns import CASE_OPENING

_PART_CHARACTERS = 1 << 18
_DRESS = r"[\s\ufeff>#*\-•]*[(\[【<|]*"
_ANSWER = r"(?:正确|参考|标准|本题)?答案|答\s*[:】\]]|回答|解答|故选|(?i:answer|assistant|response|output)"
_LABELLED = re.compile(
    rf"{_DRESS}(?:[A-Ja-e](?:[.、:)\]】\s]|[\u3400-\u9fff])|[①-⑩]|{_ANSWER}|解析|分析|解释|备?选项|助手|(?i:options|input))"
)
_HAS_ANSWER = re.compile(_ANSWER)
_NUMBERED = re.compile(rf"{_DRESS}(?:第?\d{{1,5}}\s*(?:[、)\]】题]|\.(?!\d))|(?:问题?|题目|Q)\s*\d*\s*[:】\]])\s*")
_SHARED = re.compile("共用|[A-B][134]型|病[例案]|案例")
_GOES_ON = tuple("?？:：,，、是为為有括)）")
_ENDS_SENTENCE = tuple("。！!")
_LONGEST_REPLY = 60  # a longer line after a full stop is a text of its own
_QUESTIONS_ON_A_CASE = 6


def numbered_lines(file: TextIO) -> Iterator[tuple[int, str]]:
    """A very long line comes in parts, with one number."""
    number, last = 0, "\n"
    while part := file.readline(_PART_CHARACTERS):
        number += last == "\n" or (last == "\r" and part != "\n")
        last = part[-1]
        yield number, part


def is_labelled(line: str) -> bool:
    """As an option, an answer or an explanation."""
    return bool(_LABELLED.match(fold(line[:16])))


class Passages:
    def __init__(self) -> None:
        self._last = ""
        self._follows_blank = self._has_answer = False
        self._questions_left = 0

    def starts_with(self, line: str) -> bool:
        """Takes each line in turn."""
        if not (line := line.strip()):
            self._follows_blank = True
            return False
        start = fold(line[:40])
        number = _NUMBERED.match(start)
        opens_case = bool(CASE_OPENING.match(start, number.end() if number else 0) or _SHARED.search(start, 0, 12))
        is_first = not self._last or not (_LABELLED.match(start) or self._goes_on(line, bool(number), opens_case))
        if is_first:
            self._has_answer, self._questions_left = False, 0
        if opens_case:
            self._questions_left = _QUESTIONS_ON_A_CASE
        elif number and self._questions_left:
            self._has_answer, self._questions_left = False, self._questions_left - 1
        self._has_answer = self._has_answer or bool(_HAS_ANSWER.search(line))
        self._last, self._follows_blank = line, False
        return is_first

    def _goes_on(self, line: str, is_numbered: bool, opens_case: bool) -> bool:
        if self._last.endswith((":", "：")):
            return True
        if is_numbered:
            return bool(self._questions_left) and not (opens_case and self._has_answer)
        if self._has_answer:
            is_wrapped = len(self._last) >= 25 and not self._last.endswith(_ENDS_SENTENCE) and is_labelled(self._last)
            return is_wrapped and not self._follows_blank
        if self._last.endswith(_GOES_ON) and not is_labelled(self._last):
            return True
        if self._follows_blank:
            return bool(self._questions_left) and not opens_case and len(line) <= _LONGEST_REPLY
        return not self._last.endswith(_ENDS_SENTENCE) or len(line) <= _LONGEST_REPLY
