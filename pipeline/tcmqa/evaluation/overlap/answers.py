"""Which of an item's options and answers stand with its question."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz

from tcmqa.core.text.letters import LETTER, LETTERS
from tcmqa.evaluation.overlap.forms import FIELD, LINE
from tcmqa.evaluation.overlap.questions import Question, Record
from tcmqa.evaluation.overlap.small_edits import NUMERALS, edits_allowed, match_near
from tcmqa.evaluation.overlap.targets import Phrase, Target

# In characters of plain text. Within one field, so far after the question, besides the options' own length.
NEAR = 300
_BEFORE = 30
ACROSS_FIELDS = 4000
_FIELD, _LINE = bytes([FIELD]), bytes([LINE])
_NEXT_QUESTION = re.compile("(?:第?[0-9]{1,4}题?|问题?|题目)[\u3400-\u9fff]")
_INTRODUCES = "是为选案即用指于属"
_CLOSES = "是为和与及或"
_LETTERS = re.compile(f"{LETTER}+")
BEFORE_A_KEY = ("答", "答案", "答案是", "答案为", "选", "nswer")
_HIDDEN = "\0"


class Surroundings:
    """A stretch of a record, in which an item's options and answers are sought."""

    def __init__(self, record: Record, start: int, end: int) -> None:
        self._record, self.start = record, start
        self._text, self._gaps = record.forms.plain[start:end], record.forms.gaps[start : end + 1]
        self.found: dict[Phrase, tuple[int, int]] = {}  # where each starts and ends in the plain form

    @classmethod
    def of(cls, record: Record, question: Question, target: Target) -> "Surroundings":
        """The text that belongs with a question. The question itself is hidden, also where a reply repeats it."""
        around = cls(record, *_reach(record, question, target))
        low, high = question.start - around.start, question.end - around.start
        text = around._text[:low] + _HIDDEN * (high - low) + around._text[high:]
        own = target.question.plain
        is_in_an_option = any(own in phrase.plain for phrase in target.options or target.answers)
        around._text = text if is_in_an_option else text.replace(own, _HIDDEN * len(own))
        return around

    def names_another_key(self, target: Target) -> bool:
        """Whether it has a key in letters, and no such key is the item's. All the options must have been found."""
        shown = sorted(target.options, key=self.found.__getitem__)
        ours = {LETTERS[at] for at, option in enumerate(shown) if option in target.answers}
        keys = [
            set(key[0])
            for key in _LETTERS.finditer(self._text)
            if self._text.endswith(BEFORE_A_KEY, 0, key.start())
            or min(self._gaps[key.start()], self._gaps[key.end()]) >= LINE
        ]
        return bool(keys) and ours not in keys

    def holds(self, phrase: Phrase, others: list[Phrase]) -> bool:
        """It stands on its own: not within another option, a longer number or, if it is short, a word."""
        size = len(phrase.plain)
        longer = [other.plain for other in others if len(other.plain) > size and phrase.plain in other.plain]
        for at in self._places(phrase.plain):
            if self._stands_alone(at, at + size) and not any(self._is_within(at, size, other) for other in longer):
                return self._note(phrase, at, at + size)
        return len(phrase.core) >= 4 and self._holds_reworded(phrase, others)

    def _note(self, phrase: Phrase, start: int, end: int) -> bool:
        self.found[phrase] = self.start + start, self.start + end
        return True

    def _places(self, text: str) -> Iterator[int]:
        at = -1
        while (at := self._text.find(text, at + 1)) >= 0:
            yield at

    def _is_within(self, at: int, size: int, other: str) -> bool:
        found = self._text.find(other, max(at + size - len(other), 0), at + len(other))
        if found < 0:
            return False
        # Two options that happen to read like a third are parted by a line or field.
        return max(self._gaps[found + 1 : found + len(other)]) < LINE

    def _stands_alone(self, start: int, end: int) -> bool:
        text, gaps = self._text, self._gaps
        if max(gaps[start + 1 : end], default=0) >= FIELD:
            return False
        before = "" if gaps[start] or not start else text[start - 1].strip(_HIDDEN)
        after = "" if gaps[end] or end == len(text) else text[end].strip(_HIDDEN)
        if before and before in "不无非未没":
            return False
        if _continues(before, text[start]) or _continues(after, text[end - 1]):
            return False
        is_free_before = not before or before in _INTRODUCES or before.isascii()
        is_free_after = not after or after in _CLOSES or after.isascii()
        if end - start == 1:
            return is_free_before and is_free_after
        return end - start > 3 or is_free_before or is_free_after

    def _holds_reworded(self, phrase: Phrase, others: list[Phrase]) -> bool:
        """With other framing words, or a small edit."""
        forms = self._record.forms
        low, high = forms.places.searchsorted([self.start, self.start + len(self._text)]).tolist()
        near = forms.core.find(phrase.core, low, high)
        if near < 0 and edits_allowed(phrase.core):
            aligned = fuzz.partial_ratio_alignment(phrase.core, forms.core[low:high], score_cutoff=80)
            near = low + aligned.dest_start if aligned else -1
        if near < 0 or not (match := match_near(phrase.core, forms.core, near, low, high)):
            return False
        start, end = int(forms.places[match.start]) - self.start, int(forms.places[match.end - 1]) + 1 - self.start
        found = self._text[start:end]
        if _HIDDEN in found or any(other != phrase and found in other.plain for other in others):
            return False
        return self._stands_alone(start, end) and self._note(phrase, start, end)


def _continues(neighbour: str, edge: str) -> bool:
    """Whether the two are one number, or one Latin word."""
    if not neighbour:
        return False
    if edge.isdigit():
        return neighbour.isdigit() or neighbour in ".,:-"
    return (edge in NUMERALS and neighbour in NUMERALS) or (edge.islower() and neighbour.islower())


def _reach(record: Record, question: Question, target: Target) -> tuple[int, int]:
    """Other fields count only if the question has a field of about its own size, and is not lost in a book."""
    gaps, near = record.forms.gaps, NEAR + 2 * target.length
    low, high = max(record.start, question.start - near), min(record.end, question.end + near)
    field_start, field_end = gaps.rfind(_FIELD, low, question.start + 1), gaps.find(_FIELD, question.end, high + 1)
    starts_near, ends_near = field_start >= 0 or low == record.start, field_end >= 0 or high == record.end
    if field_end < 0 and (next_question := _next_question(record, question, target, high)):
        return _line_start(record, question), next_question
    has_own_field = starts_near and ends_near and max(field_start, field_end) >= 0
    start = max(record.start, question.start - ACROSS_FIELDS) if has_own_field else _line_start(record, question)
    return start, min(record.end, question.end + ACROSS_FIELDS) if ends_near else high


def _line_start(record: Record, question: Question) -> int:
    """An answer may come first, as in "X is the answer to …", but not from the item on the line above."""
    low = max(record.start, question.start - _BEFORE)
    return max(low, *(record.forms.gaps.rfind(gap, low, question.start + 1) for gap in (_LINE, _FIELD)))


def _next_question(record: Record, question: Question, target: Target, end: int) -> int | None:
    """Where a numbered line starts another item. Options and the steps of an explanation may have numbers too."""
    forms, at = record.forms, question.end - 1
    own = tuple(phrase.plain for phrase in target.options or target.answers)
    while (at := forms.gaps.find(_LINE, at + 1, end)) >= 0:
        label = _NEXT_QUESTION.match(forms.plain, at)
        if label and not any(forms.plain.startswith(own, start) for start in range(at, label.end())):
            return at
    return None
