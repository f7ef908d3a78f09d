"""Where a paper prints the very text that an item was given, and its answer."""

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction.answer_text import naming_part
from tcmqa.extraction.draft import Draft
from tcmqa.extraction.line_places import placed, placed_line
from tcmqa.extraction.proposal import Answer
from tcmqa.extraction.spans import Paper, Span
from tcmqa.extraction.text_match import stretches_of
from tcmqa.extraction.traced_text import Traced
from tcmqa_schemas.spans import ANSWER, CASE, OPTION, QUESTION, PrintedSpan


def text_spans(paper: Paper, draft: Draft) -> list[PrintedSpan]:
    """A question comes with its number, and an option with its marker."""
    proposal = draft.proposal
    spans = _part(paper, None, draft.case_spans, draft.case, CASE) if draft.case else []
    spans += _part(paper, _label(paper, draft), proposal.question, draft.stem, QUESTION)
    for at, (place, text) in enumerate(zip(draft.printed_order, draft.options, strict=True)):
        option = proposal.options[place]
        spans += _part(paper, option.marker, option.text, text, OPTION, LETTERS[at : at + 1] or None)
    return spans


def answer_spans(source: Paper, answer: Answer, draft: Draft) -> list[PrintedSpan]:
    """Of the paper or key file that prints it."""
    if spans := _answer_itself(source, answer, draft):
        return _placed(source, spans, ANSWER)
    lines = sorted({span.line for span in answer.spans} or set(answer.lines))
    return [each for line in lines for each in placed_line(source.lines[line], ANSWER, is_exact=False)]


def traced(paper: Paper, spans: list[Span], separator: str = "") -> Traced:
    """The rows of a table have no text for the extractors, so theirs is taken from the line."""
    texts = (paper.texts[line] or paper.lines[line].text for line, _, _ in spans)
    parts = (Traced.at(line, start, text[start:end]) for (line, start, end), text in zip(spans, texts, strict=True))
    return Traced.joined(parts, separator)


def _answer_itself(source: Paper, answer: Answer, draft: Draft) -> list[Span]:
    if answer.is_mark or not answer.letters:
        return answer.spans
    if len(answer.spans) == 1 and source.fold(answer.spans[0]).strip() == answer.letters:
        return answer.spans
    printed = traced(source, answer.spans, " ")
    part = naming_part(fold(printed.text), answer.letters, draft.choices)
    return printed.part(*part).spans if part else []


def _label(paper: Paper, draft: Draft) -> Span:
    """Of `( B ) 1.`, only the number."""
    label = draft.proposal.label
    for span in draft.answer.spans if draft.answer and not draft.answer.file else ():
        if label.overlaps(span):
            rest = paper.folded[label.line][span.end : label.end].lstrip(" )]】")
            label = label._replace(start=label.end - len(rest))
    return label


def _part(
    paper: Paper, label: Span | None, spans: list[Span], text: str, role: str, option: str | None = None
) -> list[PrintedSpan]:
    own = _holding(paper, spans, text)
    if own is not None:
        spans = own
    if label:
        spans = [label, *spans]
    return _placed(paper, spans, role, option, is_exact=own is not None)


def _placed(
    paper: Paper, spans: list[Span], role: str, option: str | None = None, is_exact: bool = True
) -> list[PrintedSpan]:
    """Spans that touch become one."""
    joined: list[Span] = []
    for span in spans:
        if joined and joined[-1].line == span.line and joined[-1].end == span.start:
            joined[-1] = Span(span.line, joined[-1].start, span.end)
        else:
            joined.append(span)
    found = []
    for line, start, end in joined:
        found += placed(paper.lines[line], start, end, role, option, is_exact)
    return found


def _holding(paper: Paper, spans: list[Span], text: str) -> list[Span] | None:
    """Without what was taken out of the text, such as an answer in brackets or the points that it earns."""
    if len(spans) == 1:
        line, start, end = spans[0]
        if paper.texts[line][start:end].strip() == text:
            return spans
    elif paper.text(spans) == text:
        return spans
    printed = traced(paper, spans)
    stretches = stretches_of(text, printed.text)
    if not stretches:
        return None
    return [span for stretch in stretches for span in printed.part(*stretch).spans]
