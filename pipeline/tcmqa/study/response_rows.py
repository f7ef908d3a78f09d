"""Read one response row. No message quotes a cell."""

import math
from typing import Any

from tcmqa.core.text.columns import cell_id, cell_text, split_list
from tcmqa.core.text.letters import LETTERS, parse_letters, remap
from tcmqa.core.text.normal_forms import fold
from tcmqa.corpus.lookup import Found
from tcmqa.errors import InputError
from tcmqa.extraction.banks.column_names import QUESTION_COLUMNS
from tcmqa.study.domains import MOST_DOMAINS, RATINGS, domain_named
from tcmqa.study.text_answers import BLANK, TextItem, answer_text
from tcmqa_schemas.corpus import Response

RESPONSE_COLUMNS = QUESTION_COLUMNS | {
    "practitioner": (
        "practitioner practitioner_id user_id rater rater_id annotator user doctor doctor_id 医师 医生 作答者 姓名"
    ),
    "item": "item item_id question_id qid 题目编号 题号 id",
    "source": "source 来源",
    "answer": "selected_choices selected_choice response 作答 answer 答案",
    "domains": "domains selected_category selected_categories domain category 领域 分类",
    "difficulty": "selected_difficulty difficulty rating 难度",
    "seconds": "seconds individual_question_time time duration 用时 秒数",
    "flagged": "flagged is_flagged flag 问题报错 报错",
    "reason": "reason flag_reason 报错原因 原因",
}
_YES = {"true", "1", "yes", "y", "t", "x", "是", "真", "√", "✓", "报错", "flagged", "wahr", "vrai"}
_NO = {"false", "0", "no", "n", "f", "否", "假", "falsch", "faux"}


def _given(value: Any) -> str:
    text = fold(cell_text(value))
    return "" if text.lower() in BLANK else text


def read_response(
    fields: dict[str, Any], item: Found, text_item: TextItem | None, person: str, origin: str, line: int
) -> tuple[Response, list[str]]:
    """The response, and what had to be left out of it. Raises `InputError` if nothing of it can be used."""
    flag = _given(cell_id(fields.get("flagged"))).lower()  # pandas writes a 0/1 column with blanks as 0.0/1.0
    if flag and flag not in _YES | _NO:
        raise InputError("`flagged` is neither true nor false")
    remarks: list[str] = []
    given = fields.get("answer")
    answer = _text(given, text_item, remarks) if text_item else _letters(given, item, remarks)
    if not answer and flag not in _YES:
        raise InputError(remarks[0] if remarks else "it has neither an answer nor a flag")
    named = split_list(fields["domains"]) if _given(fields.get("domains")) else []
    domains = list(dict.fromkeys(filter(None, map(domain_named, named))))
    remarks += [
        f"entry {at} of its domains is not a domain" for at, name in enumerate(named, 1) if not domain_named(name)
    ]
    if len(domains) > MOST_DOMAINS:
        remarks.append(f"it names {len(domains)} domains; the first {MOST_DOMAINS} count")
    difficulty, seconds = (_number(fields.get(name), name, remarks) for name in ("difficulty", "seconds"))
    if difficulty is not None and difficulty not in RATINGS:
        remarks.append("its difficulty is not a whole number from 1 to 5")
        difficulty = None
    response = Response(
        item_id=item.item_id,
        practitioner=person,
        answer=answer,
        correct=None,
        domains=domains[:MOST_DOMAINS],
        difficulty=int(difficulty) if difficulty else None,
        seconds=seconds,
        flagged=flag in _YES,
        origin=origin,
        line=line,
        reason=cell_text(fields.get("reason")) or None,
    )
    return response, remarks


def _letters(value: Any, item: Found, remarks: list[str]) -> str | None:
    if not _given(value):
        return None
    printed = ",".join(split_list(value))
    letters = parse_letters(printed)
    if printed and (not letters or LETTERS.index(letters[-1]) >= len(item.order)):
        remarks.append("its answer is not among the item's option letters")
        return None
    return remap(letters, item.order) if letters else None


def _text(value: Any, item: TextItem, remarks: list[str]) -> str | None:
    """What cannot be read is no answer: a score of 0 would say that the person was wrong."""
    if not (text := answer_text(value)):
        return None
    if not (understood := item.understand(text)):
        remarks.append(f"its answer cannot be read as {item.format.name}, and does not count; see docs/study.md")
        return None
    if understood.unasked_types:
        remarks.append("its answer names an entity type that the item does not ask for")
    return text


def _number(value: Any, name: str, remarks: list[str]) -> float | None:
    text = _given(value).removesuffix("秒").removesuffix("s").strip()
    try:
        whole, comma, fraction = text.partition(",")
        number = float(f"{whole}.{fraction}" if comma and len(fraction) != 3 else text)  # 1,234 could be either
    except ValueError:
        number = math.nan
    if text and not 0 <= number < math.inf:
        remarks.append(f"`{name}` is not a plain number")
    return number if 0 <= number < math.inf else None
