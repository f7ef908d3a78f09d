"""Answers that are not in a known column: in the question's bracket, as a marked option, or under another name."""

import json
import re
from collections import Counter

from tcmqa.core.config import SourceSpec
from tcmqa.core.text.columns import cell_text
from tcmqa.core.text.letters import LETTERS, parse_letters
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import question_text
from tcmqa.extraction.banks.choice_rows import AnswerSource, ChoiceRow, agree_on
from tcmqa.readers.markup.shown_text import Emphasis, joined

_CLOSING_BRACKET = re.compile(rf"[(\[【]\s*([{LETTERS}](?:[\s,、]?[{LETTERS}]){{0,9}})\s*[)\]】][\s。.?:]{{0,9}}$")
_TOO_MANY_ALIKE = 5


def take_bracketed_answers(rows: list[ChoiceRow]) -> None:
    """`酶（ACE）` is an answer only in a bank that answers that way."""
    found = [(row, letters) for row in rows if (letters := _in_closing_bracket(row.record.question))]
    if 2 * len(found) > len(rows):
        for row, letters in found:
            agree_on(row, letters, AnswerSource.BRACKET)
    for row, _ in found:
        row.record.question = question_text.without_printed_answer(row.record.question, row.record.answer or "")


def _in_closing_bracket(question: str) -> str | None:
    bracket = _CLOSING_BRACKET.search(fold(question[-60:]))
    return parse_letters(bracket[1]) if bracket else None


def take_marked_answers(rows: list[ChoiceRow]) -> None:
    marked = [(row, marks) for row in rows if (marks := _marked_options(row))]
    is_a_column = len(marked) >= _TOO_MANY_ALIKE and len({"".join(marks) for _, marks in marked}) == 1
    for row, marks in marked:
        letters = "".join(marks)
        if not row.has_answer and is_a_column:
            row.record.doubts.append(f"the same option is marked in every row: {letters}")
        elif not row.has_answer and len(set(marks.values())) > 1:
            row.record.doubts.append(f"its options are marked in different ways: {letters}")
        agree_on(row, letters, AnswerSource.MARKS)


def _marked_options(row: ChoiceRow) -> dict[str, str]:
    """The Emphasis of each option that has one over most of its text. Nothing stands out where all do."""
    cells = joined(row.stated.cells_of("question", "options", "option_before_first", *LETTERS), "\t")
    if not cells.marks:
        return {}
    marked, end = {}, len(cells.text)
    for letter, option in reversed(list(zip(LETTERS, row.record.options, strict=False))):
        end = cells.text.rfind(option, 0, end)
        if end < 0 or not option:
            return {}
        mark = Counter(cells.marks[end : end + len(option)]).most_common(1)[0][0]
        if mark != Emphasis.NONE:
            marked[letter] = mark
    return dict(sorted(marked.items())) if len(marked) < len(row.record.options) else {}


def suggest_remedy(rows: list[ChoiceRow], spec: SourceSpec) -> None:
    """Name the setting that would give most of the unanswered rows an answer."""
    unanswered = [row for row in rows if row.record.options and not row.has_answer]
    # An answer that is there but names no single choice is not mended by taking another column's.
    unanswered = [row for row in unanswered if not cell_text(row.stated.fields.get("answer"))]
    votes = Counter(column for row in unanswered for column in _answer_like_columns(row))
    remedies = Counter({columns_setting(spec, "answer", column): count for column, count in votes.items()})
    if not spec.marked_answers:
        remedies["marked_answers = true"] = sum(bool(_marked_options(row)) for row in unanswered)
    for remedy, count in remedies.most_common(1):
        for row in unanswered if 2 * count > len(unanswered) else ():
            row.record.remedy = remedy


def _answer_like_columns(row: ChoiceRow) -> list[str]:
    used = row.stated.columns_of(*row.stated.plan)
    offered = LETTERS[: len(row.record.options)]
    found = []
    for column, value in row.stated.row.as_shown.items():
        text = cell_text(value)
        letters = parse_letters(text[:40])
        if column not in used and ((letters and letters[-1] in offered) or (text and text in row.record.options)):
            found.append(column)
    return found


def columns_setting(spec: SourceSpec, field: str, column: str) -> str:
    mapping = {str(name): given for name, given in spec.columns.items()} | {field: column}
    pairs = (f"{name} = {json.dumps(given, ensure_ascii=False)}" for name, given in mapping.items())
    return f"columns = {{ {', '.join(pairs)} }}"
