"""A practitioner's answer to an item without options. The app and response files take it by the same rules."""

import re
from dataclasses import dataclass
from typing import Any

from tcmqa.core.text.columns import cell_text
from tcmqa.core.text.normal_forms import fold
from tcmqa.errors import UsageError
from tcmqa.formats import Format, Question
from tcmqa.formats.plain_answers import is_do_not_know, read_plain, unasked_types
from tcmqa.formats.registry import open_formats, question_of

LONGEST_TEXT = 3000
BLANK = {"", "na", "n/a", "nan", "null", "none", "-", "[]"}
_QUOTE_BEFORE_A_FORMULA = re.compile(r"^'(?=[=+\-@])")  # as our CSV files and spreadsheets put there


@dataclass(frozen=True)
class Understood:
    reading: Any  # None for "I do not know"
    unasked_types: list[str]


@dataclass(frozen=True)
class TextItem:
    format: Format
    question: Question

    def understand(self, text: str) -> Understood | None:
        """None where the scorer would find no answer in it."""
        if is_do_not_know(text):
            return Understood(None, [])
        try:
            reading = read_plain(self.format, text, self.question) if text else None
        except ValueError:  # a plug-in's way of saying so, as from float("十克")
            return None
        if reading is None:
            return None
        return Understood(reading, unasked_types(self.format, reading, self.question))


def text_item(format_name: str, question: str, hints: str | None) -> TextItem:
    return TextItem(installed_format(format_name), question_of(question, hints))


def installed_format(name: str) -> Format:
    if name not in open_formats():
        raise UsageError(f'the study has items of the format "{name}"; install the package that provides it')
    return open_formats()[name]


def answer_text(value: Any) -> str:
    """As it is stored and scored; empty if there is none."""
    text = _QUOTE_BEFORE_A_FORMULA.sub("", "\n".join(cell_text(value).splitlines()))
    return "" if fold(text).lower() in BLANK else text
