"""Statements that call an option the answer."""

import re

from tcmqa.formats.choice.kinds import EvidenceKind, Statement
from tcmqa.formats.choice.markup import BOX
from tcmqa.formats.choice.polarity import Polarity
from tcmqa.formats.choice.reply import LEAD, OptionReference, ParsedReply

_ANSWER = r"""(?:
      (?<!错误)(?<!错误的)(?<!干扰)(?<!备选)(?<!候选)(?<!其他)(?<!排除)答案(?:选项)?
    | (?<!不)(?:正确|最佳|最终|最合适|最恰当|最符合题意)的?(?:选项|选择)
    | (?<!\w)(?:回?答|正解|结论|我的选择)(?=\ ?[:是为])
    | (?<!wrong\ )(?<!incorrect\ )(?<!other\ )\b(?:answers?|ans)(?:\ (?:choice|option|letter)s?)?
        (?:\ (?:to|for)\ (?:this|the)\ question|\ here)?
    | \b(?:correct|best|right|final|my|most\ (?:appropriate|likely|suitable))\ (?:option|choice)s?
    )"""
_IS = r"""(?:\ ?(?:应该?|应当|就|仍然?|还|确实|显然|最?可能|也许|大概|只能|即)){0,2}
    \ ?(?:是|为|选择?|有|包括|[更修]正为|改为|[=\-→]
        |is|are|remains|(?:should|would|must|might|could|seems\ to|appears\ to)\ be)?
    (?:\ (?:therefore|thus|clearly|likely|probably|most\ likely|actually|indeed|still))?"""
_LABEL = re.compile(rf"(?P<name>{_ANSWER})(?P<link>{_IS}{LEAD})", re.VERBOSE | re.IGNORECASE)  # 答案应该是：
_LABEL_AFTER = re.compile(
    r"""\ ?(?:
      [才就即]?[是为](?:(?:本题|此题)?的?(?:正确|最\w{1,3})?的?答案 | (?:最佳|最合适)的?(?:选项|选择))  # B是正确答案
    | is\ the\ (?:(?:(?:correct|best|right|final)\ )?answer | (?:correct|best)\ (?:choice|option) | exception)
    )""",
    re.VERBOSE,
)
_BOXED = re.compile(rf"{BOX}\s*$")
_FINAL = re.compile(r"(?:最终|最后的|(?i:final))[^,。\n]{0,12}\s*$")
_STARTS_LINE = re.compile(r"\n\w{0,4}(?i:the |correct )*$")
_REFUSAL = re.compile(
    rf"""{_ANSWER}\ ?(?:[:是为]|is)[\s:]{{0,3}}  # 答案：无正确选项
    (?:无(?:正确|合适|法|答案|\W|$)|没有|不确定|不存在|题目.{{0,4}}[误错]|以上[都均]不|[都均]不|none\b|unknown)""",
    re.VERBOSE | re.IGNORECASE,
)


def refusals(reply: ParsedReply) -> list[Statement]:
    return [Statement(match.start(), "", EvidenceKind.LABEL) for match in _REFUSAL.finditer(reply.outline)]


def kind_by_label(reply: ParsedReply, reference: OptionReference) -> EvidenceKind | None:
    if _LABEL_AFTER.match(reference.after) and (reference.has_letter or not reference.clause_before):
        return EvidenceKind.LABEL
    if not reference.is_complete:
        return None
    before = reference.before[-60:]
    label = _LABEL.search(before)
    if not label:
        return EvidenceKind.ANSWER_LINE if _BOXED.search(before) else None
    if not label["link"].strip(" ") and not reference.stands_alone:
        return None  # 答案A：麻黄汤用于表实证
    if _may_list_true_options(reply, reference, label["name"]):
        return None
    if _FINAL.search(before[: label.end("name")]):
        return EvidenceKind.FINAL
    starts_line = _STARTS_LINE.search(before[: label.start()]) and re.search(r"[:\n]", label["link"])
    return EvidenceKind.ANSWER_LINE if starts_line or BOX in label["link"] else EvidenceKind.LABEL


def _may_list_true_options(reply: ParsedReply, reference: OptionReference, name: str) -> bool:
    """Asked which is wrong, `正确的选项有A、C、D、E` names those that are not the answer."""
    names_options = "答案" not in name and "answer" not in name.lower() and re.search("正确|(?i:correct)", name)
    asks_otherwise = reply.polarity in (Polarity.NEGATIVE, Polarity.UNCLEAR)
    return bool(names_options) and asks_otherwise and len(reference.letters) > 1
