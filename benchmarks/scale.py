"""Time and peak memory per stage, at the paper's size and at ten times that, and what a change costs afterwards."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import dagster as dg
import numpy as np
import psutil

import synthetic
from harness import TCMQA
from tcmqa.core.project import Project
from tcmqa.corpus.identity import identify_choice
from tcmqa_assets.instance import open_instance


def measured_run(root: Path) -> tuple[float, list[tuple[float, int]]]:
    """Seconds, and samples of the memory of the command with its children."""
    started, samples = time.time(), []
    process = psutil.Popen([TCMQA, "run", "--project", str(root)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            samples.append(
                (time.time(), sum(part.memory_info().rss for part in (process, *process.children(recursive=True))))
            )
        time.sleep(0.2)
    if process.returncode:
        sys.exit("the run failed")
    return time.time() - started, samples


def print_stages(root: Path, samples: list[tuple[float, int]]) -> None:
    stages: dict[str, tuple[float, int]] = {}
    instance: dg.DagsterInstance
    with open_instance(Project(root)) as instance:
        for run in reversed(instance.get_runs()):
            for step in instance.get_run_step_stats(run.run_id):
                start, end = step.start_time or 0, step.end_time or 0
                seconds, peak = stages.get(step.step_key, (0, 0))
                stages[step.step_key] = (
                    seconds + end - start,
                    max([peak, *(size for at, size in samples if start - 0.2 <= at <= end + 0.2)]),
                )
    for name, (seconds, peak) in stages.items():
        print(f"  {name[:44]:<44} {seconds:7.1f} s {peak / 1e9:5.2f} GB")


def built_stages(root: Path) -> set[Path]:
    return {path.parent.relative_to(root / ".tcmqa") for path in (root / ".tcmqa").rglob("manifest.json")}


def small_changes(root: Path, items: list[dict]) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(1)

    def add_model() -> None:
        synthetic.write_replies(root / "outputs" / "added.parquet", items, rng.normal(size=len(items)), 1.5, rng)
        with (root / "tcmqa.toml").open("a", encoding="utf-8") as config:
            config.write(synthetic.model_entry("added", "Added", 1))

    def exclude_an_item() -> None:
        item_id = identify_choice(items[-2]["question"], items[-2]["options"]).item_id
        decision = f'[[decision]]\nitem = "{item_id}"\naction = "exclude"\nreason = "Simulated"\n'
        (root / "decisions.toml").write_text(decision, encoding="utf-8")

    return {
        "nothing": lambda: None,
        "one flag": lambda: synthetic.write_jsonl(
            root / "responses" / "flag.jsonl", [{"practitioner": "simulated", "item": items[-1]["id"], "flagged": True}]
        ),
        "one decision": exclude_an_item,
        "one model": add_model,
        "one PDF": lambda: synthetic.write_pdf(root / "sources" / "more.pdf", synthetic.make_items(rng, 50)),
    }


def measure_changes(root: Path, items: list[dict], first: float) -> None:
    for name, change in small_changes(root, items).items():
        before = built_stages(root)
        change()
        seconds, _ = measured_run(root)
        redone = [" of ".join(path.parts[:2]).removeprefix("stages of ") for path in built_stages(root) - before]
        listed = ", ".join(f"{stage} × {redone.count(stage)}" for stage in sorted(set(redone))) or "nothing"
        print(
            f"  changing {name}: {seconds:.1f} s, {seconds / first:.2f} of the first run; redone: {listed}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--factors", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--keep", type=Path, help="leave the first project here, as it was after its first run")
    given = parser.parse_args()
    times = []
    for factor in given.factors:
        with tempfile.TemporaryDirectory() as folder:
            root, count = Path(folder), int(synthetic.PAPER_ITEMS * factor)
            items = synthetic.make_project(root, count)
            seconds, samples = measured_run(root)
            peak = max(size for _, size in samples) / 1e9
            print(f"{count:,} items, 29 models: {seconds:.1f} s, peak {peak:.2f} GB")
            print_stages(root, samples)
            if not times:
                if given.keep:
                    shutil.copytree(root, given.keep, symlinks=True)
                measure_changes(root, items, seconds)
            times.append(seconds)
    if len(times) > 1:
        print(f"{given.factors[-1] / given.factors[0]:g} times the items: {times[-1] / times[0]:.1f} times the time")


if __name__ == "__main__":
    main()
