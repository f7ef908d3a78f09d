"""The answers that items print in or beside themselves, as opposed to a key."""

import re
from collections import Counter

from tcmqa.core.text.letters import LETTER, LETTERS, parse_letters
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import patterns
from tcmqa.extraction.answer_text import concluded_answer, settled
from tcmqa.extraction.draft import Draft
from tcmqa.extraction.item_spans import traced
from tcmqa.extraction.proposal import Answer, Evidence, Option
from tcmqa.extraction.spans import Paper, Span

_TRAILING = re.compile(rf"(?<=[\s?:。是为])({LETTER}{{1,5}})$")
_MORE_LETTERS = re.compile(rf"[{LETTERS}\s,、。]+")


def give(draft: Draft, answer: Answer) -> None:
    """A second answer must agree with the first."""
    first = draft.answer
    if first is None:
        draft.answer = answer
    elif answer.letters and answer.letters != first.letters:
        draft.hold(f"two different answers are printed: {first.letters or '?'} and {answer.letters}")


def take_own_answers(paper: Paper, drafts: list[Draft]) -> None:
    for draft in drafts:
        for evidence in draft.proposal.answers:
            if evidence.corrects:
                draft.answer = None
            give(draft, _read(paper, draft, evidence))
    _take_ticked(paper, drafts)
    _take_bracketed(paper, drafts)
    _take_trailing(paper, drafts)


def _read(paper: Paper, draft: Draft, evidence: Evidence) -> Answer:
    lines = [span.line for span in (evidence.label, *evidence.text)]
    if evidence.fault:
        return Answer(None, lines, evidence.fault, spans=evidence.text)
    if evidence.is_mark:
        marked = {_option_at(draft, span.line, span.start) for span in evidence.text}
        return Answer(parse_letters("".join(marked)), lines, spans=evidence.text, is_mark=True)
    printed = ""
    for part in map(paper.fold, evidence.text):
        printed += part if _MORE_LETTERS.fullmatch(part) else f" {part}"
    return settled(Answer.unread(printed, lines, evidence.text), draft.choices)


def _option_at(draft: Draft, line: int, column: int) -> str:
    """The option that a sign stands in, or directly before."""
    options = draft.proposal.options
    reached = [at for at, option in enumerate(options) if option.marker[:2] <= (line, column)]
    opens_line = not reached or max(span.line for span in options[reached[-1]].text) < line
    return LETTERS[draft.printed_order.index(len(reached) - 1 + opens_line)]


def have_own_options(drafts: list[Draft]) -> list[Draft]:
    """A mark on shared options cannot say which question it answers."""
    listed = [draft for draft in drafts if 0 < len(draft.options) <= len(LETTERS)]
    uses = Counter(draft.proposal.options[0].marker for draft in listed)
    return [draft for draft in listed if uses[draft.proposal.options[0].marker] == 1]


def _take_ticked(paper: Paper, drafts: list[Draft]) -> None:
    """A mark on an option gives the answer away, so it leaves the option in any case."""
    with_own = set(have_own_options(drafts))
    for draft in drafts:
        letters = ""
        ticks: list[Span] = []
        for at, (letter, place) in enumerate(zip(LETTERS, draft.printed_order, strict=False)):
            option = draft.proposal.options[place]
            if tick := patterns.TICK.search(fold(draft.options[at]), 1):
                ticks += _printed_at(paper, option.text, tick, 0)
                draft.options[at] = draft.options[at][: tick.start()]
                letters += letter
            elif _has_leading_tick(paper, option):
                ticks.append(Span(option.marker.line, 0, option.marker.start))
                letters += letter
        if draft in with_own and 0 < len(letters) < len(draft.options):
            give(draft, Answer(letters, draft.lines[1:] or draft.lines, spans=ticks, is_mark=True))


