"""Find the few places in a text where any of many phrases may stand, by a few short pieces of each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmqa.evaluation.overlap.forms import Forms, code_set

WIDTH = 4  # four 16-bit codes are one integer
# After these, a short phrase may start although nothing parts it from them: 请问, 关于, 题目.
LEAD_INS = "问于道说题目答知即"
_SLOT_BITS = 23
_MIX = np.uint64(0x9E3779B97F4A7C15)
_PLACE_BITS, _ANCHOR_BITS = 28, 3
_ROOM = 1 << 20  # a probe may seem to start before the text does
_MOST_ANCHORS = 1 << _ANCHOR_BITS


class Probe(NamedTuple):
    """Stands where `needed` of its anchors do, each within `slack` characters of where it is expected."""

    anchors: list[tuple[str, int]]  # up to WIDTH characters, and how far from the probe's start
    needed: int
    slack: int


class Rarity:
    """Pieces that few phrases have are likely to be rare in training text too."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._counts = Counter(chain.from_iterable(map(_pieces, phrases)))

    def rarest(self, phrase: str, start: int = 0, end: int | None = None) -> tuple[str, int]:
        pieces = _pieces(phrase[start:end])
        piece = min(pieces, key=self._counts.__getitem__)
        return piece, start + pieces.index(piece)

    def count(self, piece: str) -> int:
        return self._counts[piece]

    def probe(self, phrase: str, edits: int) -> Probe:
        """An edit spoils one anchor at most, so all but `edits` of them are found."""
        if len(phrase) < 2 * WIDTH:
            ends = dict.fromkeys([(phrase[:WIDTH], 0), (phrase[-WIDTH:], max(len(phrase) - WIDTH, 0))])
            return Probe(list(ends), len(ends), 0)
        count = min(len(phrase) // WIDTH, edits + 3, _MOST_ANCHORS)
        cuts = [len(phrase) * at // count for at in range(count + 1)]
        return Probe([self.rarest(phrase, cuts[at], cuts[at + 1]) for at in range(count)], count - edits, edits)


def _pieces(phrase: str) -> list[str]:
    return [phrase[at : at + WIDTH] for at in range(len(phrase) - WIDTH + 1)] or [phrase]


class AnchorIndex:
    def __init__(self, probes: Sequence[Probe]) -> None:
        self._needed = np.array([probe.needed for probe in probes], np.uint8)
        self._slack = np.array([probe.slack for probe in probes], np.int64)
        anchors = [(at, own, *anchor) for at, probe in enumerate(probes) for own, anchor in enumerate(probe.anchors)]
        padded = "".join(text.ljust(WIDTH, "\0") for _, _, text, _ in anchors)
        grams = np.frombuffer(padded.encode("utf-16-le"), np.uint64)
        # A vote is one integer: probe, start, anchor. Adding a place to these gives the vote of an anchor found there.
        votes = [(((at << _PLACE_BITS) + _ROOM - offset) << _ANCHOR_BITS) + own for at, own, _, offset in anchors]
        order = np.lexsort((grams, _slots(grams)))
        self._grams, self._votes = grams[order], np.array(votes, np.int64)[order]
        counts = np.bincount(_slots(grams), minlength=1 << _SLOT_BITS)
        self._is_used = counts > 0
        self._firsts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
        self._short_widths = sorted({len(text) for _, _, text, _ in anchors} - {WIDTH})
        self._leads_in = code_set(LEAD_INS)
        self._leads_in[:0x3400] = True

    def find(self, forms: Forms) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Probes, and about where each starts in the core."""
        codes = np.concatenate([forms.core_codes, np.zeros(WIDTH, np.uint16)])
        grams = np.ndarray(len(forms.core_codes), np.uint64, codes, strides=codes.strides).copy()
        votes = [self._votes_of(grams, None)]
        is_start = self._starts(forms)
        starts = np.flatnonzero(is_start[:-1])
        for width in self._short_widths:
            places = starts if width > 1 else starts[is_start[starts + 1]]  # one character must stand alone
            votes.append(self._votes_of(grams[places] & np.uint64((1 << 16 * width) - 1), places))
        return self._winners(np.sort(np.concatenate(votes)))

    def _starts(self, forms: Forms) -> NDArray[np.bool_]:
        """Where a phrase may start. Shorter anchors are sought only there, or they would be found everywhere."""
        is_start = np.frombuffer(forms.gaps, np.uint8).take(forms.places) > 0
        is_start[1:] |= self._leads_in.take(forms.core_codes[:-1]) | (np.diff(forms.places) > 1)
        is_start[:1] = True
        return np.append(is_start, True)

    def _votes_of(self, grams: NDArray[np.uint64], places: NDArray[np.intp] | None) -> NDArray[np.int64]:
        slots = _slots(grams)
        found = np.flatnonzero(self._is_used.take(slots))
        slots = slots[found]
        firsts = self._firsts.take(slots)
        counts = self._firsts.take(slots + 1) - firsts
        entries = np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        found = np.repeat(found, counts)
        is_same = self._grams.take(entries) == grams.take(found)
        found = found[is_same] if places is None else places[found[is_same]]
        return np.asarray(self._votes.take(entries[is_same]) + (found << _ANCHOR_BITS))

    def _winners(self, votes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        if not len(votes):
            return votes, votes
        spots = votes >> _ANCHOR_BITS
        probes = spots >> _PLACE_BITS
        slack = self._slack.take(probes)
        is_first = np.concatenate([[True], np.diff(spots) > slack[1:]])
        firsts = np.flatnonzero(is_first)
        anchors = np.uint8(1) << (votes & (_MOST_ANCHORS - 1)).astype(np.uint8)
        has_won = np.bitwise_count(np.bitwise_or.reduceat(anchors, firsts)) >= self._needed.take(probes[firsts])
        # With much slack, one run of votes may span several occurrences; each has the first anchor.
        is_chosen = np.where(slack > _MOST_ANCHORS, anchors == 1, is_first) & has_won[is_first.cumsum() - 1]
        return probes[is_chosen], (spots[is_chosen] & ((1 << _PLACE_BITS) - 1)) - _ROOM


def _slots(grams: NDArray[np.uint64]) -> NDArray[np.int64]:
    return ((grams * _MIX) >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
