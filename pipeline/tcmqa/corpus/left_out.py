"""Rejections and stretches of leftover text, with ids that outlast edits elsewhere in their files."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.storage.files import digest
from tcmqa.core.storage.parquet import with_column
from tcmqa.core.text.letters import LETTERS
from tcmqa.extraction.record import UNCLAIMED, Record
from tcmqa_schemas.corpus import Rejection
from tcmqa_schemas.spans import ANSWER, read_spans


def rejection_of(record: Record, reason: str, step: str = "schema") -> Rejection:
    options = [f"{letter}. {option}" for letter, option in zip(LETTERS, record.options, strict=False)]
    text = "\n".join([record.question, *options])[:4000]
    step = "extraction" if record.problem else step
    has_own_answer = record.answer_document_id == record.document_id
    spans = [span for span in read_spans(record.spans) if span.role != ANSWER or (has_own_answer and span.is_exact)]
    place = record.document_id, record.page, record.line
    rejection = Rejection(*place, reason, text, step, record.source_id, record.remedy, spans)
    rejection.answer, rejection.format = record.answer, record.format
    if key_spans := [span for span in read_spans(record.spans) if span not in spans]:
        rejection.key_document_id, rejection.key_spans = record.answer_document_id, key_spans
    return rejection


def place_name(document_id: str, page: int, line: int, text: str) -> str:
    """It holds while the file's content does, whatever its path. Several records may share a line."""
    return f"{document_id}/{page}/{line}/{digest(text)[:6]}"


class _Ids:
    def __init__(self, start: str) -> None:
        self._start = start
        self._seen: Counter[tuple[str, ...]] = Counter()

    def next(self, *content: str) -> str:
        self._seen[content] += 1
        return self._start + digest(content, self._seen[content])[:13]


def with_rejection_ids(rejections: list[Rejection], paths: dict[str, str]) -> list[Rejection]:
    ids = _Ids("r")

    def id_of(rejection: Rejection) -> str:
        # One without text, such as a damaged page, has only its place to go by.
        text = rejection.text.strip() or f"{rejection.page}/{rejection.line}"
        later_stage = rejection.stage if rejection.stage in ("examples", "recognition") else ""
        return ids.next(paths[rejection.document_id], text, later_stage)

    return [replace(rejection, rejection_id=id_of(rejection)) for rejection in rejections]


def with_stretch_ids(leftovers: pa.Table, records: pa.Table, paths: dict[str, str]) -> pa.Table:
    """Unclaimed lines are one stretch if no record starts between them, and no page lies between."""
    starts: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for document_id, page, line in sorted(
        zip(*records.select(["document_id", "page", "line"]).to_pydict().values(), strict=True)
    ):
        starts[document_id].append((page, line))
    rows = pc.indices_nonzero(pc.equal(leftovers["reason"], UNCLAIMED)).to_pylist()
    lines = leftovers.select(["document_id", "page", "line", "text"]).take(pa.array(rows, pa.int64())).to_pylist()
    stretches: list[list[int]] = []
    last_gap, last_page = None, 0
    for at, line in enumerate(lines):
        gap = line["document_id"], bisect_right(starts[line["document_id"]], (line["page"], line["line"]))
        if gap != last_gap or line["page"] > last_page + 1:
            stretches.append([])
        stretches[-1].append(at)
        last_gap, last_page = gap, line["page"]
    ids = _Ids("l")
    column: list[str | None] = [None] * len(leftovers)
    for stretch in stretches:
        stretch_id = ids.next(paths[lines[stretch[0]]["document_id"]], *(lines[at]["text"] for at in stretch))
        for at in stretch:
            column[rows[at]] = stretch_id
    return with_column(leftovers, "stretch_id", pa.array(column, pa.string()))
