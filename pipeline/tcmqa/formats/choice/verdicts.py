"""What a reply says of each option as it discusses them."""

import re
from enum import Enum

from tcmqa.formats.choice.polarity import Polarity
from tcmqa.formats.choice.reply import OptionReference
from tcmqa.formats.choice.voice import is_own, is_tentative


class Verdict(Enum):
    """TRUE and FALSE judge what an option says, so what they choose depends on the question. The others do not."""

    FITS = "fits"
    RULED_OUT = "ruled_out"
    TRUE = "true"
    FALSE = "false"


_WORDS = r"""(?:
      (?P<ruled_out>不太?(?:符合?|合)(?:题[意目干]|要求)|与题[意目干](?:不符|无关)
        |(?:可以?|应|予以|被)?排除|不[应能宜可]?入?选|干扰项|不是(?:正确|最佳|本题的?)?(?:答案|选项|选择)
        |ruled\ out|eliminated|out\b|not\ the\ (?:\w+\ )?answer)
    | (?P<fits>最?(?:符合|切合|合乎?)(?:题[意目干]|要求)|[当入应可]选(?![用择§]))
    | (?P<false>错误|有误|错|不太?(?:正确|对|准确|恰当|合理|合适|适合|适用|适宜|符合?|相符|妥|成立)|[✗×]
        |incorrect|wrong|false|inappropriate|not\ (?:correct|right|true|appropriate|suitable))
    | (?P<true>正确|无误|没错|对(?=的|\W|$)|[最更]为?(?:合适|适合|适宜|恰当|符合|佳|贴切|准确|合理|好)|符合|相符|✓
        |correct|right|true|(?:best|better|most\ (?:appropriate|suitable|likely))(?!\ (?:\w+\ ){1,3}is\b))
    )"""
_SUBJECT = r"(?:(?:[该此本这]一?[个种]?|中?的)?(?:选?项|说法|描述|叙述|表述|解释|判断|观点|内容)|这)"
_LINKS = (
    r"(?:[都均皆也亦则才是为属]|显然|明显|完全|同样|确实|\ |(?:is|are|seems|also|all|both|the|clearly|fits)\b){0,8}"
)
_AT_ONCE = re.compile(  # B的说法是错误的
    rf"""\ ?[(:,\-—]?[ "]{{0,2}}{_SUBJECT}?{_LINKS}{_WORDS}
    (?![是性与确误]|(?<=[除选])\ ?§|的?(?:说法|做法)?应?该?是)  # but not B正确与否, or B，排除A
    """,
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
    | (?P<false>(?:错误|有误|不正确|不对|不恰当|不合理)的?(?:说法|选项|一项|描述|叙述|表述)?(?:应该?)?(?:是|为|有|(?=:))
        |✗|(?:incorrect|false|wrong)\ (?:statement|one|option)s?\ (?:is|are))
    | (?P<true>正确的(?:说法|选项|一项|描述|叙述|表述)?(?:应该?)?(?:是|为|有|包括)
        |✓|(?:correct|true)\ (?:statement|one)s?\ (?:is|are))
    )(?::\s{0,3}|\ ?)\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_EXCEPTED = re.compile(r"(?:除了?|(?i:except(?: for)?|neither|nor|none of))\ ?\Z")  # 除A外都正确
_TAKEN_BACK = re.compile(r"[^。;\n§]{0,8},\ ?(?:但|不过|然而|but\b)")  # 说法正确，但与本题无关
_ENTRY_END = re.compile(r"(?:\n[✓✗]\ ?)?§|\n\n|其[他余它]|综上|总之|解析|(?i:\bother)")
_STARTS_CLAUSE = re.compile(
    r"""(?: ^ | [()✓✗→"] | 因此 | 因而 | 所以 | 故 | 而 | 但是? | 则 | 即 | 只有 | 仅有? | 中 | [对至]于
    | 可见 | 可知 | 显然 | 说明 | 我们?(?:认为|觉得) | 错误? | 正确                        # A错B对
    | \b(?:so|thus|therefore|hence|only|and|but|while|statements?|I\ (?:think|believe)(?:\ that)?))$""",
    re.VERBOSE | re.IGNORECASE,
)
_LIKEWISE = re.compile(r"(?:也|亦|同样)(?![不没无并未])|(?i:\b(?:also|too|so is|as well)\b)")


def verdict_at_once(reference: OptionReference) -> Verdict | None:
    """A verdict that stands directly after the option."""
    return _verdict(_AT_ONCE.match(reference.after))


def verdict_on(reference: OptionReference) -> Verdict | None:
    """From just before it, just after it, or the entry that it heads. None if these disagree."""
    if _EXCEPTED.search(reference.before[-12:]):
        return None
    found = []
    if not _is_mark_of_last(reference):
        found.append(_verdict(_BEFORE.search(reference.before[-24:])))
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


def is_asserted(reference: OptionReference) -> bool:
    """The verdict must be a clause of its own, and not part of one such as `很难说C是正确的`."""
    if reference.is_unclear or not is_own(reference) or is_tentative(reference):
        return False
    clause = reference.clause_before
    return bool(_STARTS_CLAUSE.search(clause[-12:]) or _BEFORE.search(reference.before[-24:]))


def may_approve(reference: OptionReference) -> bool:
    """`红花也能活血` is no verdict, but a choice that leaves it out may be only part of the answer."""
    return bool(_LIKEWISE.search(reference.clause_before + reference.sentence_after)) and not verdict_on(reference)


def speaks_against(verdict: Verdict | None, polarity: Polarity) -> bool:
    if verdict is Verdict.FALSE:
        return polarity is not Polarity.NEGATIVE
    return verdict is Verdict.RULED_OUT


def _is_mark_of_last(reference: OptionReference) -> bool:
    """In `A ✗ B ✓`, the cross before B belongs to A."""
    sentence = reference.sentence_before.strip()
    return len(sentence) > 1 and sentence[-1] in "✓✗" and not reference.heads_entry


def _verdict(match: re.Match[str] | None) -> Verdict | None:
    return Verdict(match.lastgroup) if match else None
