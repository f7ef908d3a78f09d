"""The sheets of every printed copy, in the order of their pages, so that each source is read once."""

from functools import cached_property, partial

from tcmqa.core.storage.last_release import COPIES
from tcmqa.release.results import ResultRow
from tcmqa.web.site.contents import Contents
from tcmqa.web.site.data_files import Makers
from tcmqa.web.site.shown_sheets import ShownSheet, ShownSheets

PLACES_A_FILE = 50
_PLACE = ("item_id", "document_id", "page", "line", "source_id", "option_order", "printed_answer")


class Places:
    def __init__(self, contents: Contents, sheets: ShownSheets) -> None:
        self._contents, self._sheets = contents, sheets

    @cached_property
    def _numbers(self) -> dict[tuple[object, ...], int]:
        columns = ", ".join(_PLACE)
        query = f"""
            SELECT DISTINCT path, {columns} FROM item_sources JOIN documents USING (document_id)
            ORDER BY path, page, line, {columns}
        """
        return {_place(copy): at for at, copy in enumerate(self._contents.results.rows(query))}

    def number_of(self, copy: ResultRow) -> int:
        return self._numbers[_place(copy)]

    @property
    def makers(self) -> Makers:
        places = list(self._numbers)
        starts = range(0, len(places), PLACES_A_FILE)
        return {
            f"places/{at}": partial(self._some, places[start : start + PLACES_A_FILE])
            for at, start in enumerate(starts)
        }

    def _some(self, places: list[tuple[object, ...]]) -> list[list[ShownSheet]]:
        query = (
            f"FROM {COPIES} WHERE document_id IN (SELECT unnest(?::TEXT[])) AND item_id IN (SELECT unnest(?::TEXT[]))"
        )
        rows = self._contents.results.rows(query, [place[1] for place in places], [place[0] for place in places])
        copies = {_place(copy): copy for copy in rows}
        return [self._sheets_of(copies[place]) for place in places]

    def _sheets_of(self, copy: ResultRow) -> list[ShownSheet]:
        if copy["item_id"] not in self._contents.withheld.items:
            return list(map(self._sheets.shown, self._sheets.source.of_copy(copy)))
        pages = [(copy["document_id"], copy["page"]), (copy["answer_document_id"], copy["answer_page"])]
        return [self._sheets.place_only(*page) for page in dict.fromkeys(pages) if page[0]]


def _place(copy: ResultRow) -> tuple[object, ...]:
    return tuple(copy[name] for name in _PLACE)
