"""Statements that are made by place alone: an option that opens or closes the reply."""

import re

from tcmqa.formats.choice.kinds import EvidenceKind
from tcmqa.formats.choice.polarity import Polarity, has_negation
from tcmqa.formats.choice.reply import PAUSE, OptionReference, ParsedReply
from tcmqa.formats.choice.verdicts import speaks_against, verdict_at_once, verdict_on

_GREETING = re.compile(r"\W*(?:(?:好的|嗯|(?i:ok|okay|sure|assistant))\W+)?")
_PAUSE = re.compile(PAUSE)
_SET_OFF = re.compile(r"\ ?[^\w\s]|\ [^a-z]")  # B. Guizhi Tang, but not B用于表虚 or B is for
_REMARK_BELOW = re.compile(r"(?:[.。]?\n|。)(?!解析|理由|因为|(?i:explanation))(?P<words>[^\n。]+)")


def kind_by_place(reply: ParsedReply, reference: OptionReference) -> EvidenceKind | None:
    if not reference.has_letter and not _may_answer_by_text(reply, reference):
        return None
    if reference is reply.references[0] and _GREETING.fullmatch(reply.outline, 0, reference.at):
        return _opening(reply, reference)
    if reference is reply.references[-1] and _closes(reply, reference):
        return EvidenceKind.CLOSING
    return None


def _may_answer_by_text(reply: ParsedReply, reference: OptionReference) -> bool:
    """A list of texts, or a text where the exception is asked for, may just recite what is true."""
    is_whole_reply = len(reply.references) == 1 and not any(map(str.isalnum, reference.before + reference.after))
    is_one_true = len(reference.letters) == 1 and reply.polarity in (Polarity.POSITIVE, Polarity.UNKNOWN)
    return is_whole_reply or is_one_true


def _opening(reply: ParsedReply, reference: OptionReference) -> EvidenceKind | None:
    if speaks_against(verdict_on(reference), reply.polarity) or "✗" in reference.before:
        return None
    if reference.letters == "A" and _stops_at_b(reply):
        return None
    if reference.stands_alone:
        return None if _starts_walk(reply, reference) else EvidenceKind.OPENING
    if reference.is_called_option and (reference.letters == "A" or not reply.is_finished):
        return None  # 选项A麻黄汤用于…
    if verdict_at_once(reference) or not reference.has_letter:
        return EvidenceKind.OPENING_REMARK if reference.after.startswith(",") else None
    if len(reference.letters) > 1 and not _PAUSE.match(reference.after):
        return None  # A、B两项都有道理
    return EvidenceKind.OPENING_REMARK if reference.has_text or _SET_OFF.match(reference.after) else None


def _stops_at_b(reply: ParsedReply) -> bool:
    """A is discussed, and the reply is cut off at the head of the line for B."""
    lettered = [found for found in reply.references if found.has_letter]
    if [found.letters for found in lettered] != ["A", "B"] or reply.ends_sentence:
        return False
    return lettered[1].before.endswith("\n") and len(lettered[1].after) < 8


def _starts_walk(reply: ParsedReply, reference: OptionReference) -> bool:
    """`A. 麻黄汤` may head the first step of a walk through the options, if the remark under it tells against A."""
    remark = _REMARK_BELOW.match(reference.after)
    if not (remark and reference.letters == "A" and reference.has_letter and reference.has_text):
        return False
    if reply.polarity is Polarity.NEGATIVE:
        return not has_negation(remark["words"])
    return has_negation(remark["words"]) or "但" in remark["words"]


def _closes(reply: ParsedReply, reference: OptionReference) -> bool:
    if not reference.before.endswith(("\n", "。")) or reference.after.strip(" .。)"):
        return False
    heading = reference.before.rstrip().rpartition("\n")[2]
    if heading.endswith(":") and (reference.letters == "A" or has_negation(heading)):
        return False  # 逐一分析：A; 不选：C
    if not reply.ends_sentence and _may_start_a_remark(reference):
        return False
    return not _is_cut_walk(reply, reference)


def _may_start_a_remark(reference: OptionReference) -> bool:
    """Without a full stop, the reply may have been cut off just as it began to discuss this option."""
    if not reference.has_letter or not reference.before.endswith("\n"):
        return True
    return reference.is_called_option or (reference.letters == "A" and bool(reference.has_text or reference.after))


def _is_cut_walk(reply: ParsedReply, last: OptionReference) -> bool:
    """The reply goes through the options, and stops at the head of the next."""
    earlier = [other for other in reply.references[:-1] if other.has_letter]
    if any(other.before.endswith("\n") and other.stands_alone and other.letters != last.letters for other in earlier):
        return True
    is_walk = any(other.heads_entry for other in earlier)
    return is_walk and all(other.letters[-1] < last.letters[0] for other in earlier)
