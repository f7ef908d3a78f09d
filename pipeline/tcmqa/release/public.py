"""What of a release may be passed on. The report, the export and the site take text by these rules alone.

A release's own file holds the text of every source, for its maintainer. Whatever is not allowed below stays in it.
"""

from typing import Any

from tcmqa.core.config import CONFIG_NAME, load_config
from tcmqa.core.config.settings import matches, settings_of
from tcmqa.core.storage import last_release
from tcmqa.errors import UsageError
from tcmqa.release.release_warnings import input_warnings, model_warnings
from tcmqa.release.results import PREDICTIONS, Results

# A key gives its paper explanations, and is quoted in doubts about it. So a closed key closes those too.
QUOTABLE = """
    SELECT document_id FROM documents paper WHERE redistribute AND NOT EXISTS (
        FROM documents key WHERE NOT key.redistribute AND (
            key.reason = 'the answers to ' || paper.path
            OR key.document_id IN (SELECT answer_document_id FROM item_sources WHERE document_id = paper.document_id)
        )
    )
"""
# An item is open if every copy of it is. One that is built from a case also shows the labels of its task's others.
OPENNESS = f"""
    WITH printed AS (
        SELECT item_id, bool_and(redistribute) AS is_open, bool_and(document_id IN ({QUOTABLE})) AS has_open_keys
        FROM item_sources JOIN documents USING (document_id) GROUP BY item_id
    ), open_tasks AS (
        SELECT task FROM items JOIN printed USING (item_id) GROUP BY task HAVING bool_and(is_open)
    )
    SELECT items.item_id, has_open_keys,
        is_open AND (items.derived_from IS NULL OR origin.task IN (FROM open_tasks)) AS is_open
    FROM items JOIN printed USING (item_id) LEFT JOIN items origin ON origin.item_id = items.derived_from
"""
_ALWAYS, _IF_OPEN = "true", "is_open"
_ITEM_FIELDS = {
    "item_id": _ALWAYS,
    "format": _ALWAYS,
    "difficulty": _ALWAYS,
    "scored": _ALWAYS,
    "question": _IF_OPEN,
    "options": _IF_OPEN,
    "hints": _IF_OPEN,
    "answer": "is_open OR len(options) > 0",  # letters give no text away
    "also_right": _ALWAYS,
    "explanation": "is_open AND has_open_keys",
}
_REPLY_FACTS = {
    **dict.fromkeys(("model", "protocol", "item_id", "rotation", "sample", "option_order", "finish"), _ALWAYS),
    **dict.fromkeys(("letter_logprobs", "input_tokens", "output_tokens", "shard", "shard_row"), _ALWAYS),
}
_CLOSED_EXAMPLES = f"SELECT example_id FROM examples WHERE document_id NOT IN ({QUOTABLE})"
_SHOWS_CLOSED_EXAMPLES = f"""
    SELECT (protocol, item_id) FROM (SELECT protocol, item_id, unnest(examples) AS example_id FROM prompts)
    WHERE example_id IN ({_CLOSED_EXAMPLES})
"""


def _allowed(table: str, fields: dict[str, str]) -> str:
    columns = ", ".join(f"CASE WHEN {condition} THEN t.{name} END AS {name}" for name, condition in fields.items())
    return f"(SELECT {columns}, NOT is_open AS withheld FROM {table} t JOIN ({OPENNESS}) USING (item_id))"


# To stand in a query for the table `items`.
ITEMS = _allowed(last_release.ITEMS, _ITEM_FIELDS)
# For the table `responses`. A text may copy from its item, or give its key.
RESPONSES = f"""(
    SELECT r.* REPLACE (CASE WHEN is_open OR len(options) > 0 THEN r.answer END AS answer)
    FROM responses r JOIN items USING (item_id) JOIN ({OPENNESS}) USING (item_id)
)"""


def replies(results: Results) -> str:
    """To stand in a query for the table `predictions`. A reply may repeat its question, and the examples before it."""
    is_quotable = _IF_OPEN
    if has_closed_examples(results):
        is_quotable += f" AND (protocol, item_id) NOT IN ({_SHOWS_CLOSED_EXAMPLES})"
    return _allowed(PREDICTIONS, _REPLY_FACTS | dict.fromkeys(("output", "reasoning"), is_quotable))


def has_closed_examples(results: Results) -> bool:
    return results.has_table("examples") and bool(results.rows(_CLOSED_EXAMPLES))


def asked_with_closed_examples(results: Results) -> set[tuple[str, str]]:
    """Each as its protocol and item."""
    query = f"SELECT DISTINCT protocol, item_id FROM prompts WHERE (protocol, item_id) IN ({_SHOWS_CLOSED_EXAMPLES})"
    rows = results.rows(query) if has_closed_examples(results) else []
    return {(row["protocol"], row["item_id"]) for row in rows}


def documents(results: Results) -> list[dict[str, Any]]:
    query = "SELECT path, sha256, status, license, credit, redistribute FROM documents WHERE status != 'skipped'"
    return results.rows(f"{query} ORDER BY path")


def warnings_on_input(results: Results) -> list[str]:
    query = f"SELECT path FROM documents WHERE document_id IN ({QUOTABLE})"
    return input_warnings(results, quotable={row["path"] for row in results.rows(query)})


def warnings_on_models(results: Results) -> list[str]:
    return model_warnings(results, with_reasons=not results.value("SELECT 1 FROM documents WHERE NOT redistribute"))


def check_closed_sources(results: Results) -> None:
    """Refuse where the config means to withhold more than the release does."""
    if not (results.root / CONFIG_NAME).exists():
        return
    config = load_config(results.root)
    sources = results.rows("SELECT path, redistribute FROM documents ORDER BY path")
    for source in sources:
        if source["redistribute"] and not settings_of(source["path"], config.sources).redistribute:
            remedy = "run, and name a new release" if results.is_named else "`tcmqa run` first"
            raise UsageError(f"{source['path']} is now redistribute = false, but is open in this release; {remedy}")
    if results.is_named:  # it may be older than the sources that a pattern is for
        return
    for pattern, spec in config.sources.items():
        if not spec.redistribute and not any(matches(pattern, source["path"]) for source in sources):
            raise UsageError(
                f'[sources."{pattern}"] has redistribute = false but matches no source, so it withholds nothing; '
                "mend or remove it, and run again"
            )


def unlicensed_sources(results: Results) -> list[str]:
    """Those whose text an export passes on although the config names no licence for them."""
    query = f"""
        WITH copies AS (FROM item_sources JOIN {ITEMS} USING (item_id) WHERE scored AND NOT withheld)
        SELECT path FROM documents
        WHERE redistribute AND coalesce(trim(license), '') = '' AND document_id IN (
            SELECT document_id FROM copies UNION SELECT answer_document_id FROM copies WHERE explanation IS NOT NULL
        ) ORDER BY path
    """
    return [row["path"] for row in results.rows(query)]
