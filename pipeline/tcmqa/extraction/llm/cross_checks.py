"""Hold a model's items against each other and against the rules, so that none takes another's text."""

from dataclasses import replace

from tcmqa.extraction.draft import Draft
from tcmqa.extraction.llm.source import Source, Span, squeeze
from tcmqa.extraction.llm.spans import Grounded


def by_line(drafts: list[Draft]) -> dict[int, list[Draft]]:
    owners: dict[int, list[Draft]] = {}
    for draft in drafts:
        for line in set(draft.lines):
            owners.setdefault(line, []).append(draft)
    return owners


def without_borrowed_cases(source: Source, places: list[Grounded], ruled: dict[int, list[Draft]]) -> list[Grounded]:
    """A case that is really some item's option, or the end of its question, is no case."""
    taken = [span for place in places for span in (*place.options, Span(place.question.end - 1, place.question.end))]

    def is_borrowed(case: Span) -> bool:
        owners = ruled.get(source.line_at(case.end - 1))
        if owners and squeeze(source.text(case))[-8:] not in squeeze(owners[-1].case):
            return True
        return any(span.start < case.end and case.start < span.end for span in taken)

    return [replace(place, case=None) if place.case and is_borrowed(place.case) else place for place in places]


def as_ruled(source: Source, place: Grounded, draft: Draft, ruled: dict[int, list[Draft]]) -> Draft:
    """Where the rules read the same item whole, their reading is the more exact: a model may clip or skip parts."""
    lines = source.lines_of(place.question)
    starts = [other.start for line in lines for other in ruled.get(line, []) if other.start <= lines[-1]]
    start = max(starts, default=-1)
    twins = [other for other in ruled.get(start, []) if other.start == start]
    for twin in twins:
        is_same = list(map(squeeze, twin.options)) == list(map(squeeze, draft.options))
        if is_same and (twin.answer or not draft.answer):
            is_case_new = not twin.case and squeeze(draft.case) not in squeeze(twin.stem)
            seen = replace(twin, case=draft.case, lines=sorted({*twin.lines, *draft.lines})) if is_case_new else twin
            return replace(seen, extractor="llm", warnings=twin.warnings + draft.warnings)
    if twins and not any(source.line_at(place.options[0].start) in twin.lines for twin in twins):
        draft.doubt("the model gave this question the options of another")
    return draft
