"""A row's question as it is asked: without its number, and with its case and picture."""

import re

from tcmqa.core.text.columns import cell_text
from tcmqa.core.text.normal_forms import comparable, fold
from tcmqa.extraction import question_text
from tcmqa.extraction.banks.choice_rows import ChoiceRow
from tcmqa.extraction.banks.stated_items import text_of
from tcmqa.extraction.record import Record
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.readers.pages.line import PICTURE

QUESTION_NUMBER = re.compile(r"(?:第\s?\d{1,5}\s?题[.、:]?|\d{1,5}\s?(?:\)\.|[.、)])|\(\d{1,4}\))\s*")
_DITTO = re.compile(r"[(\[【]?(?:同上题?|同前|见上题?|〃|(?i:ditto|same as above))[)\]】]?。?")
# What says that there is no case, or only names one.
_NO_CASE = re.compile(r"[\W_]*|无|空|[是否]|(?:案例|病例|病案|材料)[一二三四五六七八九十\d]{0,4}|[!-~]{1,40}")
_NO_PICTURE = re.compile(r"[\W_]*|无|空|否|0|(?i:n/?a|nan|none|null|no|false)")


def strip_numbers(records: list[Record]) -> list[int | None]:
    """Returns the numbers. `12.63岁` starts with a question number only in a bank that numbers its questions."""
    numbers = [QUESTION_NUMBER.match(fold(record.question[:16])) for record in records]
    is_numbered = sum(bool(number and not _before_digit(number)) for number in numbers) > len(records) / 2
    stripped: list[int | None] = []
    for record, number in zip(records, numbers, strict=True):
        is_choice = record.format is None or record.format in CHOICE_FORMATS
        if number and not record.problem and (is_numbered or (is_choice and not _before_digit(number))):
            record.question = question_text.without_type_marks(record.question[number.end() :])
            stripped.append(int(re.sub(r"\D", "", number[0])))
        else:
            stripped.append(None)
    return stripped


def _before_digit(number: re.Match[str]) -> bool:
    return number.string[number.end() :][:1].isdigit() and not number[0].endswith(" ")


def add_cases_and_pictures(rows: list[ChoiceRow]) -> None:
    previous, holder = "", None
    for row in rows:
        record, fields = row.record, row.stated.fields
        case = text_of(fields.get("case"))
        if _DITTO.fullmatch(fold(case)):
            case = previous
            if not case:
                record.doubts.append("its case is said to be above, and the row above has none")
        elif _NO_CASE.fullmatch(fold(case)):
            case = ""
        else:
            holder = row.stated
        previous = case
        if case and record.question and comparable(case) not in comparable(record.question):
            record.question = f"{case}\n{record.question}"
            row.case = (holder or row.stated, case)
        if record.question and not _NO_PICTURE.fullmatch(fold(cell_text(fields.get("picture"))[:40])):
            record.question += PICTURE
