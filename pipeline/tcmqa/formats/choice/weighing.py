"""Weigh the evidence in one fixed order. Where evidence of equal rank disagrees, the reply is unreadable.

1. A correction or a final answer.
2. A stated answer: a label, a conclusion, or letters that open the reply.
3. Indications, which must all agree: lesser statements, and verdicts on the options.
4. The only option that a short reply names.
"""

import re
from typing import NamedTuple

from tcmqa.formats.choice.polarity import Polarity, has_negation, may_ask_several
from tcmqa.formats.choice.reply import PAUSE, Reference, Reply
from tcmqa.formats.choice.statements import Kind, Statement, find_statements
from tcmqa.formats.choice.verdicts import Judged, judge, may_approve, verdict_on
from tcmqa.formats.choice.voice import is_own


class ChoiceReading(NamedTuple):
    letters: str  # empty if unreadable
    rule: str


UNREADABLE = ChoiceReading("", "unreadable")

_RULES = {  # in the order in which they name a reading
    Kind.FINAL: "answer label",
    Kind.ANSWER_LINE: "answer label",
    Kind.LABEL: "answer label",
    Kind.CONCLUSION: "choosing verb",
    Kind.OPENING: "opening letters",
    Kind.CHOICE: "choosing verb",
    Kind.RESTATED: "restated question",
    Kind.CLOSING: "closing letters",
    Kind.ADVICE: "choosing verb",
    Kind.OPENING_REMARK: "opening letters",
}
_LABELS = (Kind.FINAL, Kind.ANSWER_LINE, Kind.LABEL)
_FIRM = (*_LABELS, Kind.CONCLUSION, Kind.OPENING)
_PLACED = (Kind.OPENING, Kind.CLOSING, Kind.OPENING_REMARK)

