"""Find items in records."""

from collections.abc import Sequence
from typing import Any

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import comparable


class Matcher:
    def __init__(self, items: Sequence[tuple[Any, ...]]) -> None:
        self.texts = {
            item_id: [comparable(text) for text in (question, *(options[LETTERS.index(at)] for at in answer))]
            for item_id, _, question, options, answer in items
            if options
        }
