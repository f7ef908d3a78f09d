"""What the viewer's lists show."""

from dataclasses import dataclass
from typing import Any

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.storage.last_release import ITEMS
from tcmqa.release.results import PREDICTIONS, ResultRow, Results

PAGE_SIZE = 50
_REPLIES = f"""
    SELECT model, protocol, item_id, string_agg(output, ' | ' ORDER BY sample) AS output
    FROM {PREDICTIONS} WHERE rotation = 0 GROUP BY ALL
"""
# A model's headline protocol is its lowest by this.
_PROTOCOL_ORDER = "(protocol != 'tcmqa', protocol != 'reasoning', protocol = 'rotation', protocol)"


@dataclass(frozen=True)
class Listing:
    rows: list[ResultRow]
    total: int
    page: int

    @property
    def has_next(self) -> bool:
        return self.page * PAGE_SIZE < self.total


def _paged(results: Results, query: str, order: str, page: int, *parameters: Any) -> Listing:
    window = f"LIMIT {PAGE_SIZE} OFFSET {(page - 1) * PAGE_SIZE}"
    rows = results.rows(f"SELECT *, count(*) OVER () AS total FROM ({query}) ORDER BY {order} {window}", *parameters)
    return Listing(rows, rows[0]["total"] if rows else 0, page)


def _by_item(results: Results, query: str, listing: Listing, *parameters: Any) -> dict[str, ResultRow]:
    ids = [row["item_id"] for row in listing.rows]
    rows = results.rows(f"{query} AND item_id IN (SELECT unnest(?::TEXT[]))", *parameters, ids)
    return {row["item_id"]: row for row in rows}


def _with_items(results: Results, listing: Listing, *models: tuple[str | None, str | None]) -> Listing:
    items = _by_item(results, f"SELECT item_id, question, answer, status, doubts FROM {ITEMS} WHERE true", listing)
    query = f"SELECT item_id, output FROM ({_REPLIES}) WHERE model = ? AND protocol = ?"
    replies = [_by_item(results, query, listing, *model) for model in models if model[0] not in (None, PRACTITIONERS)]
    for row in listing.rows:
        row |= items.get(row["item_id"], {})
        row["outputs"] = [said.get(row["item_id"], {}).get("output") for said in replies]
    return listing


def rows_of_number(results: Results, metric: ResultRow, only: str, page: int) -> Listing:
    condition = {"right": "value = 1", "wrong": "value < 1"}.get(only, "true")
    query = f"FROM metric_rows WHERE metric_id = ? AND {condition}"
    listing = _paged(results, query, "item_id, detail", page, metric["metric_id"])
    if metric["basis"] in ("parts", "family"):
        query = (
            "FROM published JOIN metric_definitions USING (metric) WHERE metric_id "
            "IN (SELECT unnest(?::TEXT[])) ORDER BY value DESC"
        )
        return Listing(results.rows(query, [row["detail"] for row in listing.rows]), listing.total, page)
    paths = {row["document_id"]: row["path"] for row in results.rows("SELECT document_id, path FROM documents")}
    for row in listing.rows:
        row["detail"] = paths.get(row["detail"], row["detail"])
    models = (metric["model"], metric["protocol"]), (metric["other_model"], metric["other_protocol"])
    return _with_items(results, listing, *models)


def _primary_scores(results: Results) -> str:
    """One score per model and item, under the model's headline protocol. Takes the model as its parameter."""
    measures = ", ".join([*(f'"{measure}"' for measure in results.measures()), "NULL"])
    return f"""
        SELECT item_id, arg_min(coalesce({measures}), {_PROTOCOL_ORDER}) AS score
        FROM scores WHERE model = ? GROUP BY item_id
    """


def find_items(results: Results, filters: dict[str, str], page: int) -> Listing:
    scored = _primary_scores(results)
    conditions = {
        "q": "contains(lower(item_id || ' ' || question || ' ' || array_to_string(options, ' ')), lower(?))",
        "task": "item_id IN (SELECT item_id FROM item_sources WHERE task = ?)",
        "status": "status = ?",
        "source": "item_id IN (SELECT item_id FROM item_sources JOIN documents USING (document_id) WHERE path = ?)",
        "domain": "item_id IN (SELECT item_id FROM slices WHERE slice = 'domain=' || ?)",
        "right": f"item_id IN (SELECT item_id FROM ({scored}) WHERE score = 1)",
        "wrong": f"item_id IN (SELECT item_id FROM ({scored}) WHERE score < 1)",
    }
    used = [name for name in conditions if filters.get(name)]
    query = f"SELECT item_id FROM items WHERE {' AND '.join(['true', *(conditions[name] for name in used)])}"
    return _with_items(results, _paged(results, query, "item_id", page, *(filters[name] for name in used)))


def filter_choices(results: Results) -> dict[str, list[str]]:
    queries = {
        "task": "SELECT DISTINCT task FROM item_sources",
        "source": "SELECT path FROM documents WHERE status = 'ok'",
        "domain": "SELECT DISTINCT substr(slice, 8) FROM corpus_metrics WHERE slice LIKE 'domain=%'",
        "status": "SELECT DISTINCT status FROM items",
        "model": "SELECT DISTINCT model FROM primary_scores",
    }
    return {name: sorted(results.arrow(query).column(0).to_pylist()) for name, query in queries.items()}


def differences(results: Results, first: str, second: str, only: str, page: int) -> Listing:
    scored = _primary_scores(results)
    sign = {"first": ">", "second": "<"}.get(only, "!=")
    query = (
        f"SELECT item_id, a.score AS value, b.score AS other_value FROM ({scored}) a "
        f"JOIN ({scored}) b USING (item_id) WHERE a.score {sign} b.score"
    )
    listing = _with_items(results, _paged(results, query, "item_id", page, first, second))
    replies = f"""
        FROM (
            SELECT item_id, arg_min(output, {_PROTOCOL_ORDER}) AS output FROM ({_REPLIES}) WHERE model = ? GROUP BY ALL
        ) WHERE true
    """
    said = [_by_item(results, replies, listing, model) for model in (first, second)]
    for row in listing.rows:
        row["outputs"] = [outputs.get(row["item_id"], {}).get("output") for outputs in said]
    return listing
