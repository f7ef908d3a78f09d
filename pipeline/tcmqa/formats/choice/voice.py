"""Whether a reply says a thing itself and means it: not as a supposition, a quotation or someone else's view."""

import re

from tcmqa.formats.choice.reply import OptionReference

_SUPPOSING = re.compile(
    r"""
      (?<![杜般宛])若(?![干隐])|如果|假如|假设|倘|要是|除非|(?:^|,)如(?![下上前题图])|[换改]成.{1,12},  # 若无汗，则选A
    | 是否|(?:无法|不能|难以)(?:判断|确定)
    | (?:的话|(?<![患笔作两二三前后何])者|(?<![此同这])时),?(?=[则才应宜当可选答用就])                  # 无汗者选A
    | 才(?=[会能应选用])
    | \b(?:if|whether|unless|suppose|otherwise|had\ the|were\ the|when)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FORCED_CHOICE = re.compile(r"(?:必须|只能|一定要|非要|硬要)(?:从中)?选|(?:had|have|forced) to|must (?:pick|choose)")
_OTHERS = re.compile(
    r"""
      有的?人|有些|[很许]多|不少|部分(?:考生|教材|资料)|考生|同学|学生|别人|网上|题库|[你您]的?(?:答|选|给|说|认为)
    | 误[选以认答判]|错选|易错|常见的?错误|容易
    | (?:原|给出?的(?=参考|标准)|题目给出?的|提供的|之前的?|刚才的?|上一?题的?)(?:参考)?答案
    | 例如|比如|示例|格式|形如                                          # 格式如“答案：A”
    | \b(?:some|many|students?|others\ (?:say|think)|you\ (?:said|chose)|your|tempt\w+|mistake\w*|example|e\.g|format
        |one\ might)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
# After these the reply speaks for itself again: 若无汗用A，本例有汗，故选B.
_BACK_TO_OWN = re.compile(
    r"[,:]\ ?(?:但|而|然而|不过|故|所以|因此|本[例题案]|该患者|其实|实际上|我)|\b(?:but|however|therefore|here)\b", re.I
)
_OPEN_QUOTATION = re.compile(r"\w[,:]?\ ?[“「][^”」]{2,}$|\w,?\ ?\"\w[^\"]{2,}$")
_UNDER_AN_EXAMPLE = re.compile(r"(?:例如|比如|示例|格式|形如|(?i:example|format))(?:如下)?:\n[^\n]*$")
_DOUBTED_AFTER = re.compile(r"[^,。\n]{0,6}[吗呢]|\ ?\?|\ (?:only\ )?(?:if|when)\b(?!\ (?:I|we)\b)|\ ?的话")
_TENTATIVE = re.compile(
    r"""初步|乍一?看|起初|一开始|最初|先(?:想到|考虑|猜)|看似|似乎|(?<!最)(?<!最有)可能|也许|或许|大概
    | \b(?:maybe|perhaps|might|could|initially|at\ first|first\ (?:thought|guess))\b""",
    re.VERBOSE | re.IGNORECASE,
)


def is_own(reference: OptionReference) -> bool:
    if _DOUBTED_AFTER.match(reference.after):
        return False
    sentence = reference.sentence_before
    if _OPEN_QUOTATION.search(sentence) or _UNDER_AN_EXAMPLE.search(reference.before):
        return False
    said = _BACK_TO_OWN.split(sentence)[-1]
    if _OTHERS.search(said):
        return False
    return not _SUPPOSING.search(said) or bool(_FORCED_CHOICE.search(said))


def is_tentative(reference: OptionReference) -> bool:
    return bool(_TENTATIVE.search(reference.clause_before))
