"""The items, rejections and leftover text of a release that a decision can be about."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from tcmqa.core.project import Project
from tcmqa.core.storage.last_release import ITEMS, LEFTOVERS, REJECTIONS
from tcmqa.corpus.all_items import corpus, current_ids
from tcmqa.corpus.known_keys import EVIDENCE
from tcmqa.release.results import ResultRow, Results
from tcmqa.release.sheets import Sheet, Sheets
from tcmqa.study.responses import responses
from tcmqa_schemas.corpus import Response
from tcmqa_schemas.spans import PrintedSpan, read_spans

_ITEMS = f"""
    SELECT i.*, path, document_id, page, line, evidence.keys AS printed_keys, evidence.doubts AS printed_doubts
    FROM {ITEMS} i JOIN item_sources s USING (item_id) JOIN documents USING (document_id)
    JOIN {EVIDENCE} evidence USING (item_id)
    QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY merged NULLS FIRST, path, page, line) = 1
    ORDER BY path, page, line, item_id
"""
_REJECTIONS = f"""
    SELECT r.*, path FROM {REJECTIONS} r JOIN documents USING (document_id)
    WHERE rejection_id IS NOT NULL AND stage IN ('extraction', 'schema') ORDER BY path, page, line, rejection_id
"""
_LEFTOVERS = f"""
    SELECT l.*, path FROM {LEFTOVERS} l JOIN documents USING (document_id) WHERE stretch_id IS NOT NULL
    ORDER BY path, min((page, line)) OVER (PARTITION BY stretch_id), stretch_id, page, line, l.spans[1].start
"""


@dataclass(frozen=True)
class LeftOut:
    left_out_id: str
    document_id: str
    path: str
    page: int
    line: int
    text: str
    spans: list[PrintedSpan]
    reason: str | None = None  # none for leftover text
    answer: str | None = None
    format: str | None = None
    remedy: str | None = None
    key_document_id: str | None = None
    key_spans: list[PrintedSpan] = field(default_factory=list)

    def sheets(self, source: Sheets) -> list[Sheet]:
        """Its own, and those of the key that failed it."""
        sheets = source.of_spans(self.document_id, self.page, self.line, self.spans, self.text)
        if self.key_document_id and self.key_spans:
            first, is_apart = self.key_spans[0], self.key_document_id != self.document_id
            sheets += source.of_spans(self.key_document_id, first.page, first.line, self.key_spans, "", is_apart)
        return sheets


class Subjects:
    def __init__(self, project: Project, results: Results) -> None:
        self.project, self.results = project, results

    @cached_property
    def items(self) -> dict[str, ResultRow]:
        """In the order of their pages, each with the place that it is worded by."""
        return {item["item_id"]: item for item in self.results.rows(_ITEMS)}

    @cached_property
    def current(self) -> dict[str, str]:
        return {row["alias_id"]: row["item_id"] for row in self.results.rows("SELECT alias_id, item_id FROM aliases")}

    @cached_property
    def left_out(self) -> dict[str, LeftOut]:
        """A release from before they had ids has none."""
        found = []
        for row in self.results.rows(_REJECTIONS):
            read = [row[name] for name in ("reason", "answer", "format", "remedy", "key_document_id")]
            read.append(read_spans(row["key_spans"]))
            found.append(LeftOut(row["rejection_id"], *_place(row), row["text"], read_spans(row["spans"]), *read))
        has_stretches = self.results.value(f"SELECT 1 FROM {LEFTOVERS} WHERE stretch_id IS NOT NULL")
        for stretch_id, group in groupby(
            self.results.rows(_LEFTOVERS) if has_stretches else [], lambda row: row["stretch_id"]
        ):
            lines = list(group)
            spans = [span for line in lines for span in read_spans(line["spans"])]
            found.append(LeftOut(stretch_id, *_place(lines[0]), "\n".join(line["text"] for line in lines), spans))
        return {one.left_out_id: one for one in found}

    @cached_property
    def flags(self) -> dict[str, list[str | None]]:
        """Their reasons are from the project, since a release holds no free text of practitioners."""
        reasons: dict[str, list[str | None]] = defaultdict(list)
        if not self.results.value("SELECT 1 FROM responses WHERE flagged"):
            return reasons
        for item_id, is_flagged, reason in responses(self.project).columns(Response, "item_id", "flagged", "reason"):
            if is_flagged:
                reasons[item_id].append(reason)
        for alias_id, item_id in current_ids(corpus(self.project)).items():  # the release may know it by an earlier id
            if item_id in reasons:
                reasons[alias_id] = reasons[item_id]
        return reasons


def _place(row: ResultRow) -> tuple[str, str, int, int]:
    return row["document_id"], row["path"], row["page"], row["line"]
