"""Find the answer in a reply as models write them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tcmqa.core.text.normal_forms import fold, name_key, repair
from tcmqa.core.text.thoughts import part_thought

_FENCE = re.compile(r"```[a-zA-Z]{0,12}")
_OPENS_JSON = re.compile(r'[\[{]\s*(?:[{"“]|$)')
_JSON_START = re.compile(r"[{\[]")
_STRING_OR_PUNCTUATION = re.compile(
    r'"(?:[^"\\]|\\.){0,5000}"|[“‘]([^“”‘’]{0,5000})[”’]|\'([^\']{0,5000})\'|[，：｛｝]|,\s{0,40}(?=[}\]])'
)
_DECODER = json.JSONDecoder(strict=False)
_MOST_JSON_ATTEMPTS = 200
_LABELLED = re.compile(
    r"[\s>#*\-•]{0,12}(?:\(?[\d一二三四五六七八九十]{1,2}[.、)]\s?)?[*\"]{0,2}(?:【([^【】]{1,20})】\*{0,2}\s?:?|"
    r"([^:,。;\s\"*]{1,20}(?: \w+){0,4})[*\"]{0,2}\s?:)[*\s]{0,4}"
)
_BULLET = re.compile(r"^[\s>*\-•]{0,12}(?:(?:\d{1,2}[.、)）](?!\d)|[(（]\d{1,2}[)）]|[①-⑩])\s?)?")
_SEPARATOR = re.compile(r"[,，、;；。\n|/]")
_REFUSAL = re.compile(r"抱歉|对不起|无法(?:确定|回答|判断|给出|提供)|不知道|(?i:sorry|i cannot|i can't)")
_NOTHING = {"", "无", "none", "null", "未提及", "暂无"}

ANSWER_NAMES = ("答案", "最终答案", "answer", "final answer")
# Other names that replies give to what was asked for.
_ALSO_CALLED = {
    "辨证": ("证型", "证候", "证名", "中医辨证", "辨证结果", "辩证", "syndrome"),
    "治法": ("治则治法", "治则", "治疗方法", "treatment"),
    "处方": ("药物组成", "药物组成及用量", "方药", "中药处方", "组成", "prescription", "herbs"),
}
_FIELD = "|".join(name for field, names in _ALSO_CALLED.items() for name in (field, *names))
_NEXT_FIELD = rf"[,，。 ](?=(?:{_FIELD})[:：为是]|治[以宜]|方[用选])"
_HEADING = re.compile(r"^(?:#{1,6} ?\*{0,2}|\*\*)([^\n:：*,，。]{1,20})\*{0,2} ?$", re.MULTILINE)


def without_thinking(reply: str) -> str:
    """What follows the think block; nothing if the block was never closed."""
    return part_thought(repair(reply)).answer.strip()


def last_json(text: str) -> Any:
    """The last object, or list of strings or objects, forgiving Chinese punctuation and trailing commas."""

    def mend(match: re.Match[str]) -> str:
        quoted = match[1] if match[1] is not None else match[2]
        if quoted is not None:
            return json.dumps(quoted, ensure_ascii=False)
        return match[0] if match[0][0] == '"' else "" if match[0][0] == "," else fold(match[0])

    if not re.search(r"[{\[｛]", text):
        return None
    found, end = None, 0
    text = _STRING_OR_PUNCTUATION.sub(mend, text)
    for start in list(_JSON_START.finditer(text))[-_MOST_JSON_ATTEMPTS * 10 :]:
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                value, stop = _DECODER.raw_decode(text[start.start() : start.start() + 50_000])
                if isinstance(value, dict) or (
                    all(isinstance(part, str | dict) for part in value) and (value or not found)
                ):
                    found, end = value, start.start() + stop
    return found


def labelled_lines(text: str) -> list[tuple[str, str]]:
    """Each `label: value`. A label with nothing beside it takes the lines under it."""
    found: list[tuple[str, str]] = []
    is_open = False
    text = _HEADING.sub(_as_label, _FENCE.sub("", text))
    for line in re.split(rf"\n|[;；](?=\s?[^\s:：;；,，、\d]{{1,12}}[:：](?!\s?\d))|(?<=[\w)）]){_NEXT_FIELD}", text):
        label = _LABELLED.match(fold(line))
        is_dose = label and is_open and re.match(r"\s?\d", line[label.end() :])
        if label and not is_dose:
            start, end = label.span(1 if label[1] else 2)
            found.append((line[start:end], line[label.end() :].strip()))
            is_open = not found[-1][1]
        elif is_open and line.strip():
            found[-1] = (found[-1][0], f"{found[-1][1]}\n{line.strip()}".strip())
        elif found and found[-1][1]:
            is_open = False
    return found


def _as_label(heading: re.Match[str]) -> str:
    """Bold may also set off the answer itself, so only a known name counts as a heading there."""
    is_heading = heading[0].startswith("#") or re.search(rf"(?:{_FIELD}|答案)$", fold(heading[1]))
    return f"{heading[1]}:" if is_heading else heading[0]


def names_of_answer(asks_for: str) -> list[str]:
    return [asks_for, *_ALSO_CALLED.get(asks_for, ()), *ANSWER_NAMES]


def answer_in(reply: str, asks_for: str | None, *, longest_bare: int) -> Any:
    """The value under the wanted name, as JSON or a labelled line; else a short reply as it is; else None."""
    text = without_thinking(reply)
    wanted = [asks_for, *_ALSO_CALLED.get(asks_for, ())] if asks_for else []
    data = last_json(text)
    lines = dict(labelled_lines(text))
    for names in (wanted, ANSWER_NAMES):
        for source in (data if isinstance(data, dict) else {}, lines):
            if (value := _named(source, names)) is not None:
                value = _json_after_label(value, data) if source is lines else value
                inner = _named(value, wanted) if isinstance(value, dict) else None
                return value if inner is None else inner
    others = {name_key(name) for field, names in _ALSO_CALLED.items() for name in (field, *names)}
    if any(name_key(name) in others for name in (data if isinstance(data, dict) else lines)):
        return None  # it answers something else
    if data is not None:
        return (
            next(iter(data.values()))
            if isinstance(data, dict) and len(data) == 1 and not re.search(r"\d", str(data))
            else data
        )
    bare = _FENCE.sub("", text).strip()
    stated = re.findall(rf"(?:{'|'.join(map(re.escape, [*wanted, '答案']))})(?:应该?)?[是为属][:：\s]*([^\n。]+)", bare)
    stated = stated or (re.findall(r"治[以宜][:：\s]*([^\n。]+)", bare) if asks_for == "治法" else [])
    if stated:
        return re.split(_NEXT_FIELD, stated[-1])[0]
    is_broken_json = bare.startswith(("{", '["'))
    return (
        bare if bare and len(bare) <= longest_bare and not is_broken_json and not _REFUSAL.search(fold(bare)) else None
    )


def _json_after_label(value: str, of_the_reply: Any) -> Any:
    """As in 答案：[{"herb": …}], which may go on over further lines."""
    if not _OPENS_JSON.match(fold(value)):
        return value
    is_whole = fold(value).rstrip("。. ").endswith(("]", "}"))
    found = last_json(value) if is_whole else of_the_reply
    return value if found is None else found


def _named(source: dict[str, Any], names: Sequence[str]) -> Any:
    values = {name_key(name): value for name, value in source.items()}
    return next((values[key] for key in map(name_key, names) if values.get(key) not in (None, "")), None)


def as_labels(value: Any, separator: re.Pattern[str] = _SEPARATOR) -> list[str]:
    """Labels from a list, or from text as people list them."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [label for part in value for label in as_labels(part, separator)]
    lines = [_BULLET.sub("", line) for line in str("" if value is None else value).split("\n")]
    parts = [part.strip(" \t\"'“”‘’*[]【】.。") for line in lines for part in separator.split(line)]
    return [part for part in parts if fold(part).lower() not in _NOTHING]
