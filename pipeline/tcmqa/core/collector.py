"""Python's garbage collector, in the processes that are ours alone."""

import gc


def collect_seldom() -> None:
    """Imports and tables make millions of lasting objects, which the default would search through again and again."""
    gc.set_threshold(100_000, 20, 20)
