"""Cases and option lists that several questions share."""

import re
from dataclasses import dataclass, field

from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import patterns
from tcmqa.extraction.draft import Draft
from tcmqa.extraction.layout.token import Kind, Token, following, kind_at

_MOST_WITHOUT_A_HEADER = 6
_BLANKS = re.compile(r"[\s()_。.?:]+$")


@dataclass
class Shared:
    lines: list[int]
    text: str = ""  # a case
    options: list[str] = field(default_factory=list)
    problem: str | None = None
    numbers: range | None = None  # as its header states them
    is_announced: bool = False  # by a header or a section's heading
    child_style: str | None = None  # a numbered case holds questions numbered another way
    members: list[Draft] = field(default_factory=list)

    @property
    def awaits_members(self) -> bool:
        if self.numbers is None:
            return False
        return len(self.members) < len(self.numbers) and not any(m.number == self.numbers[-1] for m in self.members)

    def covers(self, draft: Draft, style: str | None) -> bool:
        if self.child_style:
            return style == self.child_style
        if self.numbers is not None:
            if draft.number is not None and style != "bracketed" and self.members:
                return self.awaits_members and not self.numbers[-1] < draft.number <= self.numbers[-1] + 5
            return self.awaits_members
        if self.options:
            return len(self.members) < _MOST_WITHOUT_A_HEADER * (1 + self.is_announced)
        if patterns.CASE_OPENING.match(fold(draft.stem)) and re.search(r"\d\s?岁", fold(draft.stem[:20])):
            return False  # it brings its own patient
        return self.is_announced or not self.members or leans_on_case(draft.stem)


def leans_on_case(stem: str) -> bool:
    return bool(patterns.LEANS_ON_CASE.search(_BLANKS.sub("", fold(stem[:200]))))


def questions_until_one_lacks_options(tokens: list[Token], run: int) -> int | None:
    """After a run of options: how many questions with options follow before one without. None if none lacks them.

    This tells `question, options` from `options, question`, which look alike until the pattern breaks.
    """
    count, position = 0, following(tokens, run)
    while kind_at(tokens, position) is Kind.NUMBER and count < 400:
        position = following(tokens, position)
        if kind_at(tokens, position) is not Kind.OPTIONS:
            return count
        count, position = count + 1, following(tokens, position)
    return None
