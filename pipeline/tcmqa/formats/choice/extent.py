"""How far a stated answer reaches. The start of a list, or one side of a hedge, is another answer."""

import re
from collections.abc import Iterator

from tcmqa.formats.choice.reply import PAUSE, OptionReference, ParsedReply
from tcmqa.formats.choice.verdicts import Verdict, verdict_at_once, verdict_on

_HEDGED = re.compile(
    r"""\ ?[,(]?\ ?(?:
      (?:或者?是?|或许|还是|抑或|(?:但|不过)?也?(?:有?可能|可以|许)[是选为]?                    # A或C
        |or\b(?:\ (?:maybe|possibly|perhaps))?)\ ?§
    | (?:但是?|不过|当然|but|though|although)?\ ?§                                          # A，C也对
        \ ?(?:也|亦|同样|(?:is|could|may|might)\ also)(?!\w{0,2}[不错])
    | (?:此外|另外|同时)?,?(?:还有|还包括|也包括|也选|加上|以及|as\ well\ as|and\ (?:also|possibly|maybe)|plus)\ ?§
    )""",
    re.VERBOSE,
)
_ADDED_LATER = re.compile(
    r"[。.]\s{0,2}(?:(?:此外|另外),?§也(?![不错])|§也(?:是?正确|对|可以?选|应选|是答案)|也可能是§)"
)
_OPEN_LIST = re.compile(r"\ ?(?:[、和与及或]|,?\ ?and|,?\ ?or)\ ?$|[和与及或](?!§)|、(?!§)[^§\n。]{1,8}、§")
_NOT_ITSELF = re.compile(r"\ ?(?:[以之]外|除外|[之当]?中(?![医药风])|这?[四五几]个(?:选项)?[之当]?中)")
_NEW_SECTION = re.compile(r"其[他余它]|至于|答案:|选:|(?i:\bother|why not|answer:)")
_EXPLANATION = re.compile(r"解析|解释|分析|理由|原因|(?i:explanation|reason)")
_GLOSS = re.compile(r"[.、:)]\ ?[^\n。,;:.§]{1,30}?(?:[,;、]|\ and)?\ ?(?:\n|。|\.?$|\.\s|(?=§))")
_SETS_APART = re.compile(
    r"因为|由于|[而但不非]|排除|其[他余次]|次选|(?i:\b(?:because|since|but|while|not|whereas|over)\b)"
)
_JOINED_ON = re.compile(r"(?:[、和及]|(?<!,)与|\band|(?:第.个|另一个|还)(?:答案)?[是为有]|也选|,选)\ ?$")
_PAUSE = re.compile(PAUSE)
_ENDS_LINE = re.compile(r"[.。]?(?:\n|$)")
_FARTHEST_ENTRY = 40  # references


def stated_letters(reply: ParsedReply, at: int, *, is_labelled: bool) -> str | None:
    """The letters that reference number `at` states; empty if they cannot be told; None if it states nothing."""
    reference = reply.references[at]
    is_excepted = reference.clause_before.startswith("除")
    if (_NOT_ITSELF.match(reference.after) and not is_excepted) or _starts_verdicts(reply, at):
        return None
    if not is_labelled and _repeats_the_options(reply, at):
        return None
    if reference.is_unclear or _is_open(reference):
        return ""
    entries = list(_entries_like(reply, at, is_labelled))
    if not entries:
        return "" if _list_goes_on(reply, at) or _sentence_goes_on(reply, at) else reference.letters
    if any(verdict_on(entry) for entry in (reference, *entries)):
        return None
    letters = "".join(entry.letters for entry in (reference, *entries))
    if len(letters) >= len(reply.shown):
        return None
    if _is_list_with_remarks(reply, [reference, *entries], is_labelled):
        return letters
    return "" if is_labelled else None


def _repeats_the_options(reply: ParsedReply, at: int) -> bool:
    """All of them, or the first few with the next on the line below, where it may carry a tick or a note."""
    reference = reply.references[at]
    if not (reference.has_text and reference.has_letter and reply.shown.startswith(reference.letters)):
        return False
    rest = reply.shown.removeprefix(reference.letters)
    below = _next_in_list(reply, at)
    may_be_cut = len(reference.letters) > 1 and not reference.after and (len(rest) == 1 or reference.at > 0)
    if may_be_cut and not reply.may_be_several:
        return True
    return not rest or (below is not None and below.has_text and below.letters[0] == rest[0])


def _next_in_list(reply: ParsedReply, at: int) -> OptionReference | None:
    """A later option with nothing but a line break before it."""
    if at + 1 == len(reply.references):
        return None
    reference, other = reply.references[at : at + 2]
    is_next = not reply.outline[reference.at + 1 : other.at].strip(" ;、✓✗→\n")
    return other if is_next and other.has_letter and other.letters[0] > reference.letters[-1] else None


