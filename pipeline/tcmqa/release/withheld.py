"""What a site leaves out of a release, by the rules of public.py."""

from dataclasses import dataclass, field

from tcmqa.release import public
from tcmqa.release.results import Results

# A folder of photos is closed by any one of them.
_CLOSED_DOCUMENTS = """
    SELECT whole.document_id FROM documents whole JOIN documents part
        ON NOT part.redistribute AND (part.path = whole.path
            OR (part.status = 'page' AND starts_with(part.path, whole.path || '/')))
"""
_HOLDING_CLOSED_ITEMS = f"""
    SELECT unnest([document_id, answer_document_id]) FROM item_sources JOIN {public.ITEMS} USING (item_id)
    WHERE withheld AND extractor != 'recognition'
"""


@dataclass(frozen=True)
class Withheld:
    """Empty for the maintainer's own viewer."""

    items: set[str] = field(default_factory=set)
    with_closed_keys: set[str] = field(default_factory=set)  # items whose explanation and doubts may quote one
    requests: set[tuple[str, str]] = field(default_factory=set)  # protocol and item, if asked with a closed example
    closed_documents: set[str] = field(default_factory=set)
    mixed_documents: set[str] = field(default_factory=set)  # open, but they also print a closed item
    unquotable_documents: set[str] = field(default_factory=set)  # both kinds, and those with a closed key

    def hides_reply(self, protocol: str, item_id: str) -> bool:
        return item_id in self.items or (protocol, item_id) in self.requests

    def hides_remarks(self, item_id: str) -> bool:
        return item_id in self.items or item_id in self.with_closed_keys


def withheld_from(results: Results) -> Withheld:
    def ids(query: str) -> set[str]:
        return set(filter(None, results.arrow(query).column(0).to_pylist()))

    closed, holding = ids(_CLOSED_DOCUMENTS), ids(_HOLDING_CLOSED_ITEMS)
    in_closed_photos = "SELECT item_id FROM item_sources WHERE document_id IN (" + _CLOSED_DOCUMENTS + ")"
    return Withheld(
        items=ids(f"SELECT item_id FROM {public.ITEMS} WHERE withheld") | ids(in_closed_photos),
        with_closed_keys=ids(f"SELECT item_id FROM ({public.OPENNESS}) WHERE NOT has_open_keys"),
        requests=public.asked_with_closed_examples(results),
        closed_documents=closed,
        mixed_documents=holding - closed,
        unquotable_documents=closed | holding | ids(f"SELECT document_id FROM documents EXCEPT {public.QUOTABLE}"),
    )
