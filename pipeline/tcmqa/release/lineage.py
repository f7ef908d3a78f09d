"""The way back from a number, a model or an item to the pages."""

import json
from dataclasses import fields
from typing import Any, cast

import numpy as np

from tcmqa.core.storage.last_release import COPIES, ITEMS, REJECTIONS
from tcmqa.errors import UsageError
from tcmqa.evaluation.metrics.definitions import Resampling, number
from tcmqa.evaluation.metrics.numbers import Place, Rows
from tcmqa.evaluation.slices.slice_names import SEEN
from tcmqa.release.asked_prompts import example_sources, find_example, prompts_of
from tcmqa.release.costs import BASES
from tcmqa.release.results import PREDICTIONS, ResultRow, Results

_COPIES = f"""
    SELECT s.*, d.path, d.sha256, k.path AS answer_path, k.sha256 AS answer_sha256
    FROM {COPIES} s JOIN documents d USING (document_id) LEFT JOIN documents k
        ON k.document_id = s.answer_document_id
"""
_REJECTION = f"""
    SELECT rejection_id, path, sha256, page, line, r.reason, text, answer
    FROM {REJECTIONS} r JOIN documents USING (document_id) WHERE rejection_id = ?
"""
# The numbers that a number rests on, down to those that are computed from items.
_LEAVES = """
    WITH RECURSIVE under(metric_id) AS (
        SELECT ? UNION SELECT next FROM under JOIN (
            SELECT metric_id, part_id AS next FROM metric_parts
            UNION ALL SELECT h.metric_id, t.metric_id FROM metrics h JOIN metrics t
                ON h.basis = 'family' AND t.metric = h.measure AND (t.model, t.protocol, t.task,
                    t.slice) = (h.model, h.protocol, h.task, h.slice)
        ) USING (metric_id)
    )
    SELECT DISTINCT task, item_slice FROM under JOIN metrics USING (metric_id) WHERE basis NOT IN ('parts', 'family')
"""


def trace(results: Results, reference: str) -> dict[str, Any]:
    about = {"release": {name: results.info[name] for name in ("release_id", "created", "is_partial", "item_limit")}}
    if metric := find_number(results, reference):
        return about | _trace_number(results, metric)
    query = "SELECT 1 FROM signatures WHERE model = $1 UNION SELECT 1 FROM models WHERE model = $1"
    if results.value(query, reference):
        return about | _trace_model(results, reference)
    if example := find_example(results, reference):
        return about | {"kind": "example", "example": example}
    if rejected := results.rows(_REJECTION, reference):
        return about | {"kind": "rejection", "rejection": rejected[0]}
    return about | trace_item(results, find_item(results, reference, "metric id, model or item id"))


def find_number(results: Results, metric_id: str) -> ResultRow | None:
    found = results.rows("FROM numbers JOIN metric_definitions USING (metric) WHERE metric_id = ?", metric_id)
    return found[0] if found else None


def find_item(results: Results, reference: str, wanted: str = "item id") -> str:
    """By any of its ids, an unmistakable start of one, or a bank's own id."""
    queries = (
        "SELECT item_id FROM aliases WHERE alias_id = $1",
        "SELECT DISTINCT item_id FROM item_sources WHERE source_id = $1",
        "SELECT DISTINCT item_id FROM aliases WHERE length($1) >= 6 AND starts_with(alias_id, $1)",
    )
    for query in queries:
        if found := [row["item_id"] for row in results.rows(query, reference)]:
            if len(found) > 1:
                raise UsageError(f'"{reference}" stands for several items: {", ".join(sorted(found)[:8])}')
            return str(found[0])
    raise UsageError(f'"{reference}" is no {wanted} of this release')


def resampling_of(results: Results) -> Resampling:
    return Resampling(*(results.settings["scoring"][name] for name in Resampling._fields))


def recompute(results: Results, metric: ResultRow, rows: list[ResultRow]) -> float | None:
    """The number again, from its rows as the release's lineage view gives them."""
    place = Place(**{column.name: metric[column.name] for column in fields(Place)})
    values, others = (np.array([row[name] for row in rows], float) for name in ("value", "other_value"))
    again = number(metric["metric"], Rows(place, values, others), resampling_of(results))
    return again.value if again else None