def _printed_at(paper: Paper, spans: list[Span], match: re.Match[str], group: int) -> list[Span]:
    """Where a match in the text of these spans is printed. That text has lost its line breaks, and perhaps its ends."""
    printed = traced(paper, spans)
    said, before = "".join(match[0].split()), "".join(match.string[: match.start()].split())
    places = list(re.finditer(r"\s*".join(map(re.escape, said)), fold(printed.text)))
    if len(places) != "".join(match.string.split()).count(said) or before.count(said) >= len(places):
        return []
    place, wanted = places[before.count(said)], match[group].strip()
    return printed.part(place.start() + place[0].find(wanted[0]), place.start() + place[0].rfind(wanted[-1]) + 1).spans


def _has_leading_tick(paper: Paper, option: Option) -> bool:
    line, start, _ = option.marker
    return 0 < start <= 2 and bool(patterns.LEADING_TICK.match(paper.folded[line]))


def _take_bracketed(paper: Paper, drafts: list[Draft]) -> None:
    """`（ A ）` is an answer; `维生素（A）` and `酶（ACE）` are one only in a paper that answers that way."""
    stems = [fold(draft.stem) for draft in drafts]
    found = [list(patterns.BRACKETED_SMALL_LETTERS.finditer(stem)) for stem in stems]
    if 2 * sum(map(bool, found)) <= len(drafts):  # small letters count only where they are the rule
        found = [list(patterns.BRACKETED_LETTERS.finditer(stem)) for stem in stems]
    is_convention = 2 * sum(map(bool, found)) > len(drafts)
    for draft, brackets in zip(drafts, found, strict=True):
        at_edge = [b for b in brackets if not b.start() or patterns.ONLY_PUNCTUATION.fullmatch(b.string, b.end())]
        spaced = [bracket for bracket in brackets if bracket[0][1] == " " or bracket[0][-2] == " "]
        candidates = spaced or at_edge or (brackets if is_convention else [])
        if not candidates:
            continue
        bracket = candidates[-1]
        letters = parse_letters(bracket[1])
        printed = draft.answer.letters if draft.answer else None
        if not (is_convention or spaced or printed == letters or (not draft.answer and len(bracket[1]) == 1)):
            continue
        if len(candidates) > 1 or not letters:
            draft.reject("it is unclear which bracket in the question holds the answer")
        give(
            draft,
            Answer(letters, [draft.proposal.start], spans=_printed_at(paper, draft.proposal.question, bracket, 1)),
        )
        blank = "" if bracket in at_edge else "（　）"
        draft.stem = (draft.stem[: bracket.start()] + blank + draft.stem[bracket.end() :]).strip()


def _take_trailing(paper: Paper, drafts: list[Draft]) -> None:
    """Letters that end nearly every question of a section are its answers, as are any after a question mark."""
    sections: dict[int, list[Draft]] = {}
    for draft in drafts:
        if draft.options:
            sections.setdefault(draft.proposal.section, []).append(draft)
    for section in sections.values():
        found = [(d, match) for d in section if not d.answer and (match := _TRAILING.search(fold(d.stem)))]
        is_convention = len(found) >= max(2, 0.8 * len(section))
        for draft, match in found:
            if is_convention or match.string[: match.start()].rstrip().endswith("?"):
                draft.stem = draft.stem[: match.start()].strip()
                spans = _printed_at(paper, draft.proposal.question, match, 1)
                draft.answer = Answer(parse_letters(match[1]), [draft.proposal.start], spans=spans)


def take_concluded_answers(paper: Paper, drafts: list[Draft]) -> None:
    """`故选B` in an item's own explanation is its answer, if no other is printed."""
    uses = Counter(draft.proposal.explanation[0] for draft in drafts if draft.proposal.explanation)
    for draft in drafts:
        spans = draft.proposal.explanation
        if not draft.answer and spans and uses[spans[0]] == 1:
            explanation = fold("".join(draft.explanation))
            if (letters := concluded_answer(explanation)) and (conclusion := patterns.CONCLUSION.search(explanation)):
                place = _printed_at(paper, spans, conclusion, 1)
                draft.answer = Answer(letters, [span.line for span in spans], spans=place)
