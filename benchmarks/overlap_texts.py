"""Items and training text of any size, recombined from the clauses of real ones, so that they share their words."""

import json
import random
import re
from pathlib import Path

import overlap_dresses as dresses
from harness import DATA
from overlap_dresses import Choice

PLANTED_EVERY = 200
_CLAUSE = re.compile("[\u4e00-\u9fff][\u4e00-\u9fff0-9]+")


class Texts:
    def __init__(self, real: list[Choice]) -> None:
        self._real, self._rng = real, random.Random(0)
        others = [*DATA.glob("tasks/*/*.json*"), *DATA.glob("outputs/tcmchat/choice/TCMChat/*.csv")]
        texts = [text for item in real for text in (item.question, *item.options)]
        texts += [path.read_text(encoding="utf-8") for path in sorted(others)]
        # A short question is one clause, and would be a true hit in most records.
        questions = {"".join(_CLAUSE.findall(item.question)) for item in real}
        self._clauses = [clause for text in texts for clause in _CLAUSE.findall(text) if clause not in questions]

    def item(self, name: str) -> Choice:
        """One question's start and another's end, with options from both."""
        first, second = self._rng.sample(self._real, 2)
        question = first.question[: len(first.question) // 2] + second.question[len(second.question) // 2 :]
        options = [*first.options[:2], *second.options[2:]]
        return Choice(name, "single_choice", question, options, self._rng.choice("ABCD"))

    def _prose(self, fewest: int, most: int) -> str:
        return "，".join(self._rng.choices(self._clauses, k=self._rng.randint(fewest, most))) + "。"

    def _record(self) -> object:
        kind = self._rng.random()
        if kind < 0.2:
            return dresses.alpaca(self.item(""), self._rng) | {"output": self._prose(10, 40)}
        if kind < 0.3:
            return {"text": "\n".join(self._prose(20, 60) for _ in range(5))}
        turns = {"user": self._prose(2, 12), "assistant": self._prose(15, 70)}
        return {"messages": [{"role": role, "content": content} for role, content in turns.items()]}

    def write(self, path: Path, size: int, items: list[Choice]) -> set[str]:
        """Returns the items that were planted."""
        planted, count = set(), 0
        with path.open("wb") as file:
            while file.tell() < size:
                count += 1
                if count % PLANTED_EVERY:
                    record = self._record()
                else:
                    item = self._rng.choice(items)
                    record = self._rng.choice([dresses.traditional, dresses.shuffled, dresses.prose])(item, self._rng)
                    planted.add(item.item_id)
                file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        return planted
