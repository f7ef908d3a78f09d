"""An item's id, which comes from its content, and the orders in which its options can stand."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tcmqa.core.text.letters import LETTERS, movable_options
from tcmqa.core.text.normal_forms import comparable


class Identity(NamedTuple):
    item_id: str
    options_id: str  # the same for the same set of options
    arrangement: str  # for each option as given, its letter in sorted order


def _hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def identify_choice(question: str, options: Sequence[str]) -> Identity:
    """The key is no part of it, so correcting a key orphans nothing."""
    forms = [comparable(option) or option.strip() for option in options]
    movable = movable_options(options)
    ordered = [*sorted(range(movable), key=forms.__getitem__), *range(movable, len(forms))]
    options_id = _hash(*(forms[position] for position in ordered))
    arrangement = "".join([LETTERS[ordered.index(position)] for position in range(len(forms))])
    return Identity(_hash(comparable(question), options_id), options_id, arrangement)


def identify_open(question: str, task: str, hints: str | None) -> Identity:
    """One case may be asked in several tasks, so the task counts."""
    return Identity(_hash(comparable(question), task, hints or ""), "", "")


@lru_cache(maxsize=20_000)
def order_between(shown: str, own: str) -> str:
    """Given two arrangements of the same options: for each shown position, its letter in the item's own order."""
    return "".join(LETTERS[own.index(rank)] for rank in shown)


@lru_cache(maxsize=20_000)
def followed_by(first: str, then: str) -> str:
    """Two remappings as one."""
    return "".join(then[LETTERS.index(letter)] for letter in first)
