"""Which copies are one item: exact ones, near ones, and those that the maintainer merged or kept apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz.distance import Indel

from tcmqa.core.config.settings import Dedup
from tcmqa.core.text.letters import LETTERS, remap
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.copies import Copy, Retired, witnesses
from tcmqa.corpus.decisions import PairDecision
from tcmqa.corpus.identity import followed_by
from tcmqa.corpus.near_copies import near_copies
from tcmqa_schemas.corpus import Alias

_LEAST_LIKENESS = 0.5  # of two options that are taken for the same


class Merged(NamedTuple):
    groups: dict[str, list[Copy]]  # each item's copies
    aliases: dict[str, Alias]  # each id's item
    duplicates: set[str]  # decided to repeat another item, but with options of their own, so they cannot be its copies


def merged(copies: list[Copy], retired: Retired, dedup: Dedup, pairs: list[PairDecision]) -> Merged:
    groups: dict[str, list[Copy]] = defaultdict(list)
    for copy in sorted(copies, key=lambda copy: copy.rank):
        groups[copy.copy_id].append(copy)
    aliases = {item_id: Alias(item_id, item_id, LETTERS[: len(group[0].options)]) for item_id, group in groups.items()}
    found = Merged(groups, aliases, set())
    same, apart = _last_word(pairs, retired, aliases)
    for item_id, leader in _near(groups, dedup).items():
        if not any(copy.copy_id in apart[item_id] for copy in groups[leader]):
            for copy in groups.pop(item_id):
                aliases[item_id] = Alias(item_id, leader, copy.rearrange(groups[leader][0].arrangement), "near")
                groups[leader].append(copy)
    for first, second in same:
        _merge(found, aliases[first].item_id, aliases[second].item_id)
    for old, (new, move) in sorted(retired.items()):
        aliases.setdefault(old, Alias(old, aliases[new].item_id, followed_by(move, aliases[new].option_order)))
    return found


def _last_word(
    pairs: list[PairDecision], retired: Retired, printed: dict[str, Alias]
) -> tuple[list[list[str]], dict[str, set[str]]]:
    """The pairs to merge, and for each id those that it is kept apart from."""
    last = {}
    for pair in pairs:
        ids = [item_id if item_id in printed else retired.get(item_id, ("",))[0] for item_id in pair.items]
        if all(item_id in printed for item_id in ids):
            last[frozenset(ids)] = ids, pair.action
    apart = defaultdict(set)
    for (first, second), action in last.values():
        if action == "separate":
            apart[first].add(second)
            apart[second].add(first)
    return [ids for ids, action in last.values() if action == "merge"], apart


def _merge(found: Merged, item_id: str, other_id: str) -> None:
    if item_id == other_id:
        return
    leader, other = found.groups[item_id][0], found.groups[other_id][0]
    move = matching_letters(other.options, leader.options)
    if move is None or (not leader.options and (leader.task, leader.hints) != (other.task, other.hints)):
        if item_id not in found.duplicates:  # one of the two must stay
            found.duplicates.add(other_id)
        return
    copies = found.groups.pop(other_id)
    found.duplicates.discard(other_id)
    for copy_id in {copy.copy_id for copy in copies}:
        found.aliases[copy_id] = Alias(
            copy_id, item_id, followed_by(found.aliases[copy_id].option_order, move), "decided"
        )
    for copy in copies:
        answer = remap(copy.answer, move) if copy.options else copy.answer
        found.groups[item_id].append(
            replace(copy, options=leader.options, answer=answer, order=followed_by(copy.order, move))
        )


def matching_letters(options: Sequence[str], others: Sequence[str]) -> str | None:
    """For each option, the letter of the one among `others` that it is. None unless they pair up beyond doubt."""
    if len(options) != len(others):
        return None
    ours, theirs = list(map(comparable, options)), list(map(comparable, others))
    if ours == theirs:
        return LETTERS[: len(ours)]
    letters = ""
    for text in ours:
        likeness = [Indel.normalized_similarity(text, other) for other in theirs]
        if max(likeness) < _LEAST_LIKENESS or likeness.count(max(likeness)) > 1:
            return None
        letters += LETTERS[likeness.index(max(likeness))]
    return letters if len(set(letters)) == len(letters) else None


def _near(groups: dict[str, list[Copy]], dedup: Dedup) -> dict[str, str]:
    if not dedup.near:
        return {}
    agreed = [group[0] for group in groups.values() if group[0].options and not disagree(group)]
    agreed.sort(key=lambda copy: (copy.rank, copy.copy_id))
    return near_copies(((c.copy_id, (c.options_id, c.correct), c.question) for c in agreed), dedup.similarity)


def disagree(group: list[Copy]) -> bool:
    group = witnesses(group)
    if len(group) == 1:
        return False
    if not group[0].options:
        return len({comparable(copy.answer) for copy in group}) > 1
    # By text, since an item may print the same option twice.
    return len({tuple(sorted(comparable(c.options[LETTERS.index(x)]) for x in c.answer)) for c in group}) > 1
