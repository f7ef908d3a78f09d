"""Items as training sets dress them, and changed so that they are other items."""

import json
import random
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import opencc

LETTERS = "ABCDEFGHIJ"


class Choice(NamedTuple):
    item_id: str
    format: str
    question: str
    options: list[str]
    answer: str

    @property
    def correct(self) -> list[str]:
        return [self.options[LETTERS.index(letter)] for letter in self.answer]


# Returns a record, or None if the item does not lend itself.
Dress = Callable[[Choice, random.Random], Any]


@cache
def _converter(name: str) -> Any:
    return opencc.OpenCC(name)


def listed(options: list[str], between: str = "\n") -> str:
    return between.join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))


def alpaca(item: Choice, rng: random.Random) -> Any:
    asked = f"{item.question}\n{listed(item.options)}"
    return {"instruction": "请回答下面的选择题。", "input": asked, "output": item.answer}


def _converted(record: dict[str, str], name: str) -> dict[str, str]:
    return {key: _converter(name).convert(text) for key, text in record.items()}


def traditional(item: Choice, rng: random.Random) -> Any:
    return _converted(alpaca(item, rng), rng.choice(["s2t", "s2tw", "s2hk"]))


def taiwanese(item: Choice, rng: random.Random) -> Any:
    """Which changes words too, such as 红细胞 to 紅血球."""
    return _converted(alpaca(item, rng), "s2twp")


def shuffled(item: Choice, rng: random.Random) -> Any:
    options = rng.sample(item.options, len(item.options))
    asked = item.question + "".join(f"（{letter}）{text}" for letter, text in zip(LETTERS, options, strict=False))
    answer = "".join(LETTERS[options.index(text)] for text in item.correct)
    return {"conversations": [{"from": "human", "value": asked}, {"from": "gpt", "value": f"答案是{answer}。"}]}


def prose(item: Choice, rng: random.Random) -> Any:
    frame = rng.choice(
        ["{}{}。", "有学生问：{}？老师答：{}。", "关于“{}”这个问题，正确答案是{}。", "请问{}？应当选{}，须牢记。"]
    )
    return {"text": frame.format(item.question, "、".join(item.correct))}


def chat(item: Choice, rng: random.Random) -> Any:
    turns = {"user": item.question, "assistant": f"根据中医理论，答案是{'、'.join(item.correct)}。"}
    return {"messages": [{"role": role, "content": content} for role, content in turns.items()]}


def nested(item: Choice, rng: random.Random) -> Any:
    return {"payload": json.dumps({"answer": item.answer, "options": item.options, "q": item.question})}


def slip(item: Choice, rng: random.Random) -> Any:
    """One character of a long question is lost."""
    places = [found.start() for found in re.finditer("[\u4e00-\u9fff]", item.question)]
    places = [
        at for at in places if item.question[at] not in "不无非未否没勿莫除禁忌错误一二三四五六七八九十百千万半两零"
    ]
    if len(places) < 20:
        return None
    at = rng.choice(places)
    return alpaca(item._replace(question=item.question[:at] + item.question[at + 1 :]), rng)


def _changed(pattern: str, new: str) -> Dress:
    def dress(item: Choice, rng: random.Random) -> Any:
        question = re.sub(pattern, new, item.question, count=1)
        return alpaca(item._replace(question=question), rng) if question != item.question else None

    return dress


def wrong_answer(item: Choice, rng: random.Random) -> Any:
    wrong = [text for text in item.options if not any(right in text for right in item.correct)]
    return {"question": item.question, "answer": rng.choice(wrong)} if wrong else None


def question_alone(item: Choice, rng: random.Random) -> Any:
    return {"prompt": item.question, "response": f"你问的是：{item.question}。我不清楚。"}


SEEN: dict[str, Dress] = {
    "Alpaca": alpaca,
    "Traditional script": traditional,
    "and Taiwan's terms": taiwanese,
    "shuffled options": shuffled,
    "prose": prose,
    "chat without options": chat,
    "JSON within a string": nested,
    "a lost character": slip,
}
NOT_SEEN: dict[str, Dress] = {
    "another number": _changed(r"(\d+)", r"1\1"),
    "a negation": _changed("(?<!不)(是|属于)(?!否)", r"不\1"),
    "an opposite": _changed("阴", "阳"),
    "a wrong option alone": wrong_answer,
    "the question alone": question_alone,
}
