"""Search each model's training files for the corpus's items."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Annotated

import pyarrow as pa

from tcmqa.core.stage import Workbench, stage, warning
from tcmqa.core.storage.files import digest, file_hash
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.overlap.findings import MISSING, SEEN, UNREADABLE, Condition
from tcmqa.evaluation.overlap.matcher import Matcher
from tcmqa.evaluation.overlap.scans import scan_file
from tcmqa.evaluation.overlap.targets import ITEM_COLUMNS
from tcmqa.evaluation.overlap.training_files import NamedFile, stamp_of, training_data
from tcmqa_schemas.corpus import Item, ItemId
from tcmqa_schemas.overlaps import SKIPPED, Overlap, TrainingFile
from tcmqa_schemas.tables import TableRow, as_table, table

_NO_FILE = "it names no file that can be opened; mend `training_data` in tcmqa.toml"


@table("file_hits")
class FileHit(TableRow):
    """A row of `overlaps`, whichever model names the file and under whichever name"""

    item_id: ItemId
    line: Annotated[int, "As in overlaps", pa.int64()]
    kind: Annotated[str, "As in overlaps"]
    record: Annotated[int, "As in overlaps", pa.int64()]
    edits: Annotated[int, "As in overlaps"]
    repeats: Annotated[int, "As in overlaps", pa.int64()]


@warning
def every_training_file_was_read(built: Built) -> list[str]:
    faulty = [row for row in built.rows(TrainingFile) if row.reason and row.status != SKIPPED]
    return [f"{row.model}: {row.path}: {row.reason}" for row in faulty]


@warning
def every_item_was_sought(built: Built) -> list[str]:
    unsought = built.facts.get("unsought", [])
    return [f"{item_id} has too little text to be sought, and counts as unseen" for item_id in unsought]


@stage(
    reads=[corpus],
    files=[training_data],
    tables=[Overlap, TrainingFile],
    checks=[every_training_file_was_read, every_item_was_sought],
)
def overlaps(work: Workbench, corpus: Built, training_data: list[NamedFile]) -> Output:
    """One row per record of a model's training data that holds an item's question and answer."""
    if not training_data:
        return Output()
    # An item is sought whatever its status, so that a flag or an exclusion costs no scan.
    items = corpus.columns(Item, *ITEM_COLUMNS)
    version, matcher = digest(items), cache(lambda: Matcher(items))
    rows, files, unsought, may_pass = [as_table(Overlap, [])], [], [], False
    for file in training_data:
        if file.why_skipped:
            files.append(_row(file, None, Condition(status=SKIPPED, reason=file.why_skipped)))
            continue
        if not file.stamp:
            files.append(_row(file, None, Condition(status=MISSING, reason=_NO_FILE)))
            continue
        try:
            sha256, scanned = _scanned(work, file, version, matcher)
        except _NotRead as error:
            files.append(_row(file, None, Condition(status=UNREADABLE, reason=str(error))))
            may_pass = True
            continue
        hits, unsought = scanned.table(FileHit), scanned.facts["unsought"]
        files.append(
            replace(_row(file, sha256, Condition(**scanned.facts["condition"])), items=len(hits["item_id"].unique()))
        )
        for column, value in (("model", file.model), ("path", file.name)):
            hits = hits.append_column(column, pa.repeat(value, len(hits)))
        rows.append(as_table(Overlap, hits))
    return Output(
        {Overlap: pa.concat_tables(rows), TrainingFile: files}, {"unsought": unsought}, is_provisional=may_pass
    )


class _NotRead(Exception):
    """For a cause that may pass, so nothing of it is cached."""


def _row(file: NamedFile, sha256: str | None, condition: Condition) -> TrainingFile:
    return TrainingFile(file.model, file.name, sha256, **asdict(condition))


def _scanned(work: Workbench, file: NamedFile, items: str, matcher: Callable[[], Matcher]) -> tuple[str, Built]:
    """A file is hashed when its stamp changes, and scanned when its hash does."""
    path = work.root / file.location

    def hashed() -> Output:
        return Output(facts={"sha256": file_hash(path)})

    def scanned() -> Output:
        found = scan_file(path, matcher(), file.name)
        hits = [FileHit(h.item_id, h.line, h.kind, h.record, h.edits, h.repeats) for h in found.hits if h.kind in SEEN]
        return Output({FileHit: hits}, {"condition": asdict(found.condition), "unsought": matcher().unsought})

    hashing = work.part(f"hash-{digest(file.location)}", file.stamp, lambda: _if_unchanged(path, file, hashed))
    sha256 = hashing.facts["sha256"]
    name = f"scan-{digest(sha256, path.suffixes[-2:])}"  # the suffix says how it is read
    return sha256, work.part(name, items, lambda: _if_unchanged(path, file, scanned))


def _if_unchanged(path: Path, file: NamedFile, read: Callable[[], Output]) -> Output:
    """Training files are too large for a snapshot."""
    try:
        output = read()
    except OSError as error:
        raise _NotRead(f"it cannot be read: {error.strerror or type(error).__name__}") from None
    if stamp_of(path) != file.stamp:
        raise _NotRead("it changed while it was read; run again once it is complete")
    return output
