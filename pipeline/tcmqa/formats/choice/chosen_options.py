"""Which options a reply's verdicts choose, given what the question asks for."""

import re
from typing import NamedTuple

from tcmqa.core.text.normal_forms import fold
from tcmqa.formats.choice.polarity import Polarity, has_negation
from tcmqa.formats.choice.reply import ParsedReply
from tcmqa.formats.choice.verdicts import Verdict, is_asserted, may_approve, verdict_on
from tcmqa.formats.choice.voice import is_own

_ABOUT_TRUTH = re.compile(r"[错误]|正确|不对|说法|叙述|(?i:correct|false|wrong|true)")
_CONCLUDES = re.compile(r"(?:因此|所以|故|综上(?:所述)?|总之|(?i:therefore|thus|so|hence)),?\ ?(?:只有)?$")


class Judged(NamedTuple):
    """The options that a reply's verdicts speak for and against, given its question."""

    chosen: str  # empty if the verdicts do not settle a choice
    rule: str
    favoured: frozenset[str]
    opposed: frozenset[str]


def judge(reply: ParsedReply) -> Judged:
    called: dict[Verdict, set[str]] = {verdict: set() for verdict in Verdict}
    loose: set[str] = set()  # options that the reply may favour in words that we do not know
    for reference in reply.references:
        verdict = verdict_on(reference)
        if verdict and is_asserted(reference):
            called[verdict].update(reference.letters)
        elif reference.is_unclear or may_approve(reference) or (verdict and is_own(reference)):
            loose.update(reference.letters)
    fits, true, false = called[Verdict.FITS], called[Verdict.TRUE], called[Verdict.FALSE]
    favoured, opposed = _by_polarity(true, false, reply.polarity)
    favoured = fits | (favoured - called[Verdict.RULED_OUT])
    opposed = called[Verdict.RULED_OUT] | (opposed - fits)
    rule = "called wrong" if reply.polarity is Polarity.NEGATIVE and not fits else "called correct"
    has_loose_ends = bool(loose - favoured - opposed) and not _ends_on(reply, favoured)
    is_settled = not has_loose_ends and _is_settled(reply, favoured, opposed, by_fit=favoured == fits)
    return Judged("".join(sorted(favoured)) if is_settled else "", rule, frozenset(favoured), frozenset(opposed))


def _ends_on(reply: ParsedReply, favoured: set[str]) -> bool:
    """`因此，选项C是正确的。` as the last word sums the discussion up."""
    last = reply.references[-1]
    return set(last.letters) == favoured and bool(_CONCLUDES.search(last.before[-12:]))


def _by_polarity(true: set[str], false: set[str], polarity: Polarity) -> tuple[set[str], set[str]]:
    if polarity is Polarity.UNCLEAR:
        return set(), set()
    return (false, true) if polarity is Polarity.NEGATIVE else (true, false)


def _is_settled(reply: ParsedReply, favoured: set[str], opposed: set[str], by_fit: bool) -> bool:
    if not favoured or favoured & opposed:
        return False
    is_whole = len(favoured | opposed) == len(reply.shown)
    if not is_whole and _stops_on_the_way(reply, favoured, favoured | opposed):
        return False
    if by_fit or reply.polarity is Polarity.POSITIVE:
        return True
    if reply.polarity is Polarity.NEGATIVE:
        if not is_whole and _may_mean_wrong_choice(reply, favoured, opposed):
            return False
        # With one option called correct, 正确 may mean "the answer" as well as "true".
        return len(favoured) == 1 or (is_whole and len(opposed) > 1)
    # The question is unknown. One correct option among wrong ones is the choice, whatever was asked.
    return len(favoured) == 1 and len(opposed) != 1


def _may_mean_wrong_choice(reply: ParsedReply, favoured: set[str], opposed: set[str]) -> bool:
    """Asked for the exception, a reply may call an option wrong in order to drop it: `A错误，足三里可以针刺`."""
    first = next(found for found in reply.references if not favoured.isdisjoint(found.letters))
    if "不符" in first.sentence_after:
        return True  # short for 不符合题意, perhaps
    if _ABOUT_TRUTH.search(fold(reply.question or "")):
        return False
    remark = first.sentence_after.partition(",")[2]
    starts_walk = favoured == {"A"} and not opposed and bool(remark) and not has_negation(remark)
    return starts_walk or len(opposed) == 1


def _stops_on_the_way(reply: ParsedReply, favoured: set[str], judged: set[str]) -> bool:
    """A walk through the options that is cut off, or that judges only some of them, may have had more to choose."""
    entries = {letter for found in reply.references if found.has_letter for letter in found.letters}
    is_walk = "A" in entries and len(reply.references) > 1
    if (is_walk or favoured == {"A"}) and not reply.is_finished:
        return True
    if len(favoured) == 1 and not reply.may_be_several:
        return False
    return any(found.has_letter and not judged.issuperset(found.letters) for found in reply.references)