def _is_open(reference: OptionReference) -> bool:
    """`A或C`; `A、` at a cut; `黄芪和人参` where 人参 is no option."""
    after = reference.after
    if not reference.has_letter and after.startswith("、"):
        return True
    if len(reference.letters) > 1 and after.strip() in (",", ", a", ", an"):
        return True
    return bool(_HEDGED.match(after) or _ADDED_LATER.match(after) or _OPEN_LIST.match(after))


def _starts_verdicts(reply: ParsedReply, at: int) -> bool:
    """`答案：A错误，B正确` starts a discussion, while `答案：C（错误的说法）` is an answer with a note."""
    reference = reply.references[at]
    verdict = verdict_at_once(reference)
    if verdict is None:
        return False
    if verdict is Verdict.RULED_OUT:
        return True
    following = reply.references[at + 1 : at + 2]
    is_one_of_several = any(other.letters > reference.letters and verdict_at_once(other) for other in following)
    if verdict is Verdict.FALSE and not _PAUSE.match(reference.after):
        return True
    return is_one_of_several


def _shape(reference: OptionReference) -> tuple[bool, bool, str]:
    follows = reference.after.lstrip(" ")[:1]
    if _ENDS_LINE.match(reference.after):
        follows = "\n"
    elif follows.isalnum():
        follows = "word"
    return reference.has_letter, reference.has_text, follows


def _entries_like(reply: ParsedReply, at: int, is_labelled: bool) -> Iterator[OptionReference]:
    """Later options that are set out just as this one is, so that it is one entry of several."""
    first = last = reply.references[at]
    for other in reply.references[at + 1 : at + _FARTHEST_ENTRY]:
        is_entry = other.heads_entry or (not other.clause_before and _shape(first)[2] != "\n")
        if other.has_letter != first.has_letter or not (is_entry or _follows_gloss(last, other)):
            continue
        between = reply.outline[last.at : other.at]
        is_explained = is_labelled and _EXPLANATION.search(between) and not reply.may_be_several
        if is_explained or _NEW_SECTION.search(between):
            return
        if other.letters[0] <= last.letters[-1] or not _is_alike(first, other):
            return
        yield (last := other)


def _is_alike(first: OptionReference, other: OptionReference) -> bool:
    if _shape(first) == _shape(other):
        return True
    has_remarks = "\n" not in (_shape(first)[2], _shape(other)[2])
    return has_remarks and first.has_text and other.has_text and first.heads_entry and other.before.endswith("\n")


def _follows_gloss(last: OptionReference, other: OptionReference) -> bool:
    gloss = _GLOSS.match(last.after)
    return gloss is not None and last.at + 1 + gloss.end() == other.at


def _list_goes_on(reply: ParsedReply, at: int) -> bool:
    """The next line looks like more of the list, but its text is misspelt, cut off or ticked."""
    reference, other = reply.references[at], _next_in_list(reply, at)
    if not other or not reference.has_text or verdict_on(other) in (Verdict.FALSE, Verdict.RULED_OUT):
        return False
    if len(reference.letters) > 1 and not reference.after.startswith("\n\n"):
        return True
    remark = other.after.partition("\n")[0].strip(" .:、")
    return remark.startswith("(") or (len(remark) < 4 and not remark.endswith("。"))


def end_of_claim(reference: OptionReference) -> int:
    """Where its sentence ends, or turns to a reason or a contrast."""
    return reference.at + len(_SETS_APART.split(reference.sentence_after, maxsplit=1)[0])


def _sentence_goes_on(reply: ParsedReply, at: int) -> bool:
    """`答案是A利湿、C清热`: a later option is joined on, before any word that would set it apart."""
    reference = reply.references[at]
    end = end_of_claim(reference)
    return any(
        other.at <= end
        and other.letters[-1] > reference.letters[-1]
        and other.has_letter == reference.has_letter
        and _JOINED_ON.search(other.before[-8:])
        and verdict_on(other) not in (Verdict.FALSE, Verdict.RULED_OUT)
        for other in reply.references[at + 1 : at + _FARTHEST_ENTRY]
    )


def _is_list_with_remarks(reply: ParsedReply, entries: list[OptionReference], is_labelled: bool) -> bool:
    """`答案：A. Astragalus, B. Codonopsis`, or a line for each chosen option under the label."""
    is_glossed = all(_GLOSS.match(entry.after) and not entry.has_text for entry in entries)
    if not is_labelled:
        return is_glossed and not reply.knows_options and len(entries) < 4
    if reply.question and not reply.may_be_several:
        return False  # more likely an answer, and then a discussion of the others
    if _EXPLANATION.search(reply.outline, entries[0].at, entries[-1].at):
        return False
    is_from_the_top = reply.shown.startswith("".join(entry.letters for entry in entries))
    may_be_a_cut_walk = is_from_the_top and not reply.is_finished and "\n" not in entries[-1].after
    has_own_lines = all(entry.before.endswith("\n") for entry in entries)
    return is_glossed or (has_own_lines and not may_be_a_cut_walk)
