"""What the pipeline adds to the bare engine's time, within one run on 2,000 items.

The engine runs in a process of its own, from loading the model to its last reply. Everything else counts as
overhead: start-up, every other stage, and the processor time that the parent spends storing replies meanwhile.
The shortest items are taken, since they leave the engine the least time to hide overhead in.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import SMALL_MODEL, make_project, model_entry, real_rows, timed
from tcmqa.core import progress


class EngineClock(progress.Listener):
    seconds = 0.0

    @contextmanager
    def track(self, task: progress.Task) -> Iterator[Callable[[], None]]:
        started, own = time.perf_counter(), time.process_time()
        yield lambda: None
        if task.label.startswith("Asking"):
            self.seconds += time.perf_counter() - started - (time.process_time() - own)
            print(task.total, self.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--run", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.run:
        import tcmqa

        with progress.listening(EngineClock()):
            sys.exit(bool(tcmqa.run(given.run).failed))
    rows = [row for row in real_rows("mtcmb/TCM-ED-B.jsonl") if len(row["options"]) == 5]
    rows.sort(key=lambda row: len(row["question"] + "".join(row["options"])))
    with tempfile.TemporaryDirectory() as folder:
        # A tenth more rows, since some are copies.
        project = make_project(Path(folder), model_entry(SMALL_MODEL), bank=rows[: int(given.items * 1.1)])
        whole, printed = timed(sys.executable, __file__, "--run", project)
    items, engine = printed.split()
    print(f"{items} items: whole run {whole:.1f} s, engine {float(engine):.1f} s")
    print(f"overhead {whole / float(engine) - 1:.1%}")


if __name__ == "__main__":
    main()
