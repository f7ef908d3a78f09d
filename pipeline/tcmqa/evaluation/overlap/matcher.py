"""Find items in records: anchors say where to look, and each place is then read closely."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tcmqa.evaluation.overlap import findings
from tcmqa.evaluation.overlap.anchors import WIDTH, AnchorIndex, Probe, Rarity
from tcmqa.evaluation.overlap.answers import ACROSS_FIELDS, NEAR, Surroundings
from tcmqa.evaluation.overlap.findings import KINDS
from tcmqa.evaluation.overlap.forms import forms_of
from tcmqa.evaluation.overlap.questions import SHORT, Question, Record, question_at
from tcmqa.evaluation.overlap.small_edits import edits_allowed
from tcmqa.evaluation.overlap.targets import Target, targets_of

_QUESTION, _FILLED, _OPTIONS, _ANSWER = range(4)  # what a probe is of
_DISTINCTIVE_OPTIONS = 15  # characters; 心肝脾肺肾 are the options of many items
_DISTINCTIVE_ANSWER = 8
_TWINS_UNDER = 20  # one character may be all that parts two questions that share their options


class Found(NamedTuple):
    text: int  # which of the texts
    item_id: str
    kind: str
    edits: int
    at: int  # in the text: the question, or else an option
    last: int  # and the last character that is of the item


class _Sighting(NamedTuple):
    target: Target
    kind: str
    question: Question | None
    first: int  # in the plain form
    last: int


class Matcher:
    def __init__(self, items: Sequence[tuple[Any, ...]]) -> None:
        """From rows of ITEM_COLUMNS."""
        targets = targets_of(items)
        rarity = Rarity({phrase.core for target in targets for phrase in (target.question, *target.options)})
        sharing: dict[tuple[int, Any], list[Target]] = defaultdict(list)
        for target in targets:
            for sought in _sought_for(target):
                sharing[sought].append(target)
        self._probes = [(role, sharers) for (role, _), sharers in sharing.items()]
        self._index = AnchorIndex([_probe(role, text, rarity) for role, text in sharing])
        sought_ids = {target.item_id for role, sharers in self._probes for target in sharers}
        self.unsought = [target.item_id for target in targets if target.item_id not in sought_ids]

    def find(self, texts: list[str]) -> Iterator[Found]:
        """By text and place. An item may be found more than once in a text."""
        forms = forms_of(texts)
        probes, places = self._index.find(forms)
        starts = forms.record_starts.tolist()
        core_starts = forms.places.searchsorted(forms.record_starts)
        # An edit may put a probe's start a little before that of its record.
        candidates: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for shift in (0, WIDTH):
            owners = (core_starts.searchsorted(np.array(places, np.int64) + shift, "right") - 1).tolist()
            for probe, place, owner in zip(probes, places, owners, strict=True):
                if 0 <= owner < len(texts) and (not shift or place < core_starts[owner]):
                    candidates[owner].append((probe, place))
        offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        for owner in sorted(candidates):
            record = Record(forms, starts[owner], starts[owner + 1], *core_starts[owner : owner + 2].tolist())
            for seen in self._sightings(record, candidates[owner]):
                at, last = (forms.origins[[seen.first, seen.last]] - offsets[owner]).tolist()
                yield Found(
                    owner, seen.target.item_id, seen.kind, seen.question.edits if seen.question else 0, at, last
                )

    def _sightings(self, record: Record, candidates: list[tuple[int, int]]) -> list[_Sighting]:
        sightings = []
        for probe, place in candidates:
            role, targets = self._probes[probe]
            for target in targets:
                if sighting := _look(record, target, role, place):
                    sightings.append(sighting)
        return sorted(sightings, key=lambda sighting: sighting.first)


def _sought_for(target: Target) -> Iterator[tuple[int, Any]]:
    """Each probe's role, and its text."""
    options = tuple(sorted({option.core for option in target.options if len(option.core) >= 3}))
    by_options = len(options) >= 3 and (target.is_stock or target.length >= _DISTINCTIVE_OPTIONS)
    if by_options:
        yield _OPTIONS, options
    if target.filled:
        yield _FILLED, target.filled.core
    if not target.is_stock and target.question.core:
        yield _QUESTION, target.question.core
        return
    answer = max((phrase.core for phrase in target.answers), key=len, default="")
    if len(answer) >= _DISTINCTIVE_ANSWER or (answer and not by_options):
        yield _ANSWER, answer


def _probe(role: int, text: Any, rarity: Rarity) -> Probe:
    if role != _OPTIONS:
        return rarity.probe(text, edits_allowed(text))
    pieces = sorted({rarity.rarest(option)[0] for option in text}, key=lambda piece: (rarity.count(piece), piece))[:4]
    return Probe([(piece, 0) for piece in pieces], len(pieces), 2 * max(map(len, text)) + 40)


def _look(record: Record, target: Target, role: int, place: int) -> _Sighting | None:
    if role == _FILLED:
        assert target.filled
        question = question_at(record, target, target.filled, place)
        if not question or (len(target.filled.core) < SHORT and not question.is_whole) or target.needs_options:
            return None
        if question.edits and not all(
            answer.plain in record.forms.plain[question.start - 2 : question.end + 2] for answer in target.answers
        ):
            return None
        return _Sighting(target, findings.QUESTION_AND_ANSWER, question, question.start, question.end - 1)
    if role == _QUESTION:
        question = question_at(record, target, target.question, place)
        return question and _judged(record, target, question)
    at = int(record.forms.places[max(place, record.core_start)])
    if target.is_stock or not target.question.core:
        judged = [_judged(record, target, question) for question in _stock_questions(record, target, at)]
        if found := [sighting for sighting in judged if sighting]:
            return min(found, key=lambda sighting: (KINDS.index(sighting.kind), abs(sighting.first - at)))
    if role == _ANSWER or target.length < _DISTINCTIVE_OPTIONS:
        return None
    reach = 2 * target.length + 50
    around = Surroundings(record, max(record.start, at - reach), min(record.end, at + reach), [])
    if all(around.holds(option, target.options) for option in target.options):
        return _Sighting(target, findings.OPTIONS_ONLY, None, around.first, around.last)
    return None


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


def _judged(record: Record, target: Target, question: Question) -> _Sighting | None:
    size = len(target.question.core)
    if size < SHORT and not question.is_whole and (size < WIDTH or not target.options):
        return None
    around = Surroundings.of(record, question, target)
    kind = None
    if target.answers and all(around.holds(answer, target.options) for answer in target.answers):
        wrong = [option for option in target.options if option not in target.answers]
        held = sum(around.holds(option, target.options) for option in wrong)
        if target.options and held == len(wrong):
            kind = findings.WHOLE_ITEM
        elif _suffices(target, question, held, len(wrong)):
            kind = findings.QUESTION_AND_ANSWER
    if not kind and size >= SHORT and not target.is_stock:
        return _Sighting(target, findings.QUESTION_ONLY, question, question.start, question.end - 1)
    return _Sighting(target, kind, question, question.start, around.last) if kind else None


def _suffices(target: Target, question: Question, held: int, wrong: int) -> bool:
    """Whether the question and its answer tell the item, when only `held` of its wrong options are with them."""
    if wrong > 2 and held == wrong - 1:
        return True
    if target.needs_options:
        return False
    if target.is_stock:
        return (
            not held and target.question.core != "" and sum(len(a.core) for a in target.answers) >= _DISTINCTIVE_ANSWER
        )
    return question.is_whole or len(target.question.core) >= SHORT
