"""One row as a choice item. What only the whole bank can tell is settled later."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from tcmqa.core.text.columns import cell_id, cell_text, split_list, structured
from tcmqa.core.text.letters import LETTERS, letter_range, parse_letters
from tcmqa.core.text.normal_forms import comparable, fold
from tcmqa.errors import InputError
from tcmqa.extraction import patterns, question_text
from tcmqa.extraction.banks.key_notes import corrected, disputes_the_key
from tcmqa.extraction.banks.stated_items import question_and_options, text_of
from tcmqa.extraction.banks.stated_rows import StatedRow
from tcmqa.extraction.record import Record

_LETTER_WITH_TEXT = re.compile(rf"\(?([{LETTERS}])[.、):\s]\s*(.+)", re.DOTALL)
_LETTER_RANGE = re.compile(rf"([{LETTERS}])\s?[-~—–]\s?([{LETTERS}])")
_NAMED_OPTION = re.compile(rf"(?i:选项|option|choice)[ _]?([{LETTERS}{LETTERS.lower()}])|([{LETTERS}])选?项")
_POSITIONS = re.compile(r"[0-9](?:\s?[,、;|]\s?[0-9])*")
STARTS_WITH_LETTERS = re.compile(rf"[{LETTERS}](?:[ ,、]?[{LETTERS}])*(?=[。.]?(?:\s|$))|$")
IS_CORRECT = ("correct", "isCorrect", "is_correct", "isRight", "is_right", "isAnswer", "is_answer")


class AnswerSource(Enum):
    COLUMN = auto()  # of answers or of corrections
    ACCEPTED = auto()  # a column of accepted answers
    CLOSING = auto()  # after the options, in their cell
    BRACKET = auto()  # at the end of the question
    FLAGS = auto()  # of options that say whether they are correct
    MARKS = auto()  # such as an option's colour


@dataclass(slots=True)
class ChoiceRow:
    stated: StatedRow
    record: Record
    positions: str | None = None  # an answer such as `2` or `1,3`
    is_spelled: bool = False  # whether its answer is, or may be, an option's text
    answer_source: AnswerSource = AnswerSource.COLUMN
    case: tuple[StatedRow, str] | None = None  # what was put before its question, and the row that holds it

    @property
    def has_answer(self) -> bool:
        return bool(self.record.answer or self.positions)


def read_choice(row: ChoiceRow) -> None:
    """Raises `InputError` where the row cannot be an item."""
    record, fields = row.record, dict(row.stated.fields)
    if sub_question := _sub_question(row.stated):
        fields["question"] = [fields.get("question"), sub_question]
    closing = _take_closing_answer(fields, record)
    question, record.options = question_and_options(fields)
    record.question = question_text.without_type_marks(question)
    answer = structured(corrected(cell_text(fields.get("correction"))) or fields.get("answer"))
    if printed := _printed(answer):
        _read_answer(row, printed, answer)
    agree_on(row, closing, AnswerSource.CLOSING)
    agree_on(row, _flagged_options(fields.get("options")), AnswerSource.FLAGS)
    _take_accepted(row, structured(fields.get("accepted")))
    if disputes_the_key(remark := cell_text(fields.get("remark"))):
        record.doubts.append(f"a note disputes its key: {remark[:60]}")


def _take_accepted(row: ChoiceRow, accepted: Any) -> None:
    """Each of several accepted answers got the mark by itself, so together they are no key."""
    listed = [cell_text(answer) for answer in accepted] if isinstance(accepted, list) else split_list(accepted)
    if len(listed) == 1:
        agree_on(row, parse_letters(listed[0]), AnswerSource.ACCEPTED)
    elif listed and row.record.answer != parse_letters("".join(listed)):
        row.record.problem = f"several answers are accepted: {', '.join(listed)[:40]}"


def agree_on(row: ChoiceRow, letters: str | None, source: AnswerSource) -> None:
    """Take an answer that the row gives in another way."""
    if not letters:
        return
    if not row.has_answer:
        row.record.answer, row.answer_source = letters, source
    elif row.record.answer not in (None, letters):
        row.record.doubts.append(f"its row gives two different answers: {row.record.answer} and {letters}")


def _sub_question(stated: StatedRow) -> str:
    """Beside 题干, the column 问题 holds what is asked about it."""
    text = text_of(stated.fields.get("sub_question"))
    return "" if not text or text.isdecimal() or text in text_of(stated.fields.get("question")) else text


def _take_closing_answer(fields: dict[str, Any], record: Record) -> str | None:
    """A cell may hold a whole item, with `答案：B` and its explanation after the options."""
    for name in ("options", "question"):
        if not isinstance(fields.get(name), str) or not re.search(r"[:：】\]]", fields[name]):
            continue
        text = text_of(fields[name])
        folded = fold(text)
        for label in patterns.LABEL.finditer(folded):
            is_apart = label.start() and (folded[label.start() - 1].isspace() or label[0][0] in "【[")
            if is_apart and label.lastgroup == "answer" and (letters := STARTS_WITH_LETTERS.match(folded, label.end())):
                fields[name], rest = text[: label.start()].strip(), text[letters.end() :].lstrip("。. \t\n")
                heading = patterns.LABEL.match(fold(rest))
                if rest and not (heading and heading.lastgroup == "explanation"):
                    fields[name] = text  # the answer stands before the options, or is taken back
                    break
                record.explanation = record.explanation or (heading and rest[heading.end() :]) or None
                return parse_letters(letters[0])
    return None


def _flagged_options(options: Any) -> str | None:
    options = structured(options)
    if not isinstance(options, list) or not all(isinstance(option, dict) for option in options):
        return None
    letters = ""
    for letter, option in zip(LETTERS, options, strict=False):
        if any(option.get(name) in (True, "true") for name in IS_CORRECT):
            label = cell_text(option.get("label") or option.get("key") or option.get("letter") or option.get("id"))
            letters += parse_letters(label) or letter
    return parse_letters(letters)


def _printed(answer: Any) -> str:
    return ",".join(map(text_of, answer)) if isinstance(answer, list) else text_of(answer)


def _read_answer(row: ChoiceRow, printed: str, answer: Any) -> None:
    record = row.record
    letters = parse_letters(printed)
    if letters and letters[-1] in LETTERS[: len(record.options)]:
        record.answer = letters
        return
    spelled = _by_text(printed, answer, record.options)
    row.is_spelled = bool(spelled)
    if _POSITIONS.fullmatch(number := cell_id(fold(printed)) or ""):
        row.positions = number
    record.answer = spelled or _by_label(fold(printed), record.options) or letters
    if not row.has_answer:
        raise InputError(f"its answer is neither letters nor an option's text: {printed[:40]}")


def _by_text(printed: str, answer: Any, options: list[str]) -> str | None:
    forms = [comparable(option) for option in options[: len(LETTERS)]]
    for texts in ([printed], split_list(answer)):
        if texts and all(forms.count(comparable(text)) == 1 for text in texts):
            return "".join(sorted({LETTERS[forms.index(comparable(text))] for text in texts}))
    return None


def _by_label(folded: str, options: list[str]) -> str | None:
    if label := patterns.LABEL.match(folded):
        return parse_letters(folded[label.end() :])
    if named := _NAMED_OPTION.fullmatch(folded):
        return (named[1] or named[2]).upper()
    if span := _LETTER_RANGE.fullmatch(folded):
        return letter_range(span[1], span[2])
    match = _LETTER_WITH_TEXT.fullmatch(folded)
    if match and list(map(comparable, options[LETTERS.index(match[1]) :][:1])) == [comparable(match[2])]:
        return match[1]
    return None
