"""Recompute a release from its stored replies, and check the files that it was made from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from tcmqa.core.storage.files import file_hash, visible_files
from tcmqa.core.storage.photo_folders import source_has_hash
from tcmqa.evaluation.audit.audit_stage import audit_rules, audit_tables
from tcmqa.evaluation.metrics.number_plan import compute_numbers
from tcmqa.release.costs import spending_differences
from tcmqa.release.lineage import resampling_of
from tcmqa.release.release_file import table_digests
from tcmqa.release.results import ResultRow, Results
from tcmqa.release.score_audit import TOLERANCE, rescore
from tcmqa.release.training_hashes import check_training_files
from tcmqa_schemas.audit import Alarm, ItemQuality, Suspect, Voice
from tcmqa_schemas.results import PublishedNumber
from tcmqa_schemas.tables import as_table


@dataclass(frozen=True)
class Verification:
    numbers: int
    files: int
    differences: list[str]
    # Of a release made under earlier rules for reading: the replies that the present ones would read otherwise.
    read_otherwise: int = 0

    @property
    def ok(self) -> bool:
        return not self.differences


def verify(results: Results) -> Verification:
    files = list(_files(results))
    differences = [
        f"{name} {'has changed' if path.exists() else 'is missing'}"
        for name, path, sha256 in files
        if not source_has_hash(path, sha256)
    ]
    training_files, changed = check_training_files(results)
    differences += changed + _changed_responses(results)
    differences += spending_differences(results)
    with results.cursor() as db:
        stored = json.loads(results.info["digests"])
        altered = [name for name, found in table_digests(db).items() if found != stored.get(name, found)]
    differences += [f"the table {name} was altered after the release" for name in altered]
    rescored = rescore(results)
    differences += rescored.differences
    differences += _audit_differences(results)
    with results.cursor() as db:
        computed = compute_numbers(db, resampling_of(results), results.settings.get("number_plan", 1))
    numbers = as_table(PublishedNumber, computed.tables[PublishedNumber])
    differences += _compare_numbers(results, numbers)
    return Verification(len(numbers), len(files) + training_files, differences, rescored.read_otherwise)


def _files(results: Results) -> Iterator[tuple[str, Path, str]]:
    for document in results.rows("FROM documents WHERE status NOT IN ('skipped', 'failed') ORDER BY path"):
        yield f"the source {document['path']}", results.source_file(document), document["sha256"]
    # A named release keeps the replies; it does not depend on the project's other files any more.
    for row in results.rows("FROM inputs WHERE kind = 'replies' OR (kind != 'response' AND NOT ?)", results.is_named):
        yield row["path"], results.home / row["path"], row["sha256"]


def _changed_responses(results: Results) -> list[str]:
    if results.is_named:
        return []
    present = {file_hash(path) for path in visible_files(results.root / "responses") if path.is_file()}
    changed = [row for row in results.rows("FROM inputs WHERE kind = 'response'") if row["sha256"] not in present]
    return [f"{row['path']} under responses/ has changed or is missing" for row in changed]


def _audit_differences(results: Results) -> list[str]:
    """An audit under earlier rules stands, and has only its digests checked."""
    if results.settings.get("audit_rules") != audit_rules() or not results.value("SELECT count(*) FROM voices"):
        return []
    with results.cursor() as db:
        again = audit_tables(db).tables
    differences = []
    for record in (Suspect, Alarm, Voice, ItemQuality):
        listed = as_table(record, again[record]).to_pylist()
        published = results.rows(f"FROM {record.table_name}")
        if len(listed) != len(published) or not all(map(_is_same_row, listed, published)):
            differences.append(f"the table {record.table_name} does not follow from the scores and responses")
    return differences


def _is_same_row(ours: ResultRow, theirs: ResultRow) -> bool:
    return ours == theirs or all(_is_same(value, theirs[name]) for name, value in ours.items())


def _is_same(ours: object, theirs: object) -> bool:
    if isinstance(ours, float) and isinstance(theirs, float):
        return abs(ours - theirs) <= TOLERANCE * max(1, abs(ours))
    return ours == theirs


def _compare_numbers(results: Results, numbers: pa.Table) -> list[str]:
    published = {row["metric_id"]: row for row in results.rows("FROM published")}
    differences = []
    for again in numbers.to_pylist():
        shown = published.pop(again["metric_id"], None)
        if not shown:
            differences.append(f"{number_name(again)} is missing from the release")
            continue
        for name in ("value", "ci_low", "ci_high", "n", "model", "metric", "slice", "task", "protocol"):
            ours, theirs = shown[name], again[name]
            if not _is_same(ours, theirs):
                differences.append(f"{number_name(shown)}: {name} is published as {ours}, but is {theirs}")
                break
    return differences + [f"{number_name(row)} is published, but follows from nothing" for row in published.values()]


def number_name(row: ResultRow) -> str:
    parts = (row["model"], row["protocol"], row["task"], row["metric"], row["slice"])
    return f"{row['metric_id']} ({' · '.join(filter(None, parts))})"
