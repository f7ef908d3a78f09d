"""Signs that a reply does not stand by what it said."""

import re

from tcmqa.formats.choice.extent import end_of_claim
from tcmqa.formats.choice.kinds import BY_PLACE, EvidenceKind, Statement
from tcmqa.formats.choice.polarity import Polarity, has_negation
from tcmqa.formats.choice.reply import PAUSE, OptionReference, ParsedReply
from tcmqa.formats.choice.verdicts import Verdict, may_approve, speaks_against, verdict_on
from tcmqa.formats.choice.voice import is_own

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
_NO_ANSWER = re.compile(r"无法|不确定|不知道|抱歉|难以|没有正确|无正确|(?i:cannot|can't|not sure|sorry|unable)")
_RESERVATION = re.compile(
    r"[但而却除]|区别|鉴别|相比|至于|先看|首先|(?i:\b(?:but|while|whereas|unlike|than|over|first)\b)|n't"
)
_NAME_STARTS = re.compile(r"(?:[\W是为用选即属以在于宜投予的])$")
_NAME_ENDS = re.compile(rf"{PAUSE}|具有|[能可是为有]|主[治之]|适[用合]|功[能效]|[善擅]长?|加减|治疗")
_NOTHING_MORE = re.compile(r"(?:了|吧|为准|\ instead|\ then)?[。.!]?")
_LATIN_WORD = re.compile(r"[A-Za-z']+ ?")
_LONGEST_LEAD = 10  # characters, where a Latin word counts as two
_LONGEST_BARE = 200  # characters of outline


def standing_statements(reply: ParsedReply, statements: list[Statement]) -> list[Statement] | None:
    """The statements that still stand; None if the reply took its answer back and gave no other."""
    if not statements:
        return statements
    thoughts = [match.start() for match in _SECOND_THOUGHT.finditer(reply.outline, statements[0].at)]
    finals = [
        statement.at for statement in statements if statement.kind is EvidenceKind.FINAL and not statement.is_tentative
    ]
    # Two final answers that differ are of equal rank, unless a second thought stands between them.
    start = max([*thoughts[-1:], *finals[:1], 0])
    return [statement for statement in statements if statement.at >= start] or None


def wavers(reply: ParsedReply, statements: list[Statement], last: Statement) -> bool:
    """`答案：A。不过B更合适` neither keeps its answer nor clearly corrects it."""
    later = {statement.at for statement in statements if statement.at > last.at and statement.kind not in BY_PLACE}
    is_several = reply.may_be_several or len(last.letters) > 1
    stated = next((reference for reference in reply.references if reference.at >= last.at), None)
    for other in reply.references:
        if other.at <= last.at or set(other.letters) <= set(last.letters) or not is_own(other):
            continue
        is_chosen = other.at in later or _PREFERRED.match(other.after)
        is_unconditional = other.at in later and other.has_letter and "," not in other.sentence_before
        if is_unconditional or (is_chosen and _TURN.search(other.sentence_before)):
            return True
        if is_several and stated and _may_add(reply, stated, other):
            return True
        if other is reply.references[-1] and _is_left_standing(reply, other):
            return True
    return False


def _is_left_standing(reply: ParsedReply, other: OptionReference) -> bool:
    """A discussion says something of an option. A letter that ends the reply with nothing said may be a correction."""
    if not other.has_letter or other.has_text or verdict_on(other) or not _NOTHING_MORE.fullmatch(other.after):
        return False
    if not reply.ends_sentence and other.is_called_option:
        return False  # cut off as it turns to the next option
    if len(_LATIN_WORD.sub("字字", other.clause_before)) > _LONGEST_LEAD:
        return False  # a clause with a subject of its own
    is_led_up_to = bool(other.clause_before.strip("(")) or reply.ends_sentence
    return is_led_up_to and not has_negation(other.clause_before) and not _RESERVATION.search(other.clause_before)


def _may_add(reply: ParsedReply, stated: OptionReference, other: OptionReference) -> bool:
    """Of several answers, any option in the same breath may be one more, unless something speaks against it."""
    verdict = verdict_on(other)
    if speaks_against(verdict, reply.polarity) or (verdict is Verdict.TRUE and reply.polarity is Polarity.NEGATIVE):
        return False
    if verdict or may_approve(other):
        return True
    return other.at <= end_of_claim(stated) and not has_negation(other.sentence_after)


def is_last_word(reply: ParsedReply, statements: list[Statement]) -> bool:
    """A lesser statement counts only if the reply does not then turn to something else."""
    last = statements[-1]
    if _BUT_THIS_CASE.search(reply.outline, last.at) or _NO_ANSWER.search(reply.outline, last.at):
        return False
    if _may_be_partial(reply, last):
        return False
    if last.is_tentative:
        return reply.is_finished and reply.references[-1].letters == last.letters
    if all(statement.kind is EvidenceKind.OPENING_REMARK for statement in statements):
        may_start_a_walk = last.letters == "A" and not reply.is_finished and reply.references[0].has_text
        return not may_start_a_walk and not _denies_at_once(reply)
    return True


def _may_be_partial(reply: ParsedReply, last: Statement) -> bool:
    """In `功效是发汗，并能平喘`, a later option that gets no verdict may be more of the answer."""
    later = [found for found in reply.references if found.at >= last.at]
    unjudged = [found for found in later if found.letters != last.letters and not verdict_on(found)]
    if not unjudged:
        return False
    return reply.may_be_several or unjudged[0].at <= end_of_claim(later[0]) or any(map(may_approve, unjudged))


def _denies_at_once(reply: ParsedReply) -> bool:
    """`A. 麻黄汤不适用于有汗者` names A in order to drop it."""
    remark = re.split("[,。\n]", reply.references[0].after.lstrip(" .:,"), maxsplit=1)[0]
    return reply.polarity is not Polarity.NEGATIVE and has_negation(remark)


def is_plainly_named(reply: ParsedReply) -> bool:
    """Whether a short reply names its one option without any reservation."""
    if len(reply.outline) > _LONGEST_BARE or not reply.ends_sentence:
        return False
    if reply.polarity in (Polarity.NEGATIVE, Polarity.UNCLEAR):
        return False  # it may name an option that is no exception
    if has_negation(reply.outline) or _NO_ANSWER.search(reply.outline) or _RESERVATION.search(reply.outline):
        return False
    return all(map(_is_plain, reply.references))


def _is_plain(reference: OptionReference) -> bool:
    if reference.is_unclear or not is_own(reference) or verdict_on(reference):
        return False
    if reference.has_letter and reference.heads_entry:
        return False  # 选项A用于… discusses it
    is_whole_name = _NAME_STARTS.search(reference.before[-1:]) and _NAME_ENDS.match(reference.after)
    return reference.has_letter or bool(is_whole_name)  # 逍遥散 is not named in 丹栀逍遥散
