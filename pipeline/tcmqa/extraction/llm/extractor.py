"""Read a document with a model: all of it, or only what the layout extractor could not settle."""

import re
from bisect import bisect_right
from itertools import groupby

from tcmqa.core.config.settings import Extract
from tcmqa.core.text.letters import parse_letters
from tcmqa.extraction import patterns
from tcmqa.extraction.draft import Answer, Draft, Reading
from tcmqa.extraction.layout import LayoutExtractor
from tcmqa.extraction.layout.answers import attach_answer
from tcmqa.extraction.layout.repairs import name_private_markers
from tcmqa.extraction.layout.token import Kind, Token
from tcmqa.extraction.llm.chunks import Ask, proposals
from tcmqa.extraction.llm.cross_checks import as_ruled, by_line, without_borrowed_cases
from tcmqa.extraction.llm.source import Source, Span, squeeze
from tcmqa.extraction.llm.spans import Grounded, ground
from tcmqa.extraction.papers import claimed_lines
from tcmqa.readers.pages import Line

_LETTERS_ALONE = re.compile(r"(?<![A-Za-z])[A-J](?:[\s,、]?[A-J])*(?![A-Za-z])")
_ANSWER_WITHIN_LINES = 3
_FEWEST_UNCLAIMED = 20  # characters that could be an item


class LlmExtractor:
    def __init__(self, ask: Ask, settings: Extract) -> None:
        self._ask, self._settings = ask, settings

    def read(self, lines: list[Line]) -> Reading:
        # Keys and headings are read by rule in both modes: they may be far from any chunk that needs them.
        layout = LayoutExtractor().read(lines)
        is_assisted = self._settings.chosen_mode == "assisted"
        whole = _settled(layout)
        ruled, settled = by_line(whole), whole if is_assisted else []
        taken = claimed_lines(settled)
        skipped = {line for line, role in layout.aside.items() if role == "answer key"}
        stretches = _stretches(
            lines, (taken | set(layout.aside)) - _lines_of_unsettled(layout, settled) if is_assisted else skipped
        )
        source = Source(lines, name_private_markers([line.text for line in lines]))
        found, refused = self._ask_and_ground(source, stretches)
        places = without_borrowed_cases(source, sorted(found.values(), key=lambda place: place.question), ruled)
        drafts = [
            as_ruled(source, place, draft, ruled)
            for place, draft in zip(places, _drafts(source, places, layout), strict=True)
            if draft.start not in taken
        ]
        claimed = claimed_lines(drafts) | taken
        unsettled = [draft for draft in layout.drafts if is_assisted and draft.start not in claimed]
        stems = squeeze("".join(draft.case + draft.stem for draft in settled + drafts))
        strays = [d for text, d in refused.items() if text not in stems and (d.options or d.start not in claimed)]
        return Reading(
            sorted(settled + drafts + unsettled, key=lambda draft: draft.start), layout.keys, layout.aside, strays
        )

    def _ask_and_ground(self, source: Source, stretches: list[range]) -> tuple[dict[int, Grounded], dict[str, Draft]]:
        """Items by their place, and refused proposals by their question."""
        found: dict[int, Grounded] = {}
        refused: dict[str, Draft] = {}

        def refuse(chunk: range, question: str, options: list[str], reason: str) -> None:
            draft = Draft(chunk.start, question, [], options=options, extractor="llm", problem=reason)
            refused.setdefault(squeeze(question), draft)

        for chunk, proposed in proposals(source.lines, stretches, self._ask, self._settings):
            if isinstance(proposed, str):
                refuse(chunk, source.lines[chunk.start].text, [], proposed)
                continue
            for proposal in proposed:
                places = ground(source, chunk, proposal)
                if isinstance(places, str):
                    refuse(chunk, proposal["question"], proposal["options"], places)
                    continue
                for place in places:  # overlapping chunks see an item twice; the fuller sight counts
                    sights = (found.get(place.question.end, place), place)
                    found[place.question.end] = max(sights, key=lambda seen: (len(seen.options), bool(seen.case)))
        return found, refused


def _settled(layout: Reading) -> list[Draft]:
    """Whole items, and those that only wait for a key."""
    whole = [draft for draft in layout.drafts if len(draft.options) > 1 and all(draft.options) and not draft.problem]
    claimed = claimed_lines(layout.drafts) | set(layout.aside)
    return [
        draft
        for draft in whole
        if draft.answer or {max(draft.lines) + 1} <= claimed or max(draft.lines) >= max(claimed)
    ]