def _trace_number(results: Results, metric: ResultRow) -> dict[str, Any]:
    rows = results.rows("FROM metric_rows WHERE metric_id = ? ORDER BY item_id, detail", metric["metric_id"])
    details = [row["detail"] for row in rows]
    if metric["basis"] in ("parts", "family"):
        item_ids, counted = _items_under(results, metric), []
        parts = results.rows("FROM published WHERE metric_id IN (SELECT unnest(?::TEXT[]))", details)
    else:
        item_ids = sorted({row["item_id"] for row in rows if row["item_id"]})
        parts, counted = [], _with_replies(results, metric, rows, item_ids)
    documents = details if metric["basis"] == "funnel" else []
    signed = results.rows("FROM signatures WHERE model = ? AND protocol = ?", metric["model"], metric["protocol"])
    settings = json.loads(signed[0]["settings"]) if signed else {}
    asked_ids = item_ids if "asked" in settings else []  # the prompts are not those of recorded replies
    return {
        "kind": "metric",
        "metric": metric,
        "recomputed": recompute(results, metric, rows),
        "model": _find_model(results, metric["model"]),
        "settings": settings,
        "first_prompt": _first_prompt(results, metric, asked_ids),
        "parts": parts,
        "counted": counted,
        "left_out": _left_out(results, metric),
        "overlaps": _training_lines(results, metric, item_ids),
        "sources": _sources(results, item_ids, documents),
        "example_sources": example_sources(results, metric["protocol"] or "", asked_ids),
    }


def _training_lines(results: Results, metric: ResultRow, item_ids: list[str]) -> list[ResultRow]:
    """Why the items of a `seen` slice are in it."""
    if not metric["item_slice"].startswith(SEEN.prefix):
        return []
    query = 'FROM "overlaps" WHERE model = ? AND item_id IN (SELECT unnest(?::TEXT[])) ORDER BY item_id, path, line'
    return results.rows(query, metric["item_slice"].removeprefix(SEEN.prefix), item_ids)


def _first_prompt(results: Results, metric: ResultRow, item_ids: list[str]) -> ResultRow | None:
    """Tracing an item gives its own."""
    for item_id in item_ids[:1]:
        for asked in prompts_of(results, item_id):
            if asked["protocol"] == metric["protocol"]:
                return asked | {"item_id": item_id}
    return None


def _find_model(results: Results, model: str | None) -> ResultRow | None:
    return next(iter(results.rows("FROM models WHERE model = ?", model)), None)


def _items_under(results: Results, metric: ResultRow) -> list[str]:
    leaves = results.rows(_LEAVES, metric["metric_id"])
    query = "SELECT item_id FROM slices WHERE task = ? AND slice = ?"
    return sorted({row["item_id"] for leaf in leaves for row in results.rows(query, leaf["task"], leaf["item_slice"])})


def _with_replies(results: Results, metric: ResultRow, rows: list[ResultRow], item_ids: list[str]) -> list[ResultRow]:
    query = """
        SELECT item_id, question, answer, list({'path': path, 'page': page, 'line': line} ORDER BY path, page,
            line) AS places
        FROM items JOIN item_sources USING (item_id) JOIN documents USING (document_id)
        WHERE item_id IN (SELECT unnest(?::TEXT[])) GROUP BY ALL
    """
    items = {item["item_id"]: item for item in results.rows(query, item_ids)}
    replies: dict[str, list[ResultRow]] = {}
    query = f"""
        SELECT item_id, model, protocol, output, finish, rotation, sample, option_order FROM {PREDICTIONS}
        WHERE (model = $1 AND protocol = $2) OR (model = $3 AND protocol = $4)
        ORDER BY item_id, (model, protocol) != ($1, $2), rotation, sample
    """
    sides = (metric[name] or "" for name in ("model", "protocol", "other_model", "other_protocol"))
    for reply in results.rows(query, *sides):
        replies.setdefault(reply.pop("item_id"), []).append(reply)
    return [
        {name: row[name] for name in ("item_id", "detail", "value", "other_value")}
        | items.get(row["item_id"], {})
        | {"replies": replies.get(row["item_id"], [])}
        for row in rows
    ]


