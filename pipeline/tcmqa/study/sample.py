"""Draw a study's sample and freeze it."""

import json
import math
import random
import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tcmqa.core.project import Project
from tcmqa.core.storage.files import FORMAT_VERSION, replacing
from tcmqa.errors import UsageError
from tcmqa.study.database import study_path
from tcmqa_schemas import load_sql
from tcmqa_schemas.corpus import Item


class Candidate(NamedTuple):
    item: Item
    stratum: tuple[str, ...]  # its source, its answer type and the source's difficulty


def draw_blocks(pool: list[Candidate], size: int, block_size: int, seed: int) -> list[list[Item]]:
    """A sample in proportion to the strata, dealt out so that every block has the same mix."""
    rng = random.Random(seed)
    strata: dict[tuple[str, ...], list[Item]] = defaultdict(list)
    for item, stratum in sorted(pool, key=lambda candidate: candidate.item.item_id):
        strata[stratum].append(item)
    lined_up = [item for stratum in sorted(strata) for item in rng.sample(strata[stratum], len(strata[stratum]))]
    size = min(size, len(pool))
    # Equal steps from a random start give each stratum its share, to within one item.
    start = rng.randrange(len(pool))
    sample = [lined_up[(start + step * len(pool)) // size] for step in range(size)]
    count = math.ceil(size / block_size)
    return [rng.sample(block := sample[first::count], len(block)) for first in range(count)]


def new_study_path(project: Project, name: str) -> Path:
    path = study_path(project, name)
    if path.exists():
        raise UsageError(f'the study "{name}" exists, and a study is never redrawn; name another with --study')
    return path


def create_study(
    project: Project, name: str, pool: list[Candidate], size: int | None, block_size: int | None
) -> list[int]:
    """Returns the sizes of its blocks."""
    path, settings = new_study_path(project, name), project.config.study
    blocks = draw_blocks(pool, size or settings.items, block_size or settings.block_size, settings.seed)
    rows = []
    for number, block in enumerate(blocks):
        # Text first: a choice item on the same case shows the key among its options.
        for position, item in enumerate(sorted(block, key=lambda item: bool(item.options)), 1):
            rows.append((item.item_id, number, position, *_as_shown(item)))
    with replacing(path) as temporary, closing(sqlite3.connect(temporary)) as db:
        temporary.chmod(0o600)  # it will hold names
        db.executescript(f"PRAGMA user_version = {FORMAT_VERSION}; {load_sql('study')}")
        with db:
            db.execute("INSERT INTO study VALUES (?, ?, ?)", (name, settings.raters, time.time()))
            db.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        db.execute("PRAGMA journal_mode = WAL")  # so that the pipeline reads while practitioners write
    return [len(block) for block in blocks]


def _as_shown(item: Item) -> tuple[str, str, bool, str | None, str | None]:
    if item.options:
        return item.question, json.dumps(item.options, ensure_ascii=False), item.format == "multi_choice", None, None
    return item.question, "[]", False, item.format, item.hints
