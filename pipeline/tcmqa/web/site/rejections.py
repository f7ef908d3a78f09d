"""What was rejected, each with its place, reason, text and page."""

from dataclasses import dataclass
from functools import cached_property, partial

from tcmqa.core.language.stored_text import without_details
from tcmqa.core.storage.last_release import REJECTIONS
from tcmqa.release.results import ResultRow
from tcmqa.web.site.contents import Contents
from tcmqa.web.site.data_files import Makers, Said, said
from tcmqa.web.site.shown_sheets import ShownSheet, ShownSheets

REJECTIONS_A_FILE = 50
_LONGEST_TEXT = 4000
_NOT_IN_THE_FUNNEL = ("recognition", "examples")


@dataclass(frozen=True)
class ShownRejection:
    document: int
    page: int
    line: int
    reason: Said
    text: str | None
    remedy: str | None
    sheets: list[ShownSheet]
    rejection_id: str | None = None


class Rejections:
    def __init__(self, contents: Contents, sheets: ShownSheets) -> None:
        self._contents, self._sheets = contents, sheets

    @cached_property
    def rows(self) -> list[ResultRow]:
        query = f"SELECT r.* FROM {REJECTIONS} r JOIN documents USING (document_id)"
        return self._contents.results.rows(f"{query} ORDER BY path, page, line, r.reason, text")

    @property
    def makers(self) -> Makers:
        starts = range(0, len(self.rows), REJECTIONS_A_FILE)
        return {f"rejections/{at}": partial(self._some, start) for at, start in enumerate(starts)}

    def counted(self) -> dict[str, list[int]]:
        """The numbers of those that the funnel counts, by document."""
        numbers: dict[str, list[int]] = {}
        for at, row in enumerate(self.rows):
            if row["stage"] not in _NOT_IN_THE_FUNNEL:
                numbers.setdefault(row["document_id"], []).append(at)
        return numbers

    def _some(self, start: int) -> list[ShownRejection]:
        return list(map(self._shown, self.rows[start : start + REJECTIONS_A_FILE]))

    def _shown(self, row: ResultRow) -> ShownRejection:
        document_id, page, line = row["document_id"], row["page"], row["line"]
        document = self._contents.document_number[document_id]
        if document_id in self._contents.withheld.unquotable_documents:
            place = [self._sheets.place_only(document_id, page)]
            return ShownRejection(document, page, line, said(without_details(row["reason"])), None, None, place)
        sheets = list(map(self._sheets.shown, self._sheets.source.of_place(document_id, page, line, row["text"])))
        return ShownRejection(
            document,
            page,
            line,
            said(row["reason"]),
            row["text"][:_LONGEST_TEXT],
            row["remedy"],
            sheets,
            row["rejection_id"],
        )