def _left_out(results: Results, metric: ResultRow) -> dict[str, Any]:
    query = """
        SELECT item_id, CASE WHEN status != 'kept' THEN status WHEN NOT scored THEN 'beyond the limit'
            WHEN $2 IN (SELECT model FROM models WHERE status = 'estimated') THEN 'not in its sample'
            ELSE 'no reply' END AS reason
        FROM items
        WHERE (item_id IN (SELECT item_id FROM item_sources WHERE task = $1) OR $1 NOT IN (SELECT task FROM tasks))
            AND (NOT scored OR ($2 IN (SELECT model FROM models WHERE status IN ('partial', 'estimated'))
                AND item_id NOT IN (SELECT item_id FROM scores WHERE model = $2 AND (protocol = $3
                    OR $1 NOT IN (SELECT task FROM tasks)))))
        ORDER BY ALL
    """
    rejected = "SELECT path, page, line, r.reason FROM rejections r JOIN documents USING (document_id) ORDER BY ALL"
    items = results.rows(query, metric["task"], metric["model"] or "", metric["protocol"] or "")
    return {
        "items": [] if metric["basis"] in BASES else items,  # a reply is paid for whether or not it is scored
        "decisions": results.rows("FROM decisions ORDER BY position"),
        "rejected": results.rows(rejected),
    }


def _sources(results: Results, item_ids: list[str], document_ids: list[str]) -> list[ResultRow]:
    query = """
        WITH copies AS (FROM item_sources WHERE item_id IN (SELECT unnest($1::TEXT[]))), places AS (
            SELECT document_id, page, item_id FROM copies
            UNION SELECT answer_document_id, answer_page, item_id FROM copies
            UNION SELECT unnest($2::TEXT[]), NULL, NULL
        )
        SELECT path, sha256, count(DISTINCT item_id) AS items, list_sort(list_distinct(list(page))) AS pages
        FROM places JOIN documents USING (document_id) GROUP BY ALL ORDER BY path
    """
    return results.rows(query, item_ids, document_ids)


def _trace_model(results: Results, model: str) -> dict[str, Any]:
    """Its headline numbers, and the way back from the first."""
    headlines = results.rows("FROM leaderboard WHERE model = ?", model)
    headlines = headlines or results.rows("FROM primary_scores WHERE model = ? AND slice = 'subset'", model)
    first = headlines and find_number(results, headlines[0]["metric_id"])
    way_back = _trace_number(results, first) if first else {}
    return way_back | {"kind": "model", "model": _find_model(results, model), "headlines": headlines}


def copies_of(results: Results, item_id: str) -> list[ResultRow]:
    query = f"{_COPIES} WHERE item_id = ? ORDER BY merged NULLS FIRST, d.path, page, line"
    return list(map(_with_named_tags, results.rows(query, item_id)))


def _with_named_tags(row: ResultRow) -> ResultRow:
    return row | {"tags": dict(row.get("tags") or ())}


def _about_item(results: Results, table: str, item_id: str) -> list[ResultRow]:
    return results.rows(f'FROM "{table}" WHERE item_id = ? ORDER BY ALL', item_id) if results.has_table(table) else []


def _read_as(results: Results, reply: ResultRow) -> str | None:
    scores = reply["scores"]
    if "sample_answers" in scores:
        return cast("str | None", scores["sample_answers"].split()[reply["sample"]])
    by_first_token = results.protocols.named(reply["protocol"]).reading == "first_token"
    return cast(
        "str | None", scores["first_token"] if by_first_token and "first_token" in scores else scores.get("reading")
    )


def trace_item(results: Results, item_id: str) -> dict[str, Any]:
    query = (
        f"SELECT * EXCLUDE (item_id) FROM {PREDICTIONS} WHERE item_id = ? ORDER BY protocol, model, rotation, sample"
    )
    replies = results.rows(query, item_id)
    scores = {(row["model"], row["protocol"]): row for row in results.rows("FROM scores WHERE item_id = ?", item_id)}
    for reply in replies:
        own = scores.get((reply["model"], reply["protocol"]), {})
        keys = ("model", "protocol", "item_id")
        reply["scores"] = {name: value for name, value in own.items() if value is not None and name not in keys}
        reply["read_as"] = _read_as(results, reply)
        if reply["letter_logprobs"]:  # JSON has no minus infinity
            reply["letter_logprobs"] = [value if value > -np.inf else None for value in reply["letter_logprobs"]]
    return {
        "kind": "item",
        "item": _with_named_tags(results.rows(f"FROM {ITEMS} WHERE item_id = ?", item_id)[0]),
        "copies": copies_of(results, item_id),
        "prompts": prompts_of(results, item_id),
        "replies": replies,
        "responses": results.rows("FROM responses WHERE item_id = ? ORDER BY practitioner", item_id),
        "decisions": results.rows("FROM decisions WHERE item_id = ? ORDER BY position", item_id),
        **{name: _about_item(results, name, item_id) for name in ("suspects", "item_quality", "overlaps")},
    }
