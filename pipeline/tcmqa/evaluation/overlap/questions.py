"""Whether an item's question stands at a place, and is not a part of another question."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

from tcmqa.core.text.opposites import NEGATIONS
from tcmqa.evaluation.overlap.anchors import LEAD_INS
from tcmqa.evaluation.overlap.forms import FIELD, LINE, Forms
from tcmqa.evaluation.overlap.small_edits import NUMERALS, Match, edits_allowed, match_near, says_the_same
from tcmqa.evaluation.overlap.targets import Phrase, Target

SHORT = 8  # characters of core, under which a question is often a part of another
_LAST_WORDS = 4
_FURTHEST_ASK = 3000
_NEGATED = re.compile("(?:不|非|没|除了?)(?:属于?|包括|包含|符合|能|可|宜|会)?$")
_NEGATES = re.compile(f"(?:[中时应宜所哪]|说法|叙述|描述)*[{NEGATIONS}]")
_ASKS_THE_REVERSE = re.compile("除外|应除外|不是|不属|不包|不正确|错误的")
_LEADS_ON = re.compile(
    "(?:正确|参考|标准)?答|选项|正确选项|请|呢|吗|这[道个一]?问?题|[本此该]题|一题|应|选|即|就|指|包括"
)
_LABEL = re.compile("(?:问题?|第)?[0-9一二三四五六七八九十①-⑳]{0,3}[问题]?")


class Record(NamedTuple):
    """Where one record lies in the forms of many."""

    forms: Forms
    start: int  # in the plain form
    end: int
    core_start: int
    core_end: int


class Question(NamedTuple):
    start: int  # in the plain form
    end: int
    edits: int
    is_whole: bool  # nothing runs into it from either side


def question_at(record: Record, target: Target, phrase: Phrase, near: int) -> Question | None:
    """`phrase` is the target's question, or that with its blank filled. `near` is a place in the core."""
    forms, ask = record.forms, target.ask if phrase is target.question else None
    match = match_near(phrase.core, forms.core, near, record.core_start, record.core_end)
    if not match:
        return None
    # The last words are what is asked, and two questions on one case may differ only there.
    if match.edits and not ask and not _ends_alike(phrase.core, forms.core[match.start : match.end]):
        return None
    if _is_altered_before(record, match.start, phrase):
        return None
    last = _ask_after(record, match, ask) if ask else match
    if not last:
        return None
    start, end = int(forms.places[match.start]), int(forms.places[last.end - 1]) + 1
    following = _place_of(record, last.end)
    own_end = _with_own_ending(forms, end, following, ask or phrase)
    after = "" if _starts_an_option(forms, end, following, target) else _next_words(record, last.end)
    if after and _is_altered_after(forms, after, own_end, following):
        return None
    runs_on = after >= "\u3400" and not any(forms.gaps[end : following + 1]) and not _LEADS_ON.match(after)
    edits = match.edits + (last.edits if ask else 0)
    return Question(start, own_end, edits, not runs_on and _starts_afresh(record, match.start))


def _next_words(record: Record, at: int) -> str:
    return record.forms.core[at : min(at + 6, record.core_end)]


def _place_of(record: Record, in_core: int) -> int:
    return int(record.forms.places[in_core]) if in_core < record.core_end else record.end


def _is_altered_after(forms: Forms, after: str, end: int, following: int) -> bool:
    gap = forms.gaps[following]
    if not gap:
        return bool(_NEGATES.match(after)) or (after[0].isdigit() and forms.plain[following - 1].isdigit())
    return max(forms.gaps[end : following + 1]) < LINE and bool(_ASKS_THE_REVERSE.match(forms.plain, following))


def _ends_alike(ours: str, theirs: str) -> bool:
    """A character more or less is a slip; another one in its place asks for something else."""
    return len(ours) != len(theirs) or ours[-_LAST_WORDS:] == theirs[-_LAST_WORDS:]


