"""What a reply says of each option as it discusses them, and which options that chooses."""

import re
from enum import Enum
from typing import NamedTuple

from tcmqa.formats.choice.polarity import Polarity, has_negation, may_ask_several
from tcmqa.formats.choice.reply import Reference, Reply
from tcmqa.formats.choice.voice import is_own, is_tentative
from tcmqa.text.normalise import fold


class Verdict(Enum):
    """TRUE and FALSE judge what an option says, so what they choose depends on the question. The others do not."""

    FITS = "fits"
    RULED_OUT = "ruled_out"
    TRUE = "true"
    FALSE = "false"


_WORDS = r"""(?:
      (?P<ruled_out>不太?(?:符合?|合)(?:题[意目干]|要求)|与题[意目干](?:不符|无关)|(?:可以?|应|予以|被)?排除|不[应能宜可]?入?选
        |干扰项|不是(?:正确|最佳|本题的?)?(?:答案|选项|选择)|ruled\ out|eliminated|out\b|not\ the\ (?:\w+\ )?answer)
    | (?P<fits>最?(?:符合|切合|合乎?)(?:题[意目干]|要求)|[当入应可]选(?![用择§]))
    | (?P<false>错误|有误|错|不太?(?:正确|对|准确|恰当|合理|合适|适合|适用|适宜|符合?|相符|妥|成立)|[✗×]
        |incorrect|wrong|false|inappropriate|not\ (?:correct|right|true|appropriate|suitable))
    | (?P<true>正确|无误|没错|对(?=的|\W|$)|[最更]为?(?:合适|适合|适宜|恰当|符合|佳|贴切|准确|合理|好)|符合|相符|✓
        |correct|right|true|(?:best|better|most\ (?:appropriate|suitable|likely)))
    )"""
