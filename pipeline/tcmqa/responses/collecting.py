"""Gather responses into one table: one per person and item, under pseudonyms.

Any cell of a response file may be a name, since columns get shifted and headers get lost. So nothing that is said
about a row quotes it.
"""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from tcmqa.corpus import corpus, valid_items
from tcmqa.corpus.first_joins import MOVED, join_rows
from tcmqa.corpus.lookup import Found, NotFound, Reference
from tcmqa.errors import InputError
from tcmqa.extraction.banks.options import stated_item
from tcmqa.project import Project, step
from tcmqa.responses.rows import RESPONSE_COLUMNS, read_response
from tcmqa.storage.files import file_hash, visible_files
from tcmqa.storage.parquet import text_schema
from tcmqa.storage.stages import Output, Stage
from tcmqa.study.database import response_count, response_rows, study_paths
from tcmqa.study.pseudonyms import pseudonym
from tcmqa.tabular import Columns, Row, cell_id, cell_text, read_rows

_RESPONSES = text_schema(
    "item_id practitioner answer reason origin",
    line=pa.int32(),
    domains=pa.list_(pa.string()),
    difficulty=pa.int32(),
    seconds=pa.float64(),
    flagged=pa.bool_(),
)
PROBLEMS = text_schema("origin kind reason", line=pa.int32())
_NO_ITEM = {
    "unknown": "its item is none of this project's; check its id, source, question and options",
    "ambiguous": "it could be about several items; add a `source` column, or give its question and options",
    "rejected": "its item is a bank's row that was rejected",
    "mismatch": "its id and its question disagree, as when a bank is renumbered; give its question and options",
}
_LEFT_THE_CORPUS = "its item is no longer in any source; `tcmqa study status` names it"


@step
def response_files(project: Project) -> dict[str, str]:
    """Path to hash."""
    files = (path for path in visible_files(project.responses) if not path.name.lower().startswith("readme"))
    return {path.relative_to(project.root).as_posix(): file_hash(path) for path in files if path.is_file()}


def origin_of(sha256: str) -> str:
    """What a release calls a response file, whose name may be a person's."""
    return f"response file {sha256[:12]}"


@step
def responses(project: Project) -> Stage:
    files = response_files(project)
    studies = {path: response_count(path) for path in study_paths(project)}
    inputs = {
        "items": (corpus(project).fingerprint, valid_items(project).fingerprint) if files or studies else None,
        "files": files,
        "studies": {path.name: (count, path.stat().st_ino) for path, count in studies.items()},
    }

    def build() -> Output:
        collector = _Collector(project)
        for path in studies:
            stored = (Row(at, row) for at, row in enumerate(response_rows(path), 1))
            collector.add(f"study {path.stem}", stored, is_a_file=False)
        for name, sha256 in files.items():
            try:
                with project.snapshot(project.root / name, sha256, "a file under responses/") as file:
                    collector.add(origin_of(sha256), list(read_rows(file, collector.columns)))
            except InputError as error:
                collector.report(origin_of(sha256), None, "unreadable file", error.cause)
        collector.problems.sort(key=lambda problem: (problem["origin"], problem["line"] or 0))
        rows = [collector.found[key] for key in sorted(collector.found)]
        return Output(
            {
                "responses": pa.Table.from_pylist(rows, _RESPONSES),
                "problems": pa.Table.from_pylist(collector.problems, PROBLEMS),
            }
        )

    return project.stage("responses", inputs, build)


def _reference(fields: dict[str, Any]) -> Reference:
    if not cell_text(fields.get("practitioner")):
        raise InputError("it names no practitioner")
    try:
        question, options = stated_item(fields)
    except InputError:
        raise InputError("its question and options cannot be read") from None
    return Reference(cell_id(fields.get("item")), cell_text(fields.get("source")), question, options)


class _Collector:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.columns = Columns(RESPONSE_COLUMNS)
        self.found: dict[tuple[str, str], dict[str, Any]] = {}
        self.problems: list[dict[str, Any]] = []

    def report(self, origin: str, line: int | None, kind: str, reason: str) -> None:
        self.problems.append({"origin": origin, "line": line, "kind": kind, "reason": reason})

    def add(self, origin: str, rows: Iterable[Row], is_a_file: bool = True) -> None:
        readable: list[tuple[int, dict[str, Any], Reference]] = []
        for row in rows:
            try:
                if row.problem:
                    raise InputError(row.problem)
                fields = self.columns.fields(row.values)
                readable.append((row.line, fields, _reference(fields)))
            except InputError as error:
                self.report(origin, row.line, "unreadable", error.cause)
        items, moved = join_rows(self._project, [reference for _, _, reference in readable], origin)
        for at in sorted(moved):
            self.report(origin, readable[at][0], "moved", MOVED)
        for (line, fields, _), found in zip(readable, items, strict=True):
            if isinstance(found, NotFound):
                self.report(origin, line, found.kind, _NO_ITEM[found.kind] if is_a_file else _LEFT_THE_CORPUS)
                continue
            try:
                self._add_row(origin, line, fields, found)
            except InputError as error:
                self.report(origin, line, "unreadable", error.cause)

    def _add_row(self, origin: str, line: int, fields: dict[str, Any], found: Found) -> None:
        response, remarks = read_response(fields, found.order)
        for remark in remarks:
            self.report(origin, line, "partly read", remark)
        person = pseudonym(self._project, str(cell_id(fields["practitioner"])))
        response |= {"item_id": found.item_id, "practitioner": person, "origin": origin, "line": line}
        first = self.found.setdefault((found.item_id, person), response)
        if first["answer"] is None and response["answer"]:
            self.found[found.item_id, person] = response | {"flagged": True, "reason": first["reason"]}
        elif first is not response:
            first["flagged"] |= response["flagged"]
            if response["answer"] not in (None, first["answer"]):
                self.report(
                    origin,
                    line,
                    "repeated",
                    f"this person already answered item {found.item_id}; the first answer counts",
                )
