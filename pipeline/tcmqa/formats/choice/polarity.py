"""What a question asks for: what is true or what is false, one option or perhaps several."""

import re
from enum import Enum
from functools import lru_cache

from tcmqa.core.text.normal_forms import fold


class Polarity(Enum):
    POSITIVE = "asks what is true"
    NEGATIVE = "asks what is false, or for the exception"
    UNCLEAR = "has a negation that may or may not be part of the asking"
    UNKNOWN = "was not given"


_ASKS_FOR_FALSE = re.compile(
    r"""
      错误|有误|错的|为[非误]|何者[非错]|[项个]错          # 说法错误的是; 何者为非
    | 不(?:太|很|甚|大)?(?:正确|对(?!称)|恰当|妥|合理|合适|适[合宜用当]|准确|确切|符|相符|[恰适]?当的)
    | 不(?:属|是|包[括含]|含|具[有备]|宜|应|必|需|作为|用于|见于|常见|常用|考虑|支持|相关)
    | 不(?:能|可|可能|可以|会|得)(?:[用治见有是]|使用|选用|出现|作为|引起|导致)  # but not 不能平卧
    | 无关|无[需须]|并非|除外|例外|除了?(?:下列|以下)?[哪何]|除了\W*$   # 除哪项外，均是
    | \b(?:except|not|incorrect|false|wrong|untrue|inappropriate|least|cannot)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ASKS_FOR_TREATMENT = re.compile(r"(?<![不忌禁])(?<!不[适应])(?:宜用|宜选|首选|应选|应用|治宜|当用|选用|方用)$")
_SIGN_OF_ILLNESS = re.compile(
    r"""
      无(?:汗|力|苔|痰|华|神|根|尿|脉|度|权)
    | 不(?:欲|思|寐|眠|渴|振|利|通|足|畅|调|孕|育|止|宁|安|清|化|固|和|交|舒|遂|仁|爽|良|全|尽|下|纳|统|荣|同|适|定|语)
    | 不(?:能|得)(?:平?卧|食|眠|寐|言|屈伸)
    """,
    re.VERBOSE,
)
_NEGATION = re.compile(
    r"[不无非未没勿禁忌]|慎用|除.{1,12}外|最[少差]|\b(?:no|never|unlikely|contraindicat|avoid)", re.I
)
_ASIDE = re.compile(r"\([^()]{3,}\)")  # 共有（不含炮制品）
_QUOTATION = re.compile(r"“[^“”]{5,80}”|「[^「」]{5,80}」|《[^《》]{1,40}》")
_NUMBERED_STATEMENTS = re.compile(r"(?<=[是有为:?)])\s*[①⑴].*", re.DOTALL)
_ENDS_BY_ASKING = re.compile(r"(?:[是为有者?]|包括|\(\s*\))[\s:。]*$")
_BLANK_OR_NOTE = re.compile(r"\([^()]{0,12}(?:选题?|分)\)|\(\s*\)|_+")
_SENTENCE_END = re.compile(r"[。?!]|\n|\.\s")
_INSTRUCTION = re.compile(r"请(?!问)|本题|(?i:please|select|choose|explain)")
_ENGLISH_ASKING = re.compile(r"\b(?:which|what|all of)\b.*", re.IGNORECASE)
_ENGLISH_CASE = re.compile(r"\b(?:patient|man|woman|child|who)\b.*\b(?:not|cannot)\b", re.IGNORECASE)
_SEVERAL = re.compile(
    r"""(?:有|(?<!不)包[括含])[\s:。?()_]*$ | 哪些 | 哪几 | 多选 | 不定项 | 复选  # 属于补气药的有
    | \bwhich\b.*\b(?:are|lie|belong|have)\b | all\ that\ apply""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_ASKING = 400  # characters


@lru_cache(maxsize=4096)
def polarity_of(question: str | None) -> Polarity:
    """Judged on the clause that asks, since a case is full of negations such as 无汗."""
    sentence = _asking_sentence(question or "")
    if not sentence:
        return Polarity.UNKNOWN
    clause = asking_clause(sentence)
    if _ASKS_FOR_TREATMENT.search(clause) and not _ASKS_FOR_FALSE.search(clause):
        return Polarity.POSITIVE
    negations = len(_ASKS_FOR_FALSE.findall(_ASIDE.sub("", clause)))
    if negations == 1 and not _ENGLISH_CASE.search(clause):
        return Polarity.NEGATIVE
    if _ASKS_FOR_FALSE.search(sentence) or has_negation(clause):
        return Polarity.UNCLEAR
    return Polarity.POSITIVE


def may_ask_several(question: str | None) -> bool:
    """A hint that makes the reading more careful; many questions with several answers do not show it."""
    return bool(question and _SEVERAL.search(fold(question[-_LONGEST_ASKING:])))


def has_negation(clause: str) -> bool:
    return bool(_ASKS_FOR_FALSE.search(clause) or _NEGATION.search(_SIGN_OF_ILLNESS.sub("", clause)))


def asking_clause(sentence: str) -> str:
    if english := _ENGLISH_ASKING.search(sentence):
        return english[0]
    clauses = re.split("[,;]", sentence)
    if len(clauses) > 1 and re.search("除.{0,8}[哪何]", clauses[-2]):
        return clauses[-2]  # 除哪项外，均属补气药
    return clauses[-1]


def _asking_sentence(question: str) -> str:
    text = fold(question[-_LONGEST_ASKING:])
    if not _ENDS_BY_ASKING.search(text[-20:]):
        text = _NUMBERED_STATEMENTS.sub("", text)
    text = _BLANK_OR_NOTE.sub("", _QUOTATION.sub("“”", text))
    sentences = [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip(" :,."))]
    while len(sentences) > 1 and _INSTRUCTION.match(sentences[-1]) and not has_negation(sentences[-1]):
        sentences.pop()
    return sentences[-1] if sentences else ""
