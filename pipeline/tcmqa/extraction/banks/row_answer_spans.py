"""Where a row holds the answer that its item was given."""

from tcmqa.core.text.letters import parse_letters
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import patterns
from tcmqa.extraction.answer_text import Choices, naming_part
from tcmqa.extraction.banks.choice_rows import IS_CORRECT, STARTS_WITH_LETTERS, AnswerSource, ChoiceRow
from tcmqa.extraction.banks.key_notes import corrected
from tcmqa.extraction.banks.row_cells import RowCell, cells_of
from tcmqa_schemas.spans import ANSWER, PrintedSpan


def answer_spans(row: ChoiceRow, options: list[PrintedSpan]) -> list[PrintedSpan]:
    letters, source = row.record.answer, row.answer_source
    if not letters:
        return [cell.whole(ANSWER) for cell in cells_of(row.stated, "answer")]
    chosen = [span._replace(role=ANSWER, option=None) for span in options if span.option and span.option in letters]
    if source is AnswerSource.MARKS:
        return chosen
    if source is AnswerSource.FLAGS:
        return _flags(cells_of(row.stated, "options")) or [span._replace(is_exact=False) for span in chosen]
    if source in (AnswerSource.CLOSING, AnswerSource.BRACKET):
        return _within_the_text(cells_of(row.stated, "question", "sub_question", "options"), letters, source)
    if source is AnswerSource.ACCEPTED:
        return [cell.whole(ANSWER) for cell in cells_of(row.stated, "accepted")]
    corrections = [cell for cell in cells_of(row.stated, "correction") if corrected(cell.text)]
    return [_in_its_cell(cell, letters, row.record.options) for cell in corrections or cells_of(row.stated, "answer")]


def _in_its_cell(cell: RowCell, letters: str, options: list[str]) -> PrintedSpan:
    """Without a label or a remark. A position or an option's text is the whole cell."""
    if cell.text == letters:
        return cell.whole(ANSWER)
    folded = fold(cell.text)
    label = patterns.LABEL.match(folded)
    start = label.end() if label else 0
    part = naming_part(folded[start:], letters, Choices(options, ()))
    return cell.span(ANSWER, start + part[0], start + part[1]) if part else cell.whole(ANSWER)


def _flags(cells: list[RowCell]) -> list[PrintedSpan]:
    flags = [cell for cell in cells if cell.name.rpartition(".")[2] in IS_CORRECT]
    return [cell.whole(ANSWER) for cell in flags if cell.text.lower() in ("true", "1")]


def _within_the_text(cells: list[RowCell], letters: str, source: AnswerSource) -> list[PrintedSpan]:
    for cell in reversed(cells):
        folded = fold(cell.text)
        places = _in_brackets(folded) if source is AnswerSource.BRACKET else _after_labels(folded)
        for start, end in places:
            if parse_letters(folded[start:end]) == letters:
                return [cell.span(ANSWER, start, end)]
    return [cell.whole(ANSWER, is_exact=False) for cell in cells[-1:]]


def _in_brackets(folded: str) -> list[tuple[int, int]]:
    return [bracket.span(1) for bracket in patterns.BRACKETED_LETTERS.finditer(folded)][-1:]


def _after_labels(folded: str) -> list[tuple[int, int]]:
    labels = [label for label in patterns.LABEL.finditer(folded) if label.lastgroup == "answer"]
    return [found.span() for label in labels if (found := STARTS_WITH_LETTERS.match(folded, label.end()))]
