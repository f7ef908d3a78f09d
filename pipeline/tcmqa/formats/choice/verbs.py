"""Statements that choose an option, advise it, or put it in the question's own words."""

import re

from tcmqa.formats.choice.kinds import EvidenceKind
from tcmqa.formats.choice.polarity import Polarity, has_negation
from tcmqa.formats.choice.reply import LEAD, MARK, OptionReference, ParsedReply
from tcmqa.formats.choice.run_ons import resembles

_CLAUSE_END = re.compile(r"[,。;!?\n]|\. |\)(?= ?→)")
_CHOOSING = re.compile(
    rf"""(?:
      (?<![首可入候备筛])选(?:择|的是)?了? | (?<!其他)(?<!其余)选项[是为] | 倾向于?  # 应选B
    | (?:[更修纠]正|改)[为成选] | 更正(?=:)                                          # 改为B
    | \b(?:choose|pick|select|go\ with|opt\ for)
    ){LEAD}""",
    re.VERBOSE | re.IGNORECASE,
)
_ADVISING = re.compile(
    rf"""(?:
      (?P<naming>(?:应该?|应当|而|就|^)是 | (?:因此|所以|故)[是为] | [应当]为 | 答案有.个    # 而是B
        | \b(?:it\ is|it's|should\ be|must\ be))
    | [首可]选 | 选?用 | 使用 | [治方]宜 | [宜投予] | \b(?:needs|use|recommend)           # 治宜桂枝汤
    | (?:诊断|辨证|辨)[为属] | 证?属于? | 即 | 对应 | → | 只剩下? | \b(?:so|therefore|leaves)  # 证属气虚
    ){LEAD}""",
    re.VERBOSE | re.IGNORECASE,
)
# Any other subject makes a general remark (表实证应选A), a denial (不选A) or a request (请选A).
_OWN_SUBJECT = re.compile(
    r"""(?:
      故 | 因此 | 所以 | 因而 | 综上(?:所述)? | 总之 | 最终 | 最后 | 不过 | 其实 | 实际上 | 根据题意 | 这里
    | [本此该这]道?[题例证案病] | 该?患者 | 我们? | 认为 | 觉得 | 答案 | 治疗 | [方药治的]
    | 可能 | 也许 | 只能 | 应该? | [当宜可则就会更要还是但] | \W
    | \b(?:so|thus|therefore|hence|but|actually|I|we|it|a|the|this|patient|like|would|will|ll|d|should|think)\b
    )*+""",
    re.VERBOSE | re.IGNORECASE,
)
_CONCLUDING = re.compile(r"故|因此|所以|因而|综上|总之|[本此该这]道?题|我|(?i:\b(?:so|thus|therefore|hence|I)\b)")
_CONNECTIVE = re.compile(r"^(?:故|因此|所以|综上(?:所述)?)")
_COPULA = re.compile(rf"(?<![不非])(?:[是为在于有]|包括|\b(?:is|are)){LEAD}")
_BEST = re.compile(r"最(?:合适|适合|适宜|恰当|佳|可能|符合|宜)|首选|正确的|(?i:\b(?:best|correct|most \w+)\b)")
_ALL_OTHERS = re.compile(r"以?外?,?(?:其[余他]\w{0,3})?[均都皆](?:[为是属]|正确)(?![^,。]{0,6}[不错])")
_DOES_NOT_BELONG = re.compile(r":?\ ?(?P<verb>不属于|不是)(?P<kind>(?![错正])\w{0,20})(?=[,。\n]|$)")
_RESTATES = 0.5  # how far a clause must resemble the question


def kind_by_verb(reply: ParsedReply, reference: OptionReference) -> EvidenceKind | None:
    if _is_the_exception(reply, reference):
        return EvidenceKind.RESTATED
    clause = _CLAUSE_END.split(reference.before[-60:].rstrip(" \n"))[-1].strip()
    line_before = reference.before.rstrip("\n").rpartition("\n")[2] if reference.before.endswith("\n") else ""
    ends_another_entry = MARK in line_before.rpartition("。")[2]  # C. 黄连：属于⏎D. 黄柏
    if not clause or ends_another_entry or not reference.is_complete:
        return None
    if reference.ends_name and _restates_question(reply, clause):
        return EvidenceKind.RESTATED
    choosing = _CHOOSING.search(clause)
    verb = choosing or _ADVISING.search(clause)
    if not verb or not _OWN_SUBJECT.fullmatch(clause[: verb.start()].rpartition(":")[2]):
        return None
    if choosing and reference.has_letter:
        return EvidenceKind.CONCLUSION if _concludes(reference, clause) else EvidenceKind.CHOICE
    # Asked what should not be used, a reply may well say what should.
    names_a_letter = verb.lastgroup == "naming" and reference.has_letter
    if reply.polarity in (Polarity.NEGATIVE, Polarity.UNCLEAR) and not names_a_letter:
        return None
    return EvidenceKind.ADVICE if reference.ends_name else None


def _concludes(reference: OptionReference, clause: str) -> bool:
    opens_reply = reference.before.strip() == clause
    return opens_reply or bool(_CONCLUDING.search(reference.sentence_before[-len(clause) - 6 :]))


def _is_the_exception(reply: ParsedReply, reference: OptionReference) -> bool:
    """Asked 不属于补气药的是, a reply says `C不属于补气药`, or `除C外，均为补气药`."""
    if reply.polarity is not Polarity.NEGATIVE:
        return False
    before = _CONNECTIVE.sub("", reference.clause_before)
    if before in ("除", "除了"):
        return len(reference.letters) == 1 and bool(_ALL_OTHERS.match(reference.after))
    denial = _DOES_NOT_BELONG.match(reference.after)
    if before or not denial:
        return False
    return resembles(denial["kind"] or denial["verb"], reply.question or "") == 1


def _restates_question(reply: ParsedReply, clause: str) -> bool:
    """`开窍于目的脏是肝`, or `最合适的是B`. The clause must be negated just as the question is."""
    copula = _COPULA.search(clause)
    if not copula:
        return False
    subject = _CONNECTIVE.sub("", clause[: copula.start()])
    is_like_question = resembles(subject, reply.question or "") >= _RESTATES
    if reply.polarity is Polarity.UNCLEAR:
        return has_negation(subject) and is_like_question
    if has_negation(subject) != (reply.polarity is Polarity.NEGATIVE):
        return False
    return is_like_question or bool(_BEST.search(subject))
