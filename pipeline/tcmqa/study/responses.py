"""Gather responses into one table: one per person and item, under pseudonyms.

Any cell of a response file may be a name, since columns get shifted and headers get lost. So nothing that is said
about a row quotes it.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Annotated, Any

from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, Workbench, stage, warning
from tcmqa.core.storage.files import digest, file_hash, visible_files
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.corpus.all_items import corpus
from tcmqa.corpus.first_joins import MOVED, join_rows
from tcmqa.corpus.lookup import Found, NotFound, Reference
from tcmqa.errors import InputError
from tcmqa.extraction.banks.stated_items import stated_item
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.readers.tabular import Columns, Row, cell_id, cell_text, read_rows
from tcmqa.study.database import response_count, response_rows, study_paths
from tcmqa.study.pseudonyms import pseudonym, secret_path
from tcmqa.study.response_rows import RESPONSE_COLUMNS, read_response
from tcmqa.study.text_answers import TextItem, text_item
from tcmqa_schemas.corpus import Item, Problem, Response
from tcmqa_schemas.results import InputFile
from tcmqa_schemas.tables import PRIVATE, TableRow, table

_NO_ITEM = {
    "unknown": "its item is none of this project's; check its id, source, question and options",
    "ambiguous": "it could be about several items; add a `source` column, or give its question and options",
    "rejected": "its item is a bank's row that was rejected",
    "mismatch": "its id and its question disagree, as when a bank is renumbered; give its question and options",
}
_LEFT_THE_CORPUS = "its item is no longer in any source; `tcmqa study status` names it"


@table("response_files")
class ResponseFile(TableRow):
    """A study, or a file under responses/"""

    origin: Annotated[str, "What a release calls it; a file's name may be a person's, so it goes by its hash"]
    version: Annotated[str, "A hash that changes with its responses"]
    is_study: Annotated[bool, "Whether the study app writes it"]
    path: Annotated[str, "Its path in the project", PRIVATE]


@Observed
def response_files(project: Project) -> list[ResponseFile]:
    """The studies, and the files under responses/."""
    found = []
    for path in study_paths(project):
        version = digest(response_count(path), path.stat().st_ino)
        found.append(ResponseFile(f"study {path.stem}", version, True, f"studies/{path.name}"))
    for path in visible_files(project.responses):
        if path.is_file() and not path.name.lower().startswith("readme"):
            sha256, name = file_hash(path), path.relative_to(project.root).as_posix()
            found.append(ResponseFile(f"response file {sha256[:12]}", sha256, False, name))
    return found


@warning
def every_response_was_used(built: Built) -> list[str]:
    """No row was unreadable, or about an unknown item."""
    counts = Counter(built.columns(Problem, "origin", "kind"))
    return [f"{origin}: {count} × {kind}" for (origin, kind), count in counts.items()]


@stage(reads=[corpus], files=[response_files], tables=[Response, Problem, InputFile], checks=[every_response_was_used])
def responses(work: Workbench, corpus: Built, response_files: list[ResponseFile]) -> Output:
    """One row per practitioner and item, from responses/ and from the study app, under pseudonyms."""
    collector = _Collector(work, corpus)
    for file in response_files:
        if file.is_study:
            stored = (Row(at, row) for at, row in enumerate(response_rows(work.root / file.path), 1))
            collector.add(file.origin, stored, is_a_file=False)
            continue
        work.pin(secret_path(work))
        try:
            with work.snapshot(work.root / file.path, file.version, "a file under responses/") as copy:
                collector.add(file.origin, list(read_rows(copy, collector.columns)))
        except InputError as error:
            collector.report(file.origin, None, "unreadable file", error.cause)
    return Output(
        {
            Response: [collector.found[key] for key in sorted(collector.found)],
            Problem: sorted(collector.problems, key=lambda problem: (problem.origin, problem.line or 0)),
            InputFile: [InputFile("response", f.origin, f.version) for f in response_files if not f.is_study],
        }
    )


def _reference(fields: dict[str, Any]) -> Reference:
    if not cell_text(fields.get("practitioner")):
        raise InputError("it names no practitioner")
    try:
        question, options = stated_item(fields)
    except InputError:
        raise InputError("its question and options cannot be read") from None
    return Reference(cell_id(fields.get("item")), cell_text(fields.get("source")), question, options)


class _Collector:
    def __init__(self, work: Workbench, corpus: Built) -> None:
        self._join, self._pseudonym = partial(join_rows, work, corpus), cache(partial(pseudonym, work))
        self._corpus = corpus
        self.columns = Columns(RESPONSE_COLUMNS)
        self.found: dict[tuple[str, str], Response] = {}
        self.problems: list[Problem] = []

    @cached_property
    def _text_items(self) -> dict[str, TextItem]:
        items = self._corpus.columns(Item, "item_id", "format", "question", "hints")
        return {
            item_id: text_item(format_name, question, hints)
            for item_id, format_name, question, hints in items
            if format_name not in CHOICE_FORMATS
        }

    def report(self, origin: str, line: int | None, kind: str, reason: str) -> None:
        self.problems.append(Problem(None, origin, line, kind, reason))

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
        items, moved = self._join([reference for _, _, reference in readable], origin)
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
        person = self._pseudonym(str(cell_id(fields["practitioner"])))
        response, remarks = read_response(fields, found, self._text_items.get(found.item_id), person, origin, line)
        for remark in remarks:
            self.report(origin, line, "partly read", remark)
        first = self.found.setdefault((found.item_id, person), response)
        if first.answer is None and response.answer:
            self.found[found.item_id, person] = replace(response, flagged=True, reason=first.reason)
        elif first is not response:
            first.flagged |= response.flagged
            if response.answer not in (None, first.answer):
                reason = f"this person already answered item {found.item_id}; the first answer counts"
                self.report(origin, line, "repeated", reason)
