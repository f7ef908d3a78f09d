"""The items, documents and entrants of a release, in the order by which the site's files number them."""

from functools import cached_property
from typing import NamedTuple

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.language.stored_text import without_details
from tcmqa.core.storage.last_release import COPIES, ITEMS
from tcmqa.corpus.distinct import KEYS_DIFFER
from tcmqa.release.results import ResultRow, Results
from tcmqa.release.withheld import Withheld
from tcmqa.web.site.data_files import Said, said

_ITEMS = f"""
    SELECT i.* FROM {ITEMS} i JOIN item_sources s ON s.item_id = i.item_id JOIN documents USING (document_id)
    QUALIFY row_number() OVER (PARTITION BY i.item_id ORDER BY merged NULLS FIRST, path, page, line) = 1
    ORDER BY path, page, line, i.item_id
"""
# A model's headline protocol comes first.
_ENTRANTS = """
    SELECT model, protocol FROM (SELECT model, protocol FROM scores UNION SELECT model, protocol FROM predictions)
    ORDER BY model = ?, model, protocol != 'tcmqa', protocol != 'reasoning', protocol = 'rotation', protocol
"""


class Entrant(NamedTuple):
    model: str
    protocol: str


class Contents:
    def __init__(self, results: Results, withheld: Withheld) -> None:
        self.results, self.withheld = results, withheld

    @cached_property
    def items(self) -> list[ResultRow]:
        """In the order of their pages."""
        return self.results.rows(_ITEMS)

    @cached_property
    def position(self) -> dict[str, int]:
        return {item["item_id"]: at for at, item in enumerate(self.items)}

    @cached_property
    def documents(self) -> list[ResultRow]:
        return self.results.rows("FROM documents WHERE status != 'skipped' ORDER BY path")

    @cached_property
    def document_number(self) -> dict[str, int]:
        return {document["document_id"]: at for at, document in enumerate(self.documents)}

    @cached_property
    def entrants(self) -> list[Entrant]:
        return [Entrant(**row) for row in self.results.rows(_ENTRANTS, PRACTITIONERS)]

    @cached_property
    def measures(self) -> list[str]:
        return self.results.measures()

    def copies_of(self, item_ids: list[str]) -> list[ResultRow]:
        """First the one that an item is worded by."""
        query = f"""
            SELECT s.* FROM {COPIES} s JOIN documents USING (document_id) WHERE item_id IN (SELECT unnest(?::TEXT[]))
            ORDER BY item_id, merged NULLS FIRST, path, page, line, task, source_id
        """
        return self.results.rows(query, item_ids)

    def remarks(self, item_id: str, english: list[str]) -> list[Said]:
        """Doubts and warnings, which may quote a source."""
        is_hidden = self.withheld.hides_remarks(item_id)
        return [said(without_details(text) if is_hidden else text) for text in english]


def by_item(rows: list[ResultRow]) -> dict[str, list[ResultRow]]:
    grouped: dict[str, list[ResultRow]] = {}
    for row in rows:
        grouped.setdefault(row["item_id"], []).append(row)
    return grouped


def is_disputed(item: ResultRow) -> bool:
    """Its `answer` is then only that of its first copy."""
    return bool(item["status"] == "conflict" or KEYS_DIFFER in item["doubts"])


def primary_score(scores: ResultRow, item: ResultRow, measures: list[str]) -> float | None:
    """A multi-answer item has an F1 too, and is judged by its accuracy."""
    if item["options"]:
        return scores.get("accuracy")
    return next((scores[name] for name in measures if scores.get(name) is not None), None)
