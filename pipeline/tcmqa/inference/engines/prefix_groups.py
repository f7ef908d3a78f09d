"""Group prompts so that what many of them begin with, such as instructions and examples, is computed once."""

from collections import defaultdict
from collections.abc import Sequence

Tokens = list[int]


def shared_length(prompts: Sequence[Tokens]) -> int:
    """Each prompt keeps a token of its own, from which its reply starts."""
    first, last = min(prompts), max(prompts)
    longest = min(map(len, prompts)) - 1
    return next((at for at in range(longest) if first[at] != last[at]), longest)


def prefix_groups(prompts: Sequence[Tokens], costs: Sequence[int]) -> list[list[int]]:
    """Positions in `prompts`. A group stands apart only if it saves more tokens than its members' highest cost."""
    groups: list[list[int]] = []

    def part(members: list[int]) -> list[int]:
        """Returns those that are best left together."""
        depth = shared_length([prompts[at] for at in members])
        branches = defaultdict(list)
        for at in members:
            branches[prompts[at][depth]].append(at)
        if len(branches) == 1:
            return members
        together = []
        for branch in branches.values():
            rest = part(branch) if len(branch) > 1 else branch
            if len(rest) > 1 and saved_by(rest, depth) > max(costs[at] for at in rest):
                groups.append(rest)
            else:
                together += rest
        return together

    def saved_by(members: list[int], depth: int) -> int:
        return (len(members) - 1) * shared_length([prompts[at] for at in members]) - len(members) * depth

    if prompts and (rest := part(list(range(len(prompts))))):
        groups.append(rest)
    return groups
