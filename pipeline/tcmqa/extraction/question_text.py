"""Take out of an item's text what is not part of it, and put in the case that it names."""

import itertools
import re
from collections import Counter

from tcmqa.core.text.letters import LETTER, parse_letters
from tcmqa.core.text.normal_forms import comparable, fold
from tcmqa.extraction import patterns
from tcmqa.extraction.cases import NEEDS_A_CASE, has_own_patient
from tcmqa.extraction.draft import Draft

_MARKER = re.compile(rf"{LETTER}\s?[.、]")
_POINTS = re.compile(r"\d{1,2}(?:\.\d)?分$")
_LONGEST_GROUP = 12


def without_type_marks(question: str) -> str:
    for mark in reversed(list(patterns.TYPE_MARK.finditer(fold(question)))):
        question = question[: mark.start()] + question[mark.end() :]
    return question.strip()


def strip_points(drafts: list[Draft]) -> None:
    """`0.5分` without brackets, where most questions end with the same."""
    endings = {draft: points for draft in drafts if (points := _POINTS.search(fold(draft.stem)))}
    for usual, count in Counter(points[0] for points in endings.values()).most_common(1):
        for draft, points in endings.items():
            if points[0] == usual and count >= max(3, len(drafts) / 2):
                draft.stem = draft.stem[: points.start()].strip()


def carry_cases(drafts: list[Draft]) -> None:
    """A question that says 承上題 gets the one before it as its case."""
    for previous, draft in itertools.pairwise(drafts):
        follows = patterns.FOLLOWS_PREVIOUS.match(fold(draft.stem[:12]))
        if follows and (draft.number is None or previous.number == draft.number - 1):
            draft.stem = draft.stem[follows.end() :]
            if not draft.case:
                draft.case = "\n".join(filter(None, (previous.case, previous.stem)))
                draft.lines = previous.lines + draft.lines
                draft.case_spans = previous.case_spans + previous.proposal.question


def unpack_group_headers(drafts: list[Draft]) -> None:
    """`2.(2～3题共用题干)…`: the header leaves the question, and its case goes to those that do not repeat it."""
    headed = {draft: header for draft in drafts if (header := patterns.CASE_HEADER.match(fold(draft.stem[:40])))}
    for draft, header in headed.items():
        draft.stem = draft.stem[header.end() :].strip()
    for at, first in enumerate(drafts):
        if first not in headed or first.number != int(headed[first]["first"]):
            continue
        case = first.stem[: first.stem.rstrip("。 ").rfind("。") + 1]
        for draft in drafts[at + 1 : at + _LONGEST_GROUP]:
            if not draft.number or not first.number < draft.number <= int(headed[first]["last"]):
                break
            if draft.case or has_own_patient(fold(draft.stem)) or comparable(first.stem)[:12] in comparable(draft.stem):
                continue
            draft.case, draft.lines = case, first.lines + draft.lines
            draft.case_spans = first.proposal.question
            if not case:
                draft.hold(NEEDS_A_CASE)


def without_debris(options: list[str]) -> list[str]:
    if len(options) > 1 and all(re.match(r"[-—–]\s", option) for option in options):
        options = [option[2:].lstrip() for option in options]
    if len(options) > 1 and all(option.endswith((";", "；")) for option in options[:-1]):
        options = [option.rstrip(";；。 ") for option in options]
    # Editing can leave `心B.肝C.脾` or `心B.C.` as a first option whose fellows are printed again below.
    if options and len(parts := _MARKER.split(fold(options[0]))) > 2:
        others = {"", *map(comparable, options[1:])}
        if parts[0].strip() and all(comparable(part) in others for part in parts[1:]):
            return [options[0][: len(parts[0])].strip(), *options[1:]]
    return options


def without_printed_answer(question: str, answer: str) -> str:
    """A bank may repeat its answer column in the question's closing bracket."""
    for bracket in patterns.BRACKETED_LETTERS.finditer(fold(question)):
        if patterns.ONLY_PUNCTUATION.fullmatch(bracket.string, bracket.end()) and parse_letters(bracket[1]) == answer:
            return (question[: bracket.start()] + question[bracket.end() :]).strip()
    return question
