"""Items that share a case or an option list. A model tends to get them right or wrong together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tcmqa.core.text.normal_forms import comparable

_SHORTEST_CASE = 12  # characters
# What more items share, or most of them, is a stock wording: an instruction, or a list such as the five organs.
LARGEST = 50


def clusters(items: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """From each item's id, question and the id of its options. For those in a cluster: the lowest id in it."""
    sharing: dict[str, set[str]] = defaultdict(set)
    count = 0
    for item_id, question, options_id in items:
        count += 1
        for shared in filter(None, (options_id, *_cases(question))):
            sharing[shared].add(item_id)
    members: dict[str, set[str]] = {}
    for group in sharing.values():
        if 1 < len(group) <= min(LARGEST, count / 2):
            joined = group.union(*(members.get(item_id, ()) for item_id in group))
            members |= dict.fromkeys(joined, joined)
    return {item_id: min(cluster) for item_id, cluster in members.items()}


def _cases(question: str) -> Iterator[str]:
    """What stands before its last line or sentence; and its first line, since a case may go on between questions."""
    end = max(question.rstrip("。 \n").rfind(mark) for mark in "\n。")
    for start in {question[: max(end, 0)], question.partition("\n")[0] if "\n" in question else ""}:
        if len(start) >= _SHORTEST_CASE:
            yield comparable(start)
