"""Time tcmqa and a bare counterpart in turns, so that a busy machine slows both alike."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple


class Times(NamedTuple):
    wall: float
    cpu: float  # of this process, over all its threads


def clocked(work: Callable[[], object]) -> Times:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return Times(time.perf_counter() - wall, time.process_time() - cpu)


def print_comparison(rounds: list[tuple[Times, Times]], requests: int) -> None:
    """Each round has tcmqa's times, and then the bare ones."""
    for ours, bare in rounds:
        print(f"tcmqa {_shown(ours, requests)}; bare {_shown(bare, requests)}")
    wall = median(ours.wall / bare.wall for ours, bare in rounds)
    cpu = median(ours.cpu / bare.cpu for ours, bare in rounds)
    print(f"median ratio {wall:.2f}, and {cpu:.2f} in processor time")


def _shown(times: Times, requests: int) -> str:
    return f"{times.wall:.2f} s ({requests / times.wall:,.0f} a second, {times.cpu:.2f} s of processor)"
