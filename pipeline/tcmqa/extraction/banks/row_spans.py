"""Where a row holds the very text that its item was given."""

import re

from tcmqa.core.text.letters import LETTERS
from tcmqa.extraction.banks.choice_rows import IS_CORRECT, ChoiceRow
from tcmqa.extraction.banks.plain_row_spans import plain_spans
from tcmqa.extraction.banks.row_answer_spans import answer_spans
from tcmqa.extraction.banks.row_cells import RowCell, cells_in, cells_of, cells_of_its_groups
from tcmqa.extraction.banks.stated_items import LABEL_KEYS
from tcmqa.extraction.banks.stated_rows import OPTION_FIELDS, StatedRow
from tcmqa.extraction.record import Record
from tcmqa.extraction.text_match import stretches_of
from tcmqa.readers.pages.line import PICTURE
from tcmqa_schemas.spans import ANSWER, CASE, OPTION, QUESTION, PrintedSpan

_IS_NO_OPTION_TEXT = re.compile(rf"\.(?:{'|'.join((*LABEL_KEYS, *IS_CORRECT))})(?:\.\d+)?$")
_AFTER_A_MARKER = re.compile(r"\s?[.．、:：)）\]】]\s*|\s+")


def choice_spans(row: ChoiceRow) -> list[PrintedSpan]:
    stated, record = row.stated, row.record
    if record.problem:
        return whole_row_spans(stated)
    if plain := plain_spans(row):
        return plain
    spans: list[PrintedSpan] = []
    question = record.question
    if row.case:
        holder, case = row.case
        cells = cells_of(holder, "case") or cells_of_its_groups(holder, "case", "question")
        spans, question = _in_order(case, cells, CASE), question.removeprefix(case).lstrip()
    asked = cells_of(stated, "question", "sub_question")
    spans += _in_order(question.removesuffix(PICTURE) or question, asked, QUESTION)
    options = _option_spans(stated, record.options, asked, spans)
    return spans + options + answer_spans(row, options)


def open_spans(stated: StatedRow, record: Record) -> list[PrintedSpan]:
    if record.problem:
        return whole_row_spans(stated)
    question = _in_order(record.question, cells_of(stated, "question"), QUESTION)
    return question + [cell.whole(ANSWER) for cell in cells_of(stated, "answer")]


def whole_row_spans(stated: StatedRow) -> list[PrintedSpan]:
    """Of a row that cannot be read as an item."""
    cells = cells_of(stated, "case", "question", "sub_question", *OPTION_FIELDS, "answer")
    cells = cells or [cell for column in stated.printed for cell in cells_in(stated, column)]
    return [cell.whole(QUESTION) for cell in cells]


def _in_order(text: str, cells: list[RowCell], role: str) -> list[PrintedSpan]:
    """Of a text that one cell holds, or whose lines several cells hold one after another."""
    for cell in cells:
        if (start := cell.text.find(text)) >= 0:
            return [cell.span(role, start, start + len(text))]
    spans: list[PrintedSpan] = []
    at = reached = 0
    for line in filter(None, map(str.strip, text.split("\n"))):
        while at < len(cells) and not (stretches := stretches_of(line, cells[at].text, reached)):
            at, reached = at + 1, 0
        if at == len(cells) or not stretches:
            return [cell.whole(role, is_exact=False) for cell in cells]
        spans += [cells[at].span(role, *stretch) for stretch in stretches]
        reached = stretches[-1][1]
    return spans


def _option_spans(
    stated: StatedRow, options: list[str], asked: list[RowCell], earlier: list[PrintedSpan]
) -> list[PrintedSpan]:
    cells = cells_of(stated, "options") or cells_of(stated, *OPTION_FIELDS)
    cells += [cell for row in stated.option_rows for cell in cells_of(row, "options")]
    cells = cells or cells_of_its_groups(stated, "options")
    cells = [cell for cell in cells if not _IS_NO_OPTION_TEXT.search(cell.name)]
    if len(cells) > 1:
        return _one_in_each(options, cells)
    for cell in cells or [*reversed(asked), *cells_of_its_groups(stated, "case", "question")]:
        start = max((span.end for span in earlier if span.field == cell.name), default=0)
        if spans := _all_in_one(options, cell, start):
            return spans
    return [cell.whole(OPTION, is_exact=False) for cell in cells or asked] if options else []


def _one_in_each(options: list[str], cells: list[RowCell]) -> list[PrintedSpan]:
    spans, free = [], list(cells)
    for letter, option in zip(LETTERS, options, strict=False):
        if not option or not free:
            continue
        # The cells may be out of order, and one option may be the end of another.
        ending = [cell for cell in free if cell.text.endswith(option)]
        cell = min(ending, key=lambda cell: len(cell.text)) if ending else free[0]
        stretches = stretches_of(option, cell.text, len(cell.text) - len(option) if ending else 0)
        free.remove(cell)
        if stretches:
            spans += [cell.span(OPTION, *stretch, letter) for stretch in stretches]
        else:
            spans.append(cell.whole(OPTION, letter, is_exact=False))
    return spans


def _all_in_one(options: list[str], cell: RowCell, start: int) -> list[PrintedSpan]:
    spans = []
    for letter, option in zip(LETTERS, options, strict=False):
        if not option:
            continue
        stretches = _nearest(option, cell.text, start)
        if not stretches:
            return []
        spans += [cell.span(OPTION, *stretch, letter) for stretch in stretches]
        start = stretches[-1][1]
    return spans


def _nearest(option: str, text: str, start: int) -> list[tuple[int, int]] | None:
    """In `B.B`, the option is the second."""
    stretches = stretches_of(option, text, start)
    if not stretches or len(option) > 1:
        return stretches
    gap = _AFTER_A_MARKER.match(text, stretches[0][1])
    if gap and text.startswith(option, gap.end()):
        return [(gap.end(), gap.end() + 1)]
    return stretches
