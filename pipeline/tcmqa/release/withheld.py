"""What a site leaves out of a release, by the rules of public.py."""

from dataclasses import dataclass, field

from tcmqa.core.text.normal_forms import name_key
from tcmqa.release import public
from tcmqa.release.results import Results
from tcmqa_schemas.spans import ANSWER, read_spans

# A folder of photos is closed by any one of them.
_CLOSED_DOCUMENTS = """
    SELECT whole.document_id FROM documents whole JOIN documents part
        ON NOT part.redistribute AND (part.path = whole.path
            OR (part.status = 'page' AND starts_with(part.path, whole.path || '/')))
"""
# A key that prints only letters for a closed item gives no text away.
_HOLDING_CLOSED_ITEMS = f"""
    WITH closed AS (
        FROM item_sources JOIN items USING (item_id)
        WHERE extractor != 'recognition' AND item_id IN (SELECT item_id FROM {public.ITEMS} WHERE withheld)
    )
    SELECT document_id FROM closed
    UNION SELECT answer_document_id FROM closed WHERE explanation IS NOT NULL OR len(options) = 0
"""
_LEFT_OUT = """
    SELECT document_id, string_agg(text, '' ORDER BY page, line) AS text FROM (
        SELECT document_id, page, line, text FROM rejections
        UNION ALL SELECT document_id, page, line, text FROM leftovers
    ) JOIN documents USING (document_id) WHERE redistribute GROUP BY document_id
"""
_TELLING_CHARACTERS = 8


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
    items = ids(f"SELECT item_id FROM {public.ITEMS} WHERE withheld")
    holding |= _quoting(results, items) | _with_answers_in_words(results, items)
    in_closed_photos = "SELECT item_id FROM item_sources WHERE document_id IN (" + _CLOSED_DOCUMENTS + ")"
    return Withheld(
        items=items | ids(in_closed_photos),
        with_closed_keys=ids(f"SELECT item_id FROM ({public.OPENNESS}) WHERE NOT has_open_keys"),
        requests=public.asked_with_closed_examples(results),
        closed_documents=closed,
        mixed_documents=holding - closed,
        unquotable_documents=closed | holding | ids(f"SELECT document_id FROM documents EXCEPT {public.QUOTABLE}"),
    )


def _quoting(results: Results, closed_items: set[str]) -> set[str]:
    """The open files in whose rejections or leftover text a closed item's question stands."""
    if not closed_items:
        return set()
    rows = results.rows("SELECT question FROM items WHERE item_id IN (SELECT unnest(?::TEXT[]))", list(closed_items))
    by_start: dict[str, list[str]] = {}
    for part in {name_key(line) for row in rows for line in row["question"].splitlines()} - {""}:
        by_start.setdefault(part[:_TELLING_CHARACTERS], []).append(part)
    lengths = set(map(len, by_start))

    def quotes(text: str) -> bool:
        starts = ((at, text[at : at + length]) for at in range(len(text)) for length in lengths)
        return any(text.startswith(part, at) for at, start in starts for part in by_start.get(start, ()))

    return {row["document_id"] for row in results.rows(_LEFT_OUT) if quotes(name_key(row["text"]))}


def _with_answers_in_words(results: Results, closed_items: set[str]) -> set[str]:
    """The keys that give a closed item's answer as its option's text."""
    query = "FROM item_sources WHERE answer_document_id != document_id AND item_id IN (SELECT unnest(?::TEXT[]))"
    found = set()
    for copy in results.rows(query, list(closed_items)):
        answers = [span for span in read_spans(copy.get("spans")) if span.role == ANSWER]
        if not answers or not all(span.is_exact and name_key(span.text).isascii() for span in answers):
            found.add(copy["answer_document_id"])
    return found