_SUBJECT = r"(?:(?:[该此本这]一?[个种]?|中?的)?(?:选?项|说法|描述|叙述|表述|解释|判断|观点|内容)|这)"
_LINKS = (
    r"(?:[都均皆也亦则才是为属]|显然|明显|完全|同样|确实|\ |(?:is|are|seems|also|all|both|the|clearly|fits)\b){0,8}"
)
_AT_ONCE = re.compile(  # B的说法是错误的
    rf"""\ ?[(:,\-—]?[ "]{{0,2}}{_SUBJECT}?{_LINKS}{_WORDS}(?![是性与]|[确误]|的(?:说法|做法)应?该?是)""",
    re.VERBOSE | re.IGNORECASE,
)
_OWN_CLAUSE = re.compile(  # B. 桂枝汤：用于表虚，正确。
    rf"""(?:[,。;:(\n.\-—→]|(?=[✓✗]))\ ?(?:故|因此|所以|this|so)?\ ?{_SUBJECT}?{_LINKS}{_WORDS}
    (?:的|要求|选项)?(?=\ ?(?:[,。;)\n.!✓✗]|$))""",
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE = re.compile(
    r"""(?:
      (?P<ruled_out>排除|不[应能宜可]?该?选择?|rules?\ out|eliminates?)
    | (?P<fits>(?<!不)符合题[意目干](?:要求)?的(?:选项|一项)?(?:是|为|有|只有))
    | (?P<false>(?:错误|有误|不正确|不对|不恰当|不合理)的?(?:说法|选项|一项|描述|叙述|表述)?(?:应该?)?(?:是|为|有|:)
        |✗|(?:incorrect|false|wrong)\ (?:statement|one|option)s?\ (?:is|are))
    | (?P<true>正确的(?:说法|选项|一项|描述|叙述|表述)?(?:应该?)?(?:是|为|有|包括)
        |✓|(?:correct|true)\ (?:statement|one)s?\ (?:is|are))
    )[ :]*$""",
    re.VERBOSE | re.IGNORECASE,
)
_EXCEPTED = re.compile(r"(?:除了?|(?i:except(?: for)?|neither|nor|none of))\ ?$")  # 除A外都正确
_TAKEN_BACK = re.compile(r"[^。;\n§]{0,8},\ ?(?:但|不过|然而|but\b)")  # 说法正确，但与本题无关
_ABOUT_TRUTH = re.compile(r"[错误]|正确|不对|说法|叙述|(?i:correct|false|wrong|true)")
_ENTRY_END = re.compile(r"(?:\n[✓✗]\ ?)?§|\n\n|其[他余它]|综上|总之|解析|(?i:\bother)")
_STARTS_CLAUSE = re.compile(
    r"""(?:^|[()✓✗→"]|因此|因而|所以|故|而|但是?|则|即|只有|仅有?|其中|中|可见|可知|显然|说明|我们?(?:认为|觉得)|[对至]于|错误?|正确
    | \b(?:so|thus|therefore|hence|only|and|but|while|statements?|I\ (?:think|believe)(?:\ that)?))$""",
    re.VERBOSE | re.IGNORECASE,
)
_LIKEWISE = re.compile(r"(?:也|亦|同样)(?![不没无并未])|(?i:\b(?:also|too|so is|as well)\b)")
_CONCLUDES = re.compile(r"(?:因此|所以|故|综上(?:所述)?|总之|(?i:therefore|thus|so|hence)),?\ ?(?:只有)?$")


class Judged(NamedTuple):
    """The options that a reply's verdicts speak for and against, given its question."""

    chosen: str  # empty if the verdicts do not settle a choice
    rule: str
    favoured: frozenset[str]
    opposed: frozenset[str]


def verdict_at_once(reference: Reference) -> Verdict | None:
    """A verdict that stands directly after the option."""
    return _verdict(_AT_ONCE.match(reference.after))


def verdict_on(reference: Reference) -> Verdict | None:
    if _EXCEPTED.search(reference.before[-12:]):
        return None
    found = [_verdict(_BEFORE.search(reference.before[-24:]))] if not _is_mark_of_last(reference) else []
    matches = [_AT_ONCE.match(reference.after)]
    if reference.heads_entry:
        matches += _OWN_CLAUSE.finditer(_ENTRY_END.split(reference.after, maxsplit=1)[0])
    for match in filter(None, matches):
        if _verdict(match) is not Verdict.TRUE or not _TAKEN_BACK.match(reference.after, match.end()):
            found.append(_verdict(match))
    for pair in ({Verdict.FITS, Verdict.RULED_OUT}, {Verdict.TRUE, Verdict.FALSE}):
        if said := pair.intersection(found):
            return said.pop() if len(said) == 1 else None
    return None


def may_approve(reference: Reference) -> bool:
    """`红花也能活血` is no verdict, but a choice that leaves it out may be only part of the answer."""
    return bool(_LIKEWISE.search(reference.clause_before + reference.sentence_after)) and not verdict_on(reference)


def speaks_against(verdict: Verdict | None, polarity: Polarity) -> bool:
    if verdict is Verdict.FALSE:
        return polarity is not Polarity.NEGATIVE
    return verdict is Verdict.RULED_OUT


def judge(reply: Reply) -> Judged:
    called: dict[Verdict | None, set[str]] = {verdict: set() for verdict in (*Verdict, None)}
    for reference in reply.references:
        verdict = verdict_on(reference)
        if verdict and _is_asserted(reference):
            called[verdict].update(reference.letters)
        elif reference.is_unclear or may_approve(reference) or (verdict and is_own(reference)):
            called[None].update(reference.letters)
    fits, true, false = called[Verdict.FITS], called[Verdict.TRUE], called[Verdict.FALSE]
    favoured, opposed = _by_polarity(true, false, reply.polarity)
    favoured = fits | (favoured - called[Verdict.RULED_OUT])
    opposed = called[Verdict.RULED_OUT] | (opposed - fits)
    rule = "called wrong" if reply.polarity is Polarity.NEGATIVE and not fits else "called correct"
    has_loose_ends = bool(called[None] - favoured - opposed) and not _ends_on(reply, favoured)
    is_settled = not has_loose_ends and _is_settled(reply, favoured, opposed, by_fit=favoured == fits)
    return Judged("".join(sorted(favoured)) if is_settled else "", rule, frozenset(favoured), frozenset(opposed))


def _is_asserted(reference: Reference) -> bool:
    """The verdict must be a clause of its own, and not part of one such as `很难说C是正确的`."""
    if reference.is_unclear or not is_own(reference) or is_tentative(reference):
        return False
    clause = reference.clause_before
    return bool(_STARTS_CLAUSE.search(clause[-12:]) or _BEFORE.search(reference.before[-24:]))


def _ends_on(reply: Reply, favoured: set[str]) -> bool:
    """`因此，选项C是正确的。` as the last word sums the discussion up."""
    last = reply.references[-1]
    return set(last.letters) == favoured and bool(_CONCLUDES.search(last.before[-12:]))


def _by_polarity(true: set[str], false: set[str], polarity: Polarity) -> tuple[set[str], set[str]]:
    if polarity is Polarity.UNCLEAR:
        return set(), set()
    return (false, true) if polarity is Polarity.NEGATIVE else (true, false)


def _is_settled(reply: Reply, favoured: set[str], opposed: set[str], by_fit: bool) -> bool:
    if not favoured or favoured & opposed:
        return False
    is_whole = len(favoured | opposed) == len(reply.shown)
    if not is_whole and _stops_on_the_way(reply, favoured, favoured | opposed):
        return False
    if by_fit or reply.polarity is Polarity.POSITIVE:
        return True
    if reply.polarity is Polarity.NEGATIVE:
        if favoured == {"A"} and not opposed and _may_mean_wrong_choice(reply):
            return False
        # With one option called correct, 正确 may mean "the answer" as well as "true".
        return len(favoured) == 1 or (is_whole and len(opposed) > 1)
    # The question is unknown. One correct option among wrong ones is the choice, whatever was asked.
    return len(favoured) == 1 and len(opposed) != 1


def _may_mean_wrong_choice(reply: Reply) -> bool:
    """Asked 孕妇不宜针刺的是, `A错误，足三里可以针刺` drops A as the first step of a walk."""
    remark = reply.references[0].sentence_after.partition(",")[2]
    return bool(remark) and not has_negation(remark) and not _ABOUT_TRUTH.search(fold(reply.question or ""))


def _stops_on_the_way(reply: Reply, favoured: set[str], judged: set[str]) -> bool:
    """A walk through the options that is cut off, or that judges only some of them, may have had more to choose."""
    entries = {letter for found in reply.references if found.has_letter for letter in found.letters}
    is_walk = "A" in entries and len(reply.references) > 1
    if (is_walk or favoured == {"A"}) and not reply.is_finished:
        return True
    if len(favoured) == 1 and not may_ask_several(reply.question):
        return False
    return any(found.has_letter and not judged.issuperset(found.letters) for found in reply.references)


def _is_mark_of_last(reference: Reference) -> bool:
    """In `A ✗ B ✓`, the cross before B belongs to A."""
    sentence = reference.sentence_before.strip()
    return len(sentence) > 1 and sentence[-1] in "✓✗" and not reference.heads_entry


def _verdict(match: re.Match[str] | None) -> Verdict | None:
    return Verdict(match.lastgroup) if match else None
