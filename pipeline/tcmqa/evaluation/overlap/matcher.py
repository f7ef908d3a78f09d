"""Find items in records: anchors say where to look, and each place is then read closely."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmqa.evaluation.overlap import sightings
from tcmqa.evaluation.overlap.anchors import WIDTH, AnchorIndex, Probe, Rarity
from tcmqa.evaluation.overlap.findings import OPTIONS_ONLY
from tcmqa.evaluation.overlap.forms import Forms, forms_of
from tcmqa.evaluation.overlap.questions import Record
from tcmqa.evaluation.overlap.sightings import DISTINCTIVE_ANSWER, DISTINCTIVE_OPTIONS, Sighting
from tcmqa.evaluation.overlap.small_edits import edits_allowed
from tcmqa.evaluation.overlap.targets import Target, targets_of

_Look = Callable[[Record, Target, int], Sighting | None]
_OPTION_ANCHORS = 3


class Found(NamedTuple):
    text: int  # which of the texts
    item_id: str
    kind: str
    edits: int
    at: int  # in the text: the question, or else an option
    last: int  # and the last character that is of the item


class _Sought(NamedTuple):
    look: _Look
    cores: tuple[str, ...]  # one, or the options


class Matcher:
    def __init__(self, items: Sequence[tuple[Any, ...]]) -> None:
        """From rows of ITEM_COLUMNS."""
        targets = targets_of(items)
        rarity = Rarity(phrase.core for target in targets for phrase in (target.question, *target.options))
        sharing: dict[_Sought, list[Target]] = defaultdict(list)
        for target in targets:
            for sought in _sought_for(target):
                sharing[sought].append(target)
        self._probes = [(sought.look, sharers) for sought, sharers in sharing.items()]
        self._index = AnchorIndex([_probe(sought, rarity) for sought in sharing])
        findable = {target.item_id for sharers in sharing.values() for target in sharers if target.answers}
        self.unsought = [target.item_id for target in targets if target.item_id not in findable]

    def find(self, texts: list[str]) -> Iterator[Found]:
        """By text and place. An item may be found more than once in a text."""
        forms = forms_of(texts)
        core_starts = forms.places.searchsorted(forms.record_starts)
        candidates = self._candidates(forms, core_starts)
        in_plain, in_core = forms.record_starts.tolist(), core_starts.tolist()
        offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        for text in sorted(candidates):
            record = Record(forms, in_plain[text], in_plain[text + 1], in_core[text], in_core[text + 1])
            for seen in self._sightings(record, candidates[text]):
                at, last = (forms.origins[[seen.start, seen.end - 1]] - offsets[text]).tolist()
                yield Found(text, seen.target.item_id, seen.kind, seen.edits, at, last)

    def _candidates(self, forms: Forms, core_starts: NDArray[np.intp]) -> dict[int, list[tuple[int, int]]]:
        """By text: a probe, and its place in the core."""
        probes, places = self._index.find(forms)
        # An edit may put a probe's start a little before that of its record.
        firsts, lasts = (core_starts.searchsorted(places + shift, "right") - 1 for shift in (0, WIDTH))
        candidates = defaultdict(list)
        for probe, place, first, last in zip(
            *(array.tolist() for array in (probes, places, firsts, lasts)), strict=True
        ):
            for text in {first, last} - {-1, len(core_starts) - 1}:
                candidates[text].append((probe, place))
        return candidates

    def _sightings(self, record: Record, candidates: list[tuple[int, int]]) -> list[Sighting]:
        found = []
        for probe, place in candidates:
            look, targets = self._probes[probe]
            for target in targets:
                if seen := look(record, target, place):
                    found.append(seen)
        asked = {seen.target.item_id for seen in found if seen.kind != OPTIONS_ONLY}
        found = [seen for seen in found if seen.kind != OPTIONS_ONLY or seen.target.item_id not in asked]
        return sorted(_without_twins(found), key=lambda seen: seen.start) if found else found


def _without_twins(found: list[Sighting]) -> list[Sighting]:
    """A text that is exactly one item's question is no misprint of another's, which has another answer."""
    exact = {seen.start: seen.target for seen in found if not seen.edits and seen.kind != OPTIONS_ONLY}
    return [
        seen for seen in found if not seen.edits or exact.get(seen.start, seen.target).answers == seen.target.answers
    ]


def _sought_for(target: Target) -> Iterator[_Sought]:
    options = tuple(sorted({option.core for option in target.options if len(option.core) >= 3}))
    has_options = len(options) >= 3 and (target.is_stock or target.length >= DISTINCTIVE_OPTIONS)
    if has_options:
        yield _Sought(sightings.by_options, options)
    if target.filled:
        yield _Sought(sightings.by_filled_blank, (target.filled.core,))
    if not target.is_stock and target.question.core:
        yield _Sought(sightings.by_question, (target.question.core,))
        return
    answer = max((phrase.core for phrase in target.answers), key=len, default="")
    if len(answer) >= DISTINCTIVE_ANSWER or (answer and not has_options):
        yield _Sought(sightings.by_answer, (answer,))


def _probe(sought: _Sought, rarity: Rarity) -> Probe:
    if sought.look is not sightings.by_options:
        return rarity.probe(sought.cores[0], edits_allowed(sought.cores[0]))
    pieces = {rarity.rarest(option)[0] for option in sought.cores}
    rarest = sorted(pieces, key=lambda piece: (-len(piece), rarity.count(piece), piece))[:_OPTION_ANCHORS]
    # In any order, and with other options between them.
    return Probe([(piece, 0) for piece in rarest], len(rarest), 3 * max(map(len, sought.cores)) + 30)
