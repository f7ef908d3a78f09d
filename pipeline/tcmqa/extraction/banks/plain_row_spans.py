"""A shortcut to the spans of a row whose cells end with its item's texts. Nearly all rows of a large bank do."""

from typing import Any

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import repair
from tcmqa.extraction.banks.choice_rows import AnswerSource, ChoiceRow
from tcmqa.extraction.banks.stated_rows import StatedRow
from tcmqa_schemas.spans import ANSWER, OPTION, QUESTION, PrintedSpan

_Cell = tuple[Any, Any]  # its name and its value


def plain_spans(row: ChoiceRow) -> list[PrintedSpan] | None:
    """None for any other row."""
    stated, record = row.stated, row.record
    plan, printed = stated.plan, stated.printed
    if stated.group or row.case or row.answer_source is not AnswerSource.COLUMN or "correction" in plan:
        return None
    asked, answered, options = plan.get("question"), plan.get("answer"), _option_cells(stated)
    if not isinstance(asked, str) or not isinstance(answered, str) or len(options) != len(record.options):
        return None
    if not record.answer or printed.get(answered) != record.answer:
        return None
    parts: list[tuple[str, str | None, _Cell, str]] = [(QUESTION, None, (asked, printed.get(asked)), record.question)]
    parts += [(OPTION, *option) for option in zip(LETTERS, options, record.options, strict=False)]
    parts.append((ANSWER, None, (answered, record.answer), record.answer))
    page, line, part = stated.row.page, stated.row.line, stated.row.part
    spans = []
    for role, letter, (name, value), text in parts:
        if not text or not isinstance(value, str):
            return None
        shown = value if value == text else repair(value).strip()
        if not shown.endswith(text):
            return None
        spans.append(PrintedSpan(role, letter, page, line, part, name, len(shown) - len(text), len(shown), text))
    return spans


def _option_cells(stated: StatedRow) -> list[_Cell]:
    column = stated.plan.get("options")
    if column is None:
        return [(name, stated.printed.get(name)) for name in stated.columns_of(*LETTERS)]
    given = stated.printed.get(column) if isinstance(column, str) else None
    if isinstance(given, dict):
        return [(f"{column}.{key}", value) for key, value in given.items()]
    if isinstance(given, list):
        return [(f"{column}.{position}", value) for position, value in enumerate(given, 1)]
    return []
