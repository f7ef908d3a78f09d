"""Find a phrase with a few characters changed, unless the change makes it say something else."""

import re
from bisect import bisect_right
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

from tcmqa.core.text.opposites import NEGATIONS, OPPOSITES

# From so many characters, one more edit is allowed. In a shorter phrase, every character of substance matters.
_LENGTHS = (12, 24, 40, 80)
NUMERALS = "一二三四五六七八九十百千万半两零"
_MUST_STAY = re.compile(f"[^\u4e00-\u9fffa-z]|[{NUMERALS}{NEGATIONS}]")
_LATIN = re.compile("[a-z]")
# One of these in place of another is no slip: 阴 for 阳, 肝 for 肾, 白 for 黄, 日 for 月.
_CONTRASTING = set("甲乙丙丁戊心肝脾肺肾胃胆肠红白黄青黑紫淡岁年月周日天时分秒" + "".join(OPPOSITES))


class Match(NamedTuple):
    start: int
    end: int
    edits: int


def edits_allowed(phrase: str) -> int:
    return bisect_right(_LENGTHS, len(phrase))


def match_near(phrase: str, text: str, start: int, low: int, high: int) -> Match | None:
    """In text[low:high], starting within the allowed edits of `start`."""
    allowed = edits_allowed(phrase)
    low, high = max(low, start - allowed), min(high, start + len(phrase) + 2 * allowed)
    if (found := text.find(phrase, low, high)) >= 0:
        return Match(found, found + len(phrase), 0)
    if not allowed or LCSseq.similarity(phrase, text[low:high]) < len(phrase) - allowed:
        return None
    spans = [
        (first, first + len(phrase) + more)
        # Of equally near spans the one of the same length wins, so that a changed first or last character shows.
        for more, first in product(sorted(range(-allowed, allowed + 1), key=abs), range(low, start + allowed + 1))
        if first + len(phrase) + more <= high
    ]
    distances = [Levenshtein.distance(phrase, text[first:end], score_cutoff=allowed) for first, end in spans]
    if not spans or (edits := min(distances)) > allowed:
        return None
    first, end = spans[distances.index(edits)]
    return Match(first, end, edits) if says_the_same(phrase, text[first:end]) else None


def says_the_same(ours: str, theirs: str) -> bool:
    if _MUST_STAY.findall(ours) != _MUST_STAY.findall(theirs):
        return False
    edits = [edit for edit in Levenshtein.opcodes(ours, theirs) if edit.tag != "equal"]
    gone = "".join(ours[edit.src_start : edit.src_end] for edit in edits)
    come = "".join(theirs[edit.dest_start : edit.dest_end] for edit in edits)
    if _LATIN.search(gone + come):  # mg for g, hyper for hypo
        return False
    return _CONTRASTING.isdisjoint(gone) or _CONTRASTING.isdisjoint(come)
