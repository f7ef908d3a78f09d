"""Read a place in a record closely, and say what kind of hit it is, if any."""

from collections.abc import Iterator
from typing import NamedTuple

from tcmqa.evaluation.overlap.anchors import WIDTH
from tcmqa.evaluation.overlap.answers import ACROSS_FIELDS, BEFORE_A_KEY, NEAR, Surroundings
from tcmqa.evaluation.overlap.findings import KINDS, OPTIONS_ONLY, QUESTION_AND_ANSWER, QUESTION_ONLY, WHOLE_ITEM
from tcmqa.evaluation.overlap.forms import LINE
from tcmqa.evaluation.overlap.questions import SHORT, Question, Record, question_at
from tcmqa.evaluation.overlap.small_edits import edits_allowed
from tcmqa.evaluation.overlap.targets import Target

DISTINCTIVE_OPTIONS = 15  # characters; 心肝脾肺肾 are the options of many items
DISTINCTIVE_ANSWER = 8
_STRAIGHT_AFTER = 15  # room for such as 这个问题，正确答案是
_CLEAR_WITH_EDITS = 24  # a shorter question with an edit at its edge may be the end of another


class Sighting(NamedTuple):
    target: Target
    kind: str
    start: int  # in the plain form: of the question, or else of the options
    end: int  # of the last that was found of the item
    edits: int = 0


def by_question(record: Record, target: Target, place: int) -> Sighting | None:
    """`place` is in the core, as with the others."""
    if len(target.question.core) < SHORT and not _may_hold_the_answer(record, target, place):
        return None
    question = question_at(record, target, target.question, place)
    return _judged(record, target, question) if question else None


def by_filled_blank(record: Record, target: Target, place: int) -> Sighting | None:
    assert target.filled
    question = question_at(record, target, target.filled, place)
    if not question or target.needs_options or (len(target.filled.core) < SHORT and not question.is_whole):
        return None
    text = record.forms.plain[max(record.start, question.start - 2) : question.end + 2]
    if not all(answer.plain in text for answer in target.answers):  # the edit was to the answer
        return None
    return Sighting(target, QUESTION_AND_ANSWER, question.start, question.end, question.edits)


def by_answer(record: Record, target: Target, place: int) -> Sighting | None:
    """For an item whose question says too little to be sought."""
    at = _in_plain(record, place)
    judged = (_judged(record, target, question) for question in _stock_questions(record, target, at))
    return min(filter(None, judged), key=lambda seen: (KINDS.index(seen.kind), abs(seen.start - at)), default=None)


def by_options(record: Record, target: Target, place: int) -> Sighting | None:
    if (target.is_stock or not target.question.core) and (seen := by_answer(record, target, place)):
        return seen
    if target.length < DISTINCTIVE_OPTIONS:
        return None
    at, reach = _in_plain(record, place), 2 * target.length + 50
    around = Surroundings(record, max(record.start, at - reach), min(record.end, at + reach))
    if not all(around.holds(option, target.options) for option in target.options):
        return None
    starts, ends = zip(*around.found.values(), strict=True)
    return Sighting(target, OPTIONS_ONLY, min(starts), max(ends))


def _in_plain(record: Record, place: int) -> int:
    return int(record.forms.places[max(place, record.core_start)])


def _may_hold_the_answer(record: Record, target: Target, place: int) -> bool:
    """A quick look, since a short question is also a common phrase."""
    if not target.answers or edits_allowed((answer := target.answers[0]).core):
        return bool(target.answers)
    if not answer.core:
        return True
    low, high = max(record.core_start, place - ACROSS_FIELDS), min(record.core_end, place + ACROSS_FIELDS + SHORT)
    return record.forms.core.find(answer.core, low, high) >= 0


def _stock_questions(record: Record, target: Target, at: int) -> Iterator[Question]:
    forms, phrase = record.forms, target.question
    reach = ACROSS_FIELDS if record.end - record.start < 2 * ACROSS_FIELDS else NEAR + 2 * target.length
    low, high = max(record.start, at - reach), min(record.end, at + reach)
    text, sought = (forms.core, phrase.core) if phrase.core else (forms.plain, phrase.plain)
    if phrase.core:
        low, high = forms.places.searchsorted([low, high]).tolist()
    while sought and (found := text.find(sought, low, high)) >= 0:
        low = found + 1
        if not phrase.core:
            yield Question(found, found + len(sought), 0, True)
        elif (question := question_at(record, target, phrase, found)) and question.is_whole:
            yield question


def _judged(record: Record, target: Target, question: Question) -> Sighting | None:
    size = len(target.question.core)
    if not question.is_whole and (size < WIDTH or (question.edits and size < _CLEAR_WITH_EDITS)):
        return None
    around = Surroundings.of(record, question, target)
    if target.answers and all(around.holds(answer, target.options) for answer in target.answers):
        wrong = [option for option in target.options if option not in target.answers]
        lacking = sum(not around.holds(option, target.options) for option in wrong)
        is_whole = bool(target.options) and not lacking
        # Questions that share their options may differ in one character, and in their key.
        if is_whole and question.edits and around.names_another_key(target):
            return None
        if is_whole or (lacking == 1 and len(wrong) > 2) or _answer_suffices(record, target, question, around):
            end = max(question.end, *(end for _, end in around.found.values()))
            return Sighting(
                target, WHOLE_ITEM if is_whole else QUESTION_AND_ANSWER, question.start, end, question.edits
            )
    if size >= SHORT and not target.is_stock:
        return Sighting(target, QUESTION_ONLY, question.start, question.end, question.edits)
    return None


def _answer_suffices(record: Record, target: Target, question: Question, around: Surroundings) -> bool:
    """Whether the question and its answer tell the item, without its other options."""
    gaps = record.forms.gaps
    first = min(around.found[answer][0] for answer in target.answers)
    follows = abs(first - question.end) <= _STRAIGHT_AFTER
    if target.needs_options:  # 以上都是 ends many lists of options, so it must be given as the answer
        is_given = first == question.end or record.forms.plain.endswith(BEFORE_A_KEY, 0, first)
        return follows and is_given and question.is_whole and not target.is_stock
    if len(target.question.core) >= SHORT and not target.is_stock:
        return True
    if not target.is_stock:  # a few words in the midst of a text are a topic, and no question
        ends_its_line = max(gaps[question.end : question.end + 4]) >= LINE
        return question.is_whole and (follows or ends_its_line or len(around.found) > len(target.answers))
    follows_no_case = max(gaps[max(question.start - _STRAIGHT_AFTER, 0) : question.start + 1]) >= LINE
    is_distinctive = sum(len(answer.core) for answer in target.answers) >= DISTINCTIVE_ANSWER
    return follows and follows_no_case and is_distinctive and len(around.found) == len(target.answers)
