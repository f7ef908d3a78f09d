"""How many planted real items are found, and what a scan of 1 GB costs against only parsing it."""

import argparse
import json
import multiprocessing
import random
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import overlap_dresses as dresses
from harness import DATA, make_project, real_rows
from overlap_dresses import Choice
from overlap_texts import Texts
from synthetic import PAPER_ITEMS, write_jsonl
from tcmqa.core.collector import collect_seldom
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.overlap.findings import SEEN, Hit
from tcmqa.evaluation.overlap.matcher import Matcher
from tcmqa.evaluation.overlap.scans import scan_file
from tcmqa.evaluation.overlap.targets import ITEM_COLUMNS
from tcmqa_schemas.corpus import Item

LEAST_FOUND, MOST_TIMES_PARSING, MOST_MB = 0.95, 20, 2000


def real_items(folder: Path) -> list[Choice]:
    root = make_project(
        folder / "project", "", a=real_rows("mtcmb/TCM-ED-A.jsonl"), b=real_rows("mtcmb/TCM-ED-B.jsonl")
    )
    for bank in DATA.glob("banks/tcm-qa/*.json"):
        shutil.copyfile(bank, root / "sources" / bank.name)
    return [Choice(*row) for row in corpus(Project(root)).columns(Item, *ITEM_COLUMNS)]


def found_in(dress: dresses.Dress, items: list[Choice], matcher: Matcher, path: Path) -> list[tuple[Choice, bool]]:
    """Each item that takes the dress, and whether it was seen on its own line."""
    rng = random.Random(0)
    dressed = [(item, record) for item in items if (record := dress(item, rng))]
    write_jsonl(path, [record for _, record in dressed])
    hits: list[Hit] = []
    scan_file(path, matcher, path.name, hits.append)
    seen = {(hit.item_id, hit.line) for hit in hits if hit.kind in SEEN}
    return [(item, (item.item_id, line) in seen) for line, (item, _) in enumerate(dressed, 1)]


def measure_planted(items: list[Choice], folder: Path) -> bool:
    matcher, is_met = Matcher(items), True
    print(f"{len(items):,} real items, seen when planted; short is a question of at most 10 characters")
    for name, dress in (dresses.SEEN | dresses.NOT_SEEN).items():
        found = found_in(dress, items, matcher, folder / "planted.jsonl")
        every, short = [seen for _, seen in found], [seen for item, seen in found if len(item.question) <= 10]
        of_short = f"short {sum(short) / len(short):6.1%} of {len(short):,}" if short else ""
        wanted = "should" if name in dresses.SEEN else "should not"
        print(f"  {name:<22}{wanted:<11}{sum(every) / len(every):7.2%} of {len(every):>5,}   {of_short}")
        is_met &= name not in dresses.SEEN or sum(every) >= LEAST_FOUND * len(every)
    return is_met


def scan(path: Path, items: list[Choice]) -> tuple[float, float, set[str], int]:
    """In a process of its own, whose peak memory is then the scan's."""
    collect_seldom()
    started = time.process_time()
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)
    parsed = time.process_time()
    found = scan_file(path, Matcher(items), path.name)
    seen = {hit.item_id for hit in found.hits if hit.kind in SEEN}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return parsed - started, time.process_time() - parsed, seen, peak


def measure_cost(real: list[Choice], folder: Path, megabytes: int) -> bool:
    texts, path = Texts(real), folder / "training.jsonl"
    items = real + [texts.item(f"made-{at}") for at in range(PAPER_ITEMS - len(real))]
    planted = texts.write(path, megabytes * 10**6, items)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        parsing, scanning, seen, peak = pool.apply(scan, (path, items))
    print(f"{megabytes:,} MB of JSON Lines against {len(items):,} items, in CPU seconds")
    print(
        f"  parsing {parsing:.1f}; indexing and scanning {scanning:.1f}, which is {scanning / parsing:.1f} times that"
    )
    print(
        f"  peak memory {peak:,} MB; found {len(planted & seen) / len(planted):.1%} of {len(planted):,} planted items"
    )
    return scanning <= MOST_TIMES_PARSING * parsing and peak < MOST_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="0 measures only the planted items")
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        items = real_items(Path(folder))
        is_met = measure_planted(items, Path(folder))
        is_met &= not megabytes or measure_cost(items, Path(folder), megabytes)
    sys.exit(0 if is_met else "a target was missed")


if __name__ == "__main__":
    main()
