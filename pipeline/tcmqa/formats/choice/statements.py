"""Find the places where a reply states its answer, and how firmly."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tcmqa.formats.choice.cleaning import BOX
from tcmqa.formats.choice.extent import stated_letters
from tcmqa.formats.choice.polarity import Polarity, has_negation
from tcmqa.formats.choice.reply import PAUSE, Reference, Reply
from tcmqa.formats.choice.run_ons import resembles
from tcmqa.formats.choice.verdicts import speaks_against, verdict_at_once, verdict_on
from tcmqa.formats.choice.voice import is_own, is_tentative


class Kind(Enum):
    FINAL = auto()  # 最终答案：B
    ANSWER_LINE = auto()  # 答案：B at the start of a line; \boxed{B}
    LABEL = auto()  # …所以答案是B
    CONCLUSION = auto()  # 故选B
    OPENING = auto()  # the reply starts with B and a full stop
    CHOICE = auto()  # 应选B
    RESTATED = auto()  # 不属于补气药的是C
    CLOSING = auto()  # the last line is B
    ADVICE = auto()  # 治宜桂枝汤
    OPENING_REMARK = auto()  # the reply starts with B, and goes on about it


class Statement(NamedTuple):
    at: int  # in the outline
    letters: str  # empty if the reply hedges or declines
    kind: Kind
    is_tentative: bool = False
    is_by_text: bool = False


_ANSWER = r"""(?:
      (?<!错误)(?<!错误的)(?<!干扰)(?<!备选)(?<!候选)(?<!其他)(?<!排除)答案(?:选项)?
    | (?<!不)(?:正确|最佳|最终|最合适|最恰当|最符合题意)的?(?:选项|选择)
    | (?<![\w])(?:回?答|正解|结论|我的选择)(?=\ ?[:是为])
    | (?<!wrong\ )(?<!incorrect\ )(?<!other\ )\b(?:answers?|ans)(?:\ (?:choice|option|letter)s?)?
        (?:\ (?:to|for)\ (?:this|the)\ question|\ here)?
    | \b(?:correct|best|right|final|my|most\ (?:appropriate|likely|suitable))\ (?:option|choice)s?
    )"""
_IS = r"""(?:\ ?(?:应该?|应当|就|仍然?|还|确实|最?可能|也许|大概|只能|即)){0,2}
    \ ?(?:是|为|选择?|有|包括|[更修]正为|改为|=|-|→|is|are|(?:should|would|must|might|could)\ be|(?:seems|appears)\ to\ be|remains)?
    (?:\ (?:therefore|thus|clearly|likely|probably|most\ likely|actually|indeed|still))?"""
_LEAD = r"""[\s:"\[✓▣→]{0,10}$"""
_LABEL = re.compile(rf"(?P<name>{_ANSWER})(?P<link>{_IS}{_LEAD})", re.VERBOSE | re.IGNORECASE)
_BOXED = re.compile(rf"{BOX}\s*$")
_LABEL_AFTER = re.compile(
    r"""\ ?(?:[才就即]?[是为](?:本题|此题)?的?(?:正确|最\w{1,3})?的?答案|[才就即]?[是为](?:最佳|最合适)的?(?:选项|选择)
    | is\ the\ (?:(?:correct|best|right|final)\ )?answer|is\ the\ (?:correct|best)\ (?:choice|option)|is\ the\ exception)""",
    re.VERBOSE,
)
_FINAL = re.compile(r"(?:最终|最后的|(?i:final))[^,。\n]{0,12}\s*$")
_LINE_LABEL = re.compile(r"\n\w{0,4}(?i:the |correct )*$")
_CHOOSING = re.compile(
    rf"""(?:(?<![首可入候备筛])选(?:择|的是)?了?|(?<!其他)(?<!其余)选项[是为]|(?:[更修纠]正|改)[为成选]|更正(?=:)|倾向于?
    | \b(?:choose|pick|select|go\ with|opt\ for)){_LEAD}""",
    re.VERBOSE | re.IGNORECASE,
)
_ADVISING = re.compile(
    rf"""(?:[首可]选|选?用|使用|[治方]宜|[宜投予]|(?:应该?|应当|而|就)是|[应当]为|^是|答案有.个|(?:因此|所以|故)[是为]|只剩下?|\b(?:so|therefore|leaves)|即|对应|→|(?:诊断|辨证|辨)[为属]|证?属于?
    | \b(?:it\ is|it's|should\ be|must\ be|needs|use|recommend)){_LEAD}""",
    re.VERBOSE | re.IGNORECASE,
)
_IDENTIFYING = re.compile(rf"(?:[是为在于有]|包括|\b(?:is|are)){_LEAD}")
_BEST = re.compile(r"最(?:合适|适合|适宜|恰当|佳|可能|符合|宜)|首选|正确的|(?i:\b(?:best|correct|most \w+)\b)")
_DENIED = re.compile(r"[不勿别未非忌禁无没]|避免|为什么|为何|请|是否|(?i:\bnot\b|n't|\bnever\b|\bwhy\b|cannot|please)")
_CONCLUDING = re.compile(r"故|因此|所以|因而|综上|总之|[本此该这]道?题|我|(?i:\b(?:so|thus|therefore|hence|I)\b)")
# A subject other than these makes a general remark: 表实证应选A.
_OWN_SUBJECT = re.compile(
    r"""(?:故|因此|所以|因而|综上(?:所述)?|总之|[本此该这]道?[题例证案病]|该?患者|我们?|认为|觉得|根据题意|治疗|[方药治的]|最终|最后|这里
    | 应该?|应当|[当宜可则就会更要还是但]|只能|答案|不过|其实|实际上|可能|也许|\W
    | \b(?:so|thus|therefore|hence|I|we|would|will|ll|d|should|think|but|actually|a|it|the|this|patient|like)\b)*""",
    re.VERBOSE | re.IGNORECASE,
)
_COMPLETE_TEXT = re.compile(rf"{PAUSE}|加减|主之|治疗|[证穴]{PAUSE}")  # 答案：桂枝汤, but not 桂枝汤加葛根
_STANDS_ALONE = re.compile(
    r"""\ ?(?:[。!\n]|,\ ?§|[.,:;)"\]]*\ ?(?:\n|$)|[,.(]?\ ?(?:因为|解析|理由|(?i:because|explanation)))"""
)
_REMARK_BELOW = re.compile(r"(?:[.。]?\n|。)(?!解析|理由|因为|(?i:explanation))(?P<words>[^\n。]+)")
_GREETING = re.compile(r"\W*(?:(?:好的|嗯|(?i:ok|okay|sure|assistant))\W+)?")
_DECLINED = re.compile(
    rf"""{_ANSWER}\ ?(?:[:是为]|is)[\s:]{{0,3}}
    (?:无(?:正确|合适|法|答案|\W|$)|没有|不确定|不存在|题目.{{0,4}}[误错]|以上[都均]不|[都均]不|none\b|unknown)""",
    re.VERBOSE | re.IGNORECASE,
)
_ALL_OTHERS = re.compile(r"以?外?,?(?:其[余他]\w{0,3})?[均都皆](?:[为是属]|正确)(?![^,。]{0,6}[不错])")
_DOES_NOT_BELONG = re.compile(r":?\ ?(?P<verb>不属于|不是)(?P<kind>(?![错正])\w{0,20})(?=[,。\n]|$)")
_RESTATES = 0.5  # the share of a clause's pairs of characters that the question must have too


def find_statements(reply: Reply) -> list[Statement]:
    declined = [Statement(match.start(), "", Kind.LABEL) for match in _DECLINED.finditer(reply.outline)]
    return sorted([*_statements_of_options(reply), *declined], key=lambda statement: statement.at)


def _statements_of_options(reply: Reply) -> Iterator[Statement]:
    for at, reference in enumerate(reply.references):
        kind = _label(reply, reference) or _verb(reply, reference) or _place(reply, at)
        if kind is None or not is_own(reference):
            continue
        letters = stated_letters(reply, at, is_labelled=kind in (Kind.FINAL, Kind.ANSWER_LINE, Kind.LABEL))
        if letters is not None:
            yield Statement(reference.at, letters, kind, is_tentative(reference), not reference.has_letter)


def _is_complete(reference: Reference) -> bool:
    return reference.has_letter or bool(_COMPLETE_TEXT.match(reference.after))


def _label(reply: Reply, reference: Reference) -> Kind | None:
    if _LABEL_AFTER.match(reference.after) and (reference.has_letter or not reference.clause_before):
        return Kind.LABEL
    if not _is_complete(reference):
        return None
    before = reference.before[-60:]
    label = _LABEL.search(before)
    if not label:
        return Kind.ANSWER_LINE if _BOXED.search(before) else None
    if not label["link"].strip(" ") and not _STANDS_ALONE.match(reference.after):
        return None  # 答案A：麻黄汤用于表实证
    if "选项" in label["name"] and len(reference.letters) > 1 and reply.polarity is Polarity.NEGATIVE:
        return None  # 正确的选项有A、C、D、E may list the true statements
    if _FINAL.search(before[: label.end("name")]):
        return Kind.FINAL
    starts_line = _LINE_LABEL.search(before[: label.start()]) and re.search(r"[:\n]", label["link"])
    return Kind.ANSWER_LINE if starts_line or BOX in label["link"] else Kind.LABEL


def _verb(reply: Reply, reference: Reference) -> Kind | None:
    if _is_the_exception(reply, reference):
        return Kind.RESTATED
    if not _is_complete(reference):
        return None
    clause = re.split(r"[,。;!?\n]|\. |\)(?= ?→)", reference.before[-60:].rstrip(" :\n"))[-1].strip()
    if not clause:
        return None
    if _restates_question(reply, reference, clause):
        return Kind.RESTATED
    choosing = _CHOOSING.search(clause) or _CHOOSING.search(f"{clause}:")
    verb = choosing or _ADVISING.search(clause)
    subject = clause[: verb.start()].rpartition(":")[2] if verb else ""
    if not verb or _DENIED.search(subject) or not _OWN_SUBJECT.fullmatch(subject):
        return None
    if choosing and reference.has_letter:
        is_opening = reference.sentence_before.strip() == reply.outline[: min(reference.at, 12)].strip()
        is_conclusion = _CONCLUDING.search(reference.sentence_before[-len(clause) - 6 :])
        return Kind.CONCLUSION if is_conclusion or (is_opening and "," not in reference.before) else Kind.CHOICE
    # Asked what should not be used, a reply may well say what should.
    is_of_treatment = not re.search("[是为]|it|be", verb[0], re.IGNORECASE) or not reference.has_letter
    if is_of_treatment and reply.polarity in (Polarity.NEGATIVE, Polarity.UNCLEAR):
        return None
    return Kind.ADVICE


def _is_the_exception(reply: Reply, reference: Reference) -> bool:
    """Asked 不属于补气药的是, a reply says `C不属于补气药`, or `除C外，均为补气药`."""
    if reply.polarity is not Polarity.NEGATIVE or reference.clause_before not in (
        "",
        "除",
        "除了",
        "因此",
        "所以",
        "故",
    ):
        return False
    if reference.clause_before.startswith("除"):
        return len(reference.letters) == 1 and bool(_ALL_OTHERS.match(reference.after))
    denial = _DOES_NOT_BELONG.match(reference.after)
    return denial is not None and resembles(denial["kind"] or denial["verb"], reply.question or "") == 1


def _restates_question(reply: Reply, reference: Reference, clause: str) -> bool:
    copula = _IDENTIFYING.search(clause)
    if not copula or not _COMPLETE_TEXT.match(reference.after) or clause[: copula.start()].endswith(("不", "非")):
        return False
    subject = clause[_subject_start(clause) : copula.start()]
    if reply.polarity is Polarity.UNCLEAR:
        return has_negation(subject) and resembles(subject, reply.question or "") >= _RESTATES
    if has_negation(subject) != (reply.polarity is Polarity.NEGATIVE):
        return False
    return bool(_BEST.search(subject)) or resembles(subject, reply.question or "") >= _RESTATES


def _subject_start(clause: str) -> int:
    connective = re.match(r"故|因此|所以|综上(?:所述)?", clause)
    return connective.end() if connective else 0


def _place(reply: Reply, at: int) -> Kind | None:
    """An option that opens or closes the reply is stated by its place alone."""
    reference = reply.references[at]
    if not reference.has_letter and not _may_name_by_text(reply, reference):
        return None
    if at == 0 and _GREETING.fullmatch(reply.outline, 0, reference.at):
        return _opening(reply, reference)
    is_last_line = reference.before.endswith(("\n", "。")) and not reference.after.strip(" .。)")
    if not is_last_line or reference.before.rstrip().endswith(":") and _DENIED.search(reference.before[-20:]):
        return None
    is_end_of_walk = any(
        other.has_letter and other.before.endswith("\n") and other.letters[-1] < reference.letters[0]
        for other in reply.references[:at]
    ) and not any(other.has_letter and other.letters[-1] >= reference.letters[0] for other in reply.references[:at])
    is_start_of_walk = reference.letters == "A" and reference.before.rstrip().endswith(":")
    return None if is_end_of_walk or is_start_of_walk else Kind.CLOSING


def _may_name_by_text(reply: Reply, reference: Reference) -> bool:
    """A list of texts, or a text where the exception is asked for, may just recite what is true."""
    is_whole_reply = not any(map(str.isalnum, reference.before + reference.after)) and len(reply.references) == 1
    is_one_true = len(reference.letters) == 1 and reply.polarity in (Polarity.POSITIVE, Polarity.UNKNOWN)
    return is_whole_reply or is_one_true


def _opening(reply: Reply, reference: Reference) -> Kind | None:
    if speaks_against(verdict_on(reference), reply.polarity) or "✗" in reference.before:
        return None
    if _STANDS_ALONE.match(reference.after):
        return None if _starts_walk(reply, reference) else Kind.OPENING
    if reference.is_called_option and not (reply.is_finished and reference.letters != "A"):
        return None  # 选项A麻黄汤用于…
    if verdict_at_once(reference) or not reference.has_letter:
        return Kind.OPENING_REMARK if reference.after.startswith(",") else None
    if len(reference.letters) > 1 and not re.match(PAUSE, reference.after):
        return None  # A、B两项都有道理
    is_subject = not reference.has_text and not re.match(r"\ ?[^\w\s]|\ [^a-z]", reference.after)
    return None if is_subject else Kind.OPENING_REMARK


def _starts_walk(reply: Reply, reference: Reference) -> bool:
    """`A. 麻黄汤` may head the first step of a walk, if the remark directly under it tells against A."""
    remark = _REMARK_BELOW.match(reference.after)
    if not (remark and reference.letters == "A" and reference.has_letter and reference.has_text):
        return False
    return has_negation(remark["words"]) != (reply.polarity is Polarity.NEGATIVE)
