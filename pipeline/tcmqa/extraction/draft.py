"""A proposal with the paper's text filled in, and with what has been found against it."""

from dataclasses import dataclass, field

from tcmqa.extraction import markers
from tcmqa.extraction.answer_text import Choices
from tcmqa.extraction.markers import Marker
from tcmqa.extraction.proposal import Answer, Proposal
from tcmqa.extraction.spans import Paper, Span


@dataclass(slots=True, eq=False)
class Draft:
    proposal: Proposal
    number: int | None
    case: str
    stem: str
    options: list[str]  # A first
    markers: list[Marker]  # likewise
    printed_order: list[int]  # for each option, its place among the proposal's
    lines: list[int]  # of its case, question and options
    explanation: list[str]
    answer: Answer | None = None
    problem: str | None = None
    doubts: list[str] = field(default_factory=list)
    remedy: str | None = None
    case_spans: list[Span] = field(default_factory=list)  # which may be another question's

    @property
    def choices(self) -> Choices:
        return Choices(self.options, [marker.symbol for marker in self.markers])

    @property
    def has_several_answers(self) -> bool:
        return self.answer is not None and len(self.answer.letters or "") > 1

    def reject(self, problem: str) -> None:
        self.problem = self.problem or problem

    def hold(self, doubt: str) -> None:
        if doubt not in self.doubts:
            self.doubts.append(doubt)


def draft_of(paper: Paper, proposal: Proposal) -> Draft:
    printed = [markers.parse_marker(paper.fold(option.marker)) for option in proposal.options]
    ranks = markers.ranks(tuple(marker.symbol for marker in printed)) or range(len(printed))
    order = sorted(range(len(printed)), key=ranks.__getitem__)
    spans = [*proposal.case, proposal.label, *proposal.question, *proposal.option_spans]
    return Draft(
        proposal,
        proposal.number,
        case=paper.text(proposal.case),
        stem=paper.text(proposal.question),
        options=[paper.text(proposal.options[at].text) for at in order],
        markers=[printed[at] for at in order],
        printed_order=order,
        lines=sorted({span.line for span in spans}),
        explanation=[paper.text(proposal.explanation)] if proposal.explanation else [],
        case_spans=proposal.case,
    )