_SECOND_THOUGHT = re.compile(
    r"""(?:^|(?<=[\n。,.!?(…]))\ ?(?:哦|啊|嗯|但|不过)?(?:
        (?:不对|不|错了|等等|等一下|慢着|抱歉|对不起|no|sorry|oops|hold\ on)(?=[,。.!…—]) | wait\b
      | (?:[更纠修订改]正|纠错|勘误|correction|edit)(?=[:,]|一下|后|答案)
    )
    | (?:我|上面|前面|刚才)[写说看想搞弄记选答]?错了 | (?:[更修纠]正|改)[为成选](?=:?\ ?§)
    | (?:以上|上述|上面|前面|刚才|这个|该|此|原|我)的?(?:答案|回答)[^,。\n§]{0,4}(?:有误|错|不对|不正确|有问题)
    | (?:重新|再仔细|再)(?:考虑|思考|审题|想想|一想) | on\ second\ thought | let\ me\ reconsider | I\ was\ wrong
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TURN = re.compile(r"但|不过|然而|其实|实际上|仔细|(?i:\b(?:but|however|actually|hmm)\b)")
_PREFERRED = re.compile(r"\ ?(?:似乎|可能|应该)?(?:更|才)|\ (?:is|fits|seems)\ (?:a\ |the\ )?(?:better|more)")
_BUT_THIS_CASE = re.compile(r"(?:而|但是?|然而|不过),?(?:本[例题案证]|该?患者|此[例证])|(?i:\b(?:but|however)\b)")
_OTHER_ANSWER = re.compile(r"^\w{0,4}答案\ ?[:是为]\ ?[^\n§,]{1,16}$", re.MULTILINE)  # 答案：葛根汤
_NO_ANSWER = re.compile(r"无法|不确定|不知道|抱歉|难以|没有正确|无正确|(?i:cannot|can't|not sure|sorry|unable)")
_RESERVATION = re.compile(
    r"[但而却除]|区别|鉴别|相比|至于|先看|首先|(?i:\b(?:but|while|whereas|unlike|than|first)\b)|n't"
)
_NAME_STARTS = re.compile(r"(?:[\W是为用选即属以在于宜投予的])$")
_NAME_ENDS = re.compile(rf"{PAUSE}|具有|[能可是为有]|主[治之]|适[用合]|功[能效]|[善擅]长?|加减|治疗")
_LONGEST_BARE = 200  # characters of outline


def weigh(reply: Reply) -> ChoiceReading:
    statements = find_statements(reply)
    standing = _after_second_thoughts(reply, statements)
    if standing is None:
        return UNREADABLE
    reading = _stated(reply, standing) or _indicated(reply, standing) or _only_named(reply) or UNREADABLE
    if reading.letters and _overrides(reading, statements, standing):
        return ChoiceReading(reading.letters, "correction")
    return reading


def _after_second_thoughts(reply: Reply, statements: list[Statement]) -> list[Statement] | None:
    """The statements that still stand; None if the reply took its answer back and gave no other."""
    if not statements:
        return statements
    thoughts = [match.start() for match in _SECOND_THOUGHT.finditer(reply.outline, statements[0].at)]
    finals = [statement.at for statement in statements if statement.kind is Kind.FINAL and not statement.is_tentative]
    # Two final answers that differ are of equal rank, unless a second thought stands between them.
    start = max([*thoughts[-1:], *finals[:1], 0])
    return [statement for statement in statements if statement.at >= start] or None


def _overrides(reading: ChoiceReading, statements: list[Statement], standing: list[Statement]) -> bool:
    withdrawn = statements[: len(statements) - len(standing)]
    return any(statement.letters != reading.letters and statement.kind in _FIRM for statement in withdrawn)


def _stated(reply: Reply, statements: list[Statement]) -> ChoiceReading | None:
    firm = [statement for statement in statements if statement.kind in _FIRM and not statement.is_tentative]
    if not firm:
        return None
    if _closes_with_answer_line(reply, firm[-1]):
        firm = [statement for statement in firm if statement.kind not in (Kind.LABEL, Kind.CONCLUSION)]
    if firm[-1].letters and firm[-1].kind in _LABELS:
        firm = [statement for statement in firm if statement.letters]  # it settles an earlier `A或C`
    reading = _agreed(_without_parts(firm))
    return UNREADABLE if _wavers(reply, statements, firm[-1]) else reading


def _closes_with_answer_line(reply: Reply, last: Statement) -> bool:
    """The line that the prompt asks for is the reply's last word, whatever its prose said on the way."""
    return last.kind in (Kind.FINAL, Kind.ANSWER_LINE) and "\n" not in reply.outline[last.at :]


def _without_parts(statements: list[Statement]) -> list[Statement]:
    """Beside `答案：ABD`, `故选A` only explains one of its letters."""
    labelled = {letter for statement in statements if statement.kind in _LABELS for letter in statement.letters}
    return [
        statement
        for statement in statements
        if not (statement.kind is Kind.CONCLUSION and statement.letters and set(statement.letters) < labelled)
    ]


def _wavers(reply: Reply, statements: list[Statement], last: Statement) -> bool:
    """`答案：A。不过B更合适` neither keeps its answer nor clearly corrects it."""
    later = {statement.at for statement in statements if statement.at > last.at and statement.kind not in _PLACED}
    may_be_partial = may_ask_several(reply.question)
    for other in reply.references:
        if other.at <= last.at or set(other.letters) <= set(last.letters) or not is_own(other):
            continue
        is_chosen = other.at in later or _PREFERRED.match(other.after)
        is_unconditional = other.at in later and other.has_letter and "," not in other.sentence_before
        if is_unconditional or (is_chosen and _TURN.search(other.sentence_before)):
            return True
        if may_be_partial and may_approve(other):
            return True
    return False


def _agreed(statements: list[Statement]) -> ChoiceReading:
    if len({statement.letters for statement in statements}) > 1 or not statements[0].letters:
        return UNREADABLE
    best = min(statements, key=lambda statement: statement.kind.value)
    is_text_alone = best.is_by_text and best.kind in (*_PLACED, Kind.ADVICE)
    return ChoiceReading(best.letters, "option text" if is_text_alone else _RULES[best.kind])


def _indicated(reply: Reply, statements: list[Statement]) -> ChoiceReading | None:
    if _OTHER_ANSWER.search(reply.outline):
        return UNREADABLE
    judged = judge(reply)
    sure = [statement for statement in statements if not statement.is_tentative]
    if not sure and judged.chosen:
        return ChoiceReading(judged.chosen, judged.rule)
    if not statements:
        return UNREADABLE if judged.favoured or judged.opposed else None
    statements = sure or statements
    reading = _agreed(statements)
    if _is_contradicted(reading.letters, judged) or not _is_last_word(reply, statements):
        return UNREADABLE
    return reading


def _is_contradicted(letters: str, judged: Judged) -> bool:
    return not judged.opposed.isdisjoint(letters) or not judged.favoured.issubset(letters)


def _is_last_word(reply: Reply, statements: list[Statement]) -> bool:
    """A lesser statement counts only if the reply does not then turn to something else."""
    last = statements[-1]
    if _BUT_THIS_CASE.search(reply.outline, last.at) or _NO_ANSWER.search(reply.outline, last.at):
        return False
    later = [found for found in reply.references if found.at > last.at and found.letters != last.letters]
    if any(map(may_approve, later)) or (may_ask_several(reply.question) and not all(map(verdict_on, later))):
        return False
    if last.is_tentative:
        return reply.is_finished and reply.references[-1].letters == last.letters
    if all(statement.kind is Kind.OPENING_REMARK for statement in statements):
        may_start_a_walk = last.letters == "A" and not reply.is_finished and reply.references[0].has_text
        return not may_start_a_walk and not _denies_at_once(reply)
    return True


def _denies_at_once(reply: Reply) -> bool:
    """`A. 麻黄汤不适用于有汗者` names A in order to drop it."""
    remark = re.split("[,。\n]", reply.references[0].after.lstrip(" .:,"), maxsplit=1)[0]
    return reply.polarity is not Polarity.NEGATIVE and has_negation(remark)


def _only_named(reply: Reply) -> ChoiceReading | None:
    named = {reference.letters for reference in reply.references}
    if len(named) != 1 or len(reply.outline) > _LONGEST_BARE or not reply.is_finished:
        return None
    if reply.polarity in (Polarity.NEGATIVE, Polarity.UNCLEAR):
        return None  # it may name an option that is no exception
    if has_negation(reply.outline) or _NO_ANSWER.search(reply.outline) or _RESERVATION.search(reply.outline):
        return None
    letters = named.pop()
    if len(letters) > 1 or not all(map(_is_plainly_named, reply.references)):
        return None
    has_letter = any(reference.has_letter for reference in reply.references)
    return ChoiceReading(letters, "only letter" if has_letter else "option text")


def _is_plainly_named(reference: Reference) -> bool:
    if reference.is_unclear or not is_own(reference) or verdict_on(reference):
        return False
    if reference.has_letter and reference.heads_entry:
        return False  # 选项A用于… discusses it
    is_whole_name = _NAME_STARTS.search(reference.before[-1:]) and _NAME_ENDS.match(reference.after)
    return reference.has_letter or bool(is_whole_name)  # 逍遥散 is not named in 丹栀逍遥散