def _with_own_ending(forms: Forms, end: int, following: int, phrase: Phrase) -> int:
    """Its last framing words, such as 的是, are a part of it."""
    ending = phrase.plain[phrase.plain.rfind(phrase.core[-1]) + 1 :] if phrase.core else phrase.plain
    return end + len(ending) if forms.plain.startswith(ending, end, following) else end


def _clause_before(record: Record, at: int) -> str:
    """The last few characters of core that run into this place."""
    forms, first = record.forms, at
    while first > max(record.core_start, at - 5):
        if any(forms.gaps[forms.places[first - 1] + 1 : forms.places[first] + 1]):
            break
        first -= 1
    return forms.core[first:at]


def _is_altered_before(record: Record, at: int, phrase: Phrase) -> bool:
    before = _clause_before(record, at)
    if not before:  # but for a quotation mark, perhaps
        start = int(record.forms.places[at])
        return record.forms.gaps[start] < LINE and record.forms.plain.endswith(("不是", "不属于"), record.start, start)
    is_number = phrase.core[0].isdigit() or phrase.core[0] in NUMERALS
    touches = record.forms.places[at] - record.forms.places[at - 1] == 1
    if is_number and touches and (before[-1] in NUMERALS or before[-1].isdigit()):
        return before[-1].isdigit() == phrase.core[0].isdigit()
    return bool(_NEGATED.search(before))


def _starts_afresh(record: Record, at: int) -> bool:
    before = _clause_before(record, at)
    return not before or before[-1] in LEAD_INS or before[-1] < "\u3400"


def _starts_an_option(forms: Forms, end: int, following: int, target: Target) -> bool:
    texts = tuple(phrase.plain for phrase in target.options or target.answers)
    return any(forms.plain.startswith(texts, at) for at in range(end, following + 1))


def _ask_after(record: Record, case: Match, ask: Phrase) -> Match | None:
    """Straight after its case, or at the start of a later line, where it may have a number."""
    forms = record.forms
    high = min(record.core_end, case.end + _FURTHEST_ASK)
    if not ask.core:  # such as 治疗应首选
        end, following = int(forms.places[case.end - 1]) + 1, _place_of(record, case.end)
        if forms.plain[end:following].strip("的其是为有性"):
            return Match(case.end, case.end, 0)
        found = forms.plain.find(ask.plain, end, min(record.end, end + _FURTHEST_ASK))
        at = int(forms.places.searchsorted(found))
        return Match(at, at, 0) if found >= 0 and not _clause_before(record, at).strip("0123456789") else None
    if edits_allowed(ask.core) and (match := match_near(ask.core, forms.core, case.end, case.end, high)):
        return match if _ends_alike(ask.core, forms.core[match.start : match.end]) else None
    at = case.end - 1
    while (at := forms.core.find(ask.core, at + 1, high)) >= 0:
        if _LABEL.fullmatch(forms.core, case.end, at) or _starts_a_line(record, at):
            return Match(at, at + len(ask.core), 0)
    return _ask_with_a_slip(record, case.end, ask)


def _ask_with_a_slip(record: Record, start: int, ask: Phrase) -> Match | None:
    """One character more or less, as 方 for 方剂. Another in its place, as 配穴 for 主穴, is another question."""
    forms = record.forms
    for end in (start + len(ask.core) - 1, start + len(ask.core) + 1):
        if start < end <= record.core_end and any(forms.gaps[forms.places[end - 1] + 1 : _place_of(record, end) + 1]):
            theirs = forms.core[start:end]
            if Indel.distance(ask.core, theirs) == 1 and says_the_same(ask.core, theirs):
                return Match(start, end, 1)
    return None


def _starts_a_line(record: Record, at: int) -> bool:
    forms = record.forms
    for first in range(at, max(record.core_start, at - 6), -1):
        gap = max(forms.gaps[forms.places[first - 1] + 1 : forms.places[first] + 1])
        is_numbered = first < at and gap > 0
        if (gap in (LINE, FIELD) or is_numbered) and _LABEL.fullmatch(forms.core, first, at):
            return True
    return False
