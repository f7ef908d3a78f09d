"""Weigh the evidence in one fixed order. Where evidence of equal rank disagrees, the reply is unreadable.

1. A correction or a final answer.
2. A stated answer: a label, a conclusion, or letters that open the reply.
3. Indications, which must all agree: lesser statements, and verdicts on the options.
4. The only option that a short reply names.
"""

import re
from typing import NamedTuple

from tcmqa.formats.choice.chosen_options import Judged, judge
from tcmqa.formats.choice.doubts import is_last_word, is_plainly_named, standing_statements, wavers
from tcmqa.formats.choice.kinds import BY_PLACE, FIRM, LABELS, EvidenceKind, Statement
from tcmqa.formats.choice.reply import ParsedReply
from tcmqa.formats.choice.statements import find_statements


class ChoiceReading(NamedTuple):
    letters: str  # empty if unreadable
    rule: str


UNREADABLE = ChoiceReading("", "unreadable")

_RULES = {
    EvidenceKind.FINAL: "answer label",
    EvidenceKind.ANSWER_LINE: "answer label",
    EvidenceKind.LABEL: "answer label",
    EvidenceKind.CONCLUSION: "choosing verb",
    EvidenceKind.OPENING: "opening letters",
    EvidenceKind.CHOICE: "choosing verb",
    EvidenceKind.RESTATED: "restated question",
    EvidenceKind.CLOSING: "closing letters",
    EvidenceKind.ADVICE: "choosing verb",
    EvidenceKind.OPENING_REMARK: "opening letters",
}

_OTHER_ANSWER = re.compile(r"^\w{0,4}答案\ ?[:是为]\ ?[^\n§,]{1,16}$", re.MULTILINE)  # 答案：葛根汤


def weigh(reply: ParsedReply) -> ChoiceReading:
    statements = find_statements(reply)
    standing = standing_statements(reply, statements)
    if standing is None:
        return UNREADABLE
    reading = _stated(reply, standing) or _indicated(reply, standing) or _only_named(reply) or UNREADABLE
    if reading.letters and _overrides(reading, statements, standing):
        return ChoiceReading(reading.letters, "correction")
    return reading


def _overrides(reading: ChoiceReading, statements: list[Statement], standing: list[Statement]) -> bool:
    withdrawn = statements[: len(statements) - len(standing)]
    return any(statement.letters != reading.letters and statement.kind in FIRM for statement in withdrawn)


def _stated(reply: ParsedReply, statements: list[Statement]) -> ChoiceReading | None:
    firm = [statement for statement in statements if statement.kind in FIRM and not statement.is_tentative]
    if not firm:
        return None
    if _closes_with_answer_line(reply, firm[-1]):
        firm = [statement for statement in firm if statement.kind not in (EvidenceKind.LABEL, EvidenceKind.CONCLUSION)]
    if firm[-1].letters and firm[-1].kind in LABELS:
        firm = [statement for statement in firm if statement.letters]  # it settles an earlier `A或C`
    reading = _agreed(_without_parts(firm))
    return UNREADABLE if wavers(reply, statements, firm[-1]) else reading


def _closes_with_answer_line(reply: ParsedReply, last: Statement) -> bool:
    """The line that the prompt asks for is the reply's last word, whatever its prose said on the way."""
    return last.kind in (EvidenceKind.FINAL, EvidenceKind.ANSWER_LINE) and "\n" not in reply.outline[last.at :]


def _without_parts(statements: list[Statement]) -> list[Statement]:
    """Beside `答案：ABD`, `故选A` only explains one of its letters."""
    labelled = {letter for statement in statements if statement.kind in LABELS for letter in statement.letters}
    return [
        statement
        for statement in statements
        if not (statement.kind is EvidenceKind.CONCLUSION and statement.letters and set(statement.letters) < labelled)
    ]


def _agreed(statements: list[Statement]) -> ChoiceReading:
    if len({statement.letters for statement in statements}) > 1 or not statements[0].letters:
        return UNREADABLE
    best = min(statements, key=lambda statement: statement.kind.value)
    is_text_alone = best.is_by_text and best.kind in (*BY_PLACE, EvidenceKind.ADVICE)
    return ChoiceReading(best.letters, "option text" if is_text_alone else _RULES[best.kind])


def _indicated(reply: ParsedReply, statements: list[Statement]) -> ChoiceReading | None:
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
    if _is_contradicted(reading.letters, judged) or not is_last_word(reply, statements):
        return UNREADABLE
    return reading


def _is_contradicted(letters: str, judged: Judged) -> bool:
    return not judged.opposed.isdisjoint(letters) or not judged.favoured.issubset(letters)


def _only_named(reply: ParsedReply) -> ChoiceReading | None:
    named = {reference.letters for reference in reply.references}
    if [len(letters) for letters in named] != [1] or not is_plainly_named(reply):
        return None
    has_letter = any(reference.has_letter for reference in reply.references)
    return ChoiceReading(named.pop(), "only letter" if has_letter else "option text")