def _lines_of_unsettled(layout: Reading, settled: list[Draft]) -> set[int]:
    starts = {draft.start for draft in settled}
    return claimed_lines([draft for draft in layout.drafts if draft.start not in starts])


def _stretches(lines: list[Line], skipped: set[int]) -> list[range]:
    runs = [list(run) for is_skipped, run in groupby(range(len(lines)), skipped.__contains__) if not is_skipped]
    return [range(run[0], run[-1] + 1) for run in runs if sum(len(lines[at].text) for at in run) >= _FEWEST_UNCLAIMED]


def _drafts(source: Source, places: list[Grounded], layout: Reading) -> list[Draft]:
    starts = [draft.start for draft in layout.drafts]
    drafts = []
    for place, after in zip(places, [*places[1:], None], strict=False):
        spans = [place.question, *place.options, *filter(None, [place.case])]
        lines = sorted({line for span in spans for line in source.lines_of(span)})
        draft = Draft(
            source.line_at(place.question.start), source.text(place.question), lines, place.number, extractor="llm"
        )
        draft.options = [source.text(span) for span in place.options]
        draft.case = source.text(place.case) if place.case else ""
        if nearest := layout.drafts[: bisect_right(starts, draft.start)][-1:]:
            draft.section, draft.section_kind = nearest[0].section, nearest[0].section_kind
            draft.case = draft.case or (nearest[0].case if nearest[0].start == draft.start else "")
        end = source.starts[source.line_at(after.question.start)] if after else len(source.printed)
        _read_printed_parts(source, draft, place, Span(place.question.end, end))
        drafts.append(draft)
    return drafts


def _read_printed_parts(source: Source, draft: Draft, place: Grounded, own: Span) -> None:
    """The answer, difficulty and explanation, from the text between this question and the next."""
    last_line = source.line_at(place.end - 1)
    for line in range(last_line + 1, source.line_at(own.end - 1) + 1):  # an item that the model skipped is not ours
        number = patterns.NUMBER.match(source.folded, source.starts[line])
        starts_item = (number and number["plain"]) or source.folded.startswith(
            ("A.", "A、", "(A)"), source.starts[line]
        )
        if starts_item:
            own = Span(own.start, source.starts[line])
            break
    said = parse_letters(str(place.proposal.get("answer") or ""))
    for label in patterns.LABEL.finditer(source.folded, *own):
        line = source.line_at(label.start())
        rest = Span(label.end(), max(source.line_span(line).end, label.end()))
        if (
            label.lastgroup == "answer"
            and not draft.answer
            and (line <= last_line + 1 or draft.note_lines or draft.explanation)
        ):
            token = Token(Kind.ANSWER, line, source.printed[slice(*rest)], source.folded[slice(*rest)])
            _answer_of_group(token, draft, place)
        elif label.lastgroup == "difficulty" and not draft.difficulty:
            draft.difficulty = source.text(rest)
            draft.note_lines.append(line)
        elif label.lastgroup == "explanation" and not draft.explanation:
            following = patterns.LABEL.search(source.folded, label.end(), own.end)
            span = Span(label.end(), following.start() if following else own.end)
            draft.explanation = [source.text(span)]
            draft.note_lines += source.lines_of(span)
    if not draft.answer and said:
        draft.answer = _unlabelled_answer(source, place, own, said)
    if draft.answer and said and draft.answer.letters not in (None, said):
        draft.warnings.append(f"the model read the answer as {said}; the printed {draft.answer.letters} was taken")


def _answer_of_group(token: Token, draft: Draft, place: Grounded) -> None:
    """Under shared options, `C,D,B` answers three questions; that is left to the layout extractor."""
    attach_answer(token, [draft])
    if place.options_start < place.question.start and draft.answer and len(draft.answer.letters or "") > 1:
        draft.answer = draft.answer.refused("one answer line serves several questions")


def _unlabelled_answer(source: Source, place: Grounded, own: Span, said: str) -> Answer | None:
    """Under a label that we do not know: the only letters on a short line next to the options."""
    around = [Span(own.start, place.options_start), Span(place.end, own.end)]
    printed = [
        match
        for span in around
        for match in _LETTERS_ALONE.finditer(source.folded, *span)
        if source.line_at(match.start()) <= source.line_at(place.end - 1) + _ANSWER_WITHIN_LINES
        and len(
            squeeze(
                source.printed[
                    max(source.starts[source.line_at(match.start())], span.start) : source.line_span(
                        source.line_at(match.start())
                    ).end
                ]
            )
        )
        <= 10 + len(said)
    ]
    if len(printed) == 1 and parse_letters(printed[0][0]) == said:
        return Answer(said, [source.line_at(printed[0].start())])
    return None
