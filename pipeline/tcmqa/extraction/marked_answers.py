"""Answers that a paper gives by highlighting, colouring, underlining or bolding the correct options."""

from tcmqa.core.text.letters import LETTERS
from tcmqa.extraction.draft import Draft
from tcmqa.extraction.own_answers import give, have_own_options
from tcmqa.extraction.proposal import Answer
from tcmqa.extraction.spans import Paper, Span
from tcmqa.readers.pages.line import Emphasis

_MARKED = 0.7  # of an option's characters; less is a stressed word


def take_marked_answers(paper: Paper, drafts: list[Draft], is_vouched_for: bool) -> None:
    """Marks may be a candidate's own, so they count only where the config says that they are the key."""
    unanswered = [draft for draft in drafts if not draft.answer]
    if not (is_vouched_for or unanswered) or not any(line.marks for line in paper.lines):
        return
    candidates = have_own_options(drafts)
    found = [_marked(paper, candidates, kind) for kind in Emphasis if kind is not Emphasis.NONE]
    usual = max(found, key=len)
    for draft, letters in usual.items():
        if is_vouched_for:
            give(
                draft,
                Answer(letters, draft.lines[1:] or draft.lines, spans=_option_spans(draft, letters), is_mark=True),
            )
            if any(other.get(draft, letters) != letters for other in found):
                draft.hold("its options are marked in two ways that disagree")
        elif not draft.answer and 2 * len(usual) > len(unanswered):
            draft.remedy = "marked_answers = true"


def _option_spans(draft: Draft, letters: str) -> list[Span]:
    options = [draft.proposal.options[draft.printed_order[LETTERS.index(letter)]] for letter in letters]
    return [span for option in options for span in (option.marker, *option.text)]


def _marked(paper: Paper, drafts: list[Draft], kind: Emphasis) -> dict[Draft, str]:
    """Each item's marked options, where they stand out from the rest of it."""
    found = {}
    for draft in drafts:
        options = [draft.proposal.options[at] for at in draft.printed_order]
        by_text = [_share(paper, option.text, kind) >= _MARKED for option in options]
        by_marker = [_share(paper, [option.marker], kind) > 0 for option in options]
        # Bold markers throughout are only a style.
        marked = by_text if all(by_marker) else [any(pair) for pair in zip(by_text, by_marker, strict=True)]
        is_all_marked = all(marked) and _share(paper, draft.proposal.question, kind) >= _MARKED
        if any(marked) and not is_all_marked:
            found[draft] = "".join(letter for letter, is_marked in zip(LETTERS, marked, strict=False) if is_marked)
    # Where all options are marked more often than some, that too is a style.
    whole = [draft for draft, letters in found.items() if len(letters) == len(draft.options)]
    return {} if 2 * len(whole) > len(found) else found


def _share(paper: Paper, spans: list[Span], kind: Emphasis) -> float:
    marked = total = 0
    for line, start, end in spans:
        text, marks = paper.texts[line], paper.lines[line].marks
        for at in range(start, end):
            if not text[at].isspace():
                total += 1
                marked += marks[at : at + 1] == kind
    return marked / total if total else 0.0
