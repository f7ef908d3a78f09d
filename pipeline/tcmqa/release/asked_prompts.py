"""What was put to the models for an item: the very prompt, and where its examples are printed."""

from tcmqa.release.results import ResultRow, Results

_EXAMPLES = """
    SELECT example_id, question, options, answer, path, sha256, page, line
    FROM examples JOIN documents USING (document_id)
"""
_SOURCES = """
    WITH used AS (
        FROM examples WHERE example_id IN (
            SELECT unnest(examples) FROM prompts WHERE protocol = ? AND item_id IN (SELECT unnest(?::TEXT[]))
        )
    )
    SELECT path, sha256, count(*) AS examples, list_sort(list_distinct(list(page))) AS pages
    FROM used JOIN documents USING (document_id) GROUP BY ALL ORDER BY path
"""


def prompts_of(results: Results, item_id: str) -> list[ResultRow]:
    prompts = results.rows("SELECT * EXCLUDE (item_id) FROM prompts WHERE item_id = ? ORDER BY ALL", item_id)
    for asked in prompts:
        asked["system"] = results.protocols.named(asked["protocol"]).system
        asked["examples"] = [find_example(results, example_id) for example_id in asked.get("examples", [])]
    return prompts


def find_example(results: Results, example_id: str) -> ResultRow | None:
    if not results.has_table("examples"):
        return None
    return next(iter(results.rows(f"{_EXAMPLES} WHERE example_id = ?", example_id)), None)


def example_sources(results: Results, protocol: str, item_ids: list[str]) -> list[ResultRow]:
    return results.rows(_SOURCES, protocol, item_ids) if results.has_table("examples") else []
