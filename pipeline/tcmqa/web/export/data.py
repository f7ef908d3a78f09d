"""The export's Parquet files, in the formats that a project reads: a bank, recorded outputs and responses."""

import json
import math
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.core.storage.parquet import text_schema
from tcmqa.core.text.letters import LETTERS
from tcmqa.release import public
from tcmqa.release.results import Results

_CORPUS = f"""
    WITH places AS (
        SELECT item_id, task, min(subject) AS subject,
            first({{'path': path, 'page': page, 'line': line}} ORDER BY merged NULLS FIRST) AS place
        FROM item_sources JOIN documents USING (document_id) GROUP BY item_id, task
    )
    SELECT item_id AS id, task, format, withheld, question, options, answer, also_right, explanation, difficulty,
        subject, hints,
        EXISTS (FROM slices s WHERE s.slice = 'hard' AND s.task = places.task AND s.item_id = items.item_id) AS hard,
        place.path AS source_file, place.page AS source_page, place.line AS source_line
    FROM {public.ITEMS} items JOIN places USING (item_id) WHERE scored ORDER BY task, item_id
"""
_OUTPUTS = f"""
    SELECT item_id AS id, protocol, rotation, sample, output, reasoning, finish, input_tokens, output_tokens,
        option_order, letter_logprobs, $score AS score,
        CASE WHEN count(*) OVER (PARTITION BY shard, shard_row) > 1
            THEN 'r' || dense_rank() OVER (ORDER BY shard, shard_row) END AS shared_request,
        CASE WHEN protocol != 'rotation' AND NOT starts_with('{LETTERS}', option_order) AND NOT items.withheld
            THEN [items.options[ascii(letter) - 64] FOR letter IN string_split(option_order, '')] END AS options
    FROM $replies replies JOIN scores USING (model, protocol, item_id) JOIN {public.ITEMS} items USING (item_id)
    WHERE model = ? ORDER BY protocol, item_id, rotation, sample
"""
_TOKENS = pa.list_(pa.struct([("token", pa.string()), ("logprob", pa.float64())]))
_OUTPUT_SCHEMA = text_schema(
    "id protocol output finish",
    rotation=pa.int32(),
    sample=pa.int32(),
    score=pa.float64(),
    options=pa.list_(pa.string()),
    logprobs=_TOKENS,
    reasoning=pa.string(),
    input_tokens=pa.int32(),
    output_tokens=pa.int32(),
    shared_request=pa.string(),
)


def write_corpus(results: Results, path: Path) -> pa.Table:
    table = results.arrow(_CORPUS)
    hints = [json.loads(text or "{}") for text in table["hints"].to_pylist()]
    table = table.drop_columns(["hints"])
    for name, kind in (("asks_for", pa.string()), ("entity_types", pa.list_(pa.string()))):
        table = table.append_column(name, pa.array([hint.get(name) for hint in hints], kind))
    _write(table, path)
    return table


def write_responses(results: Results, path: Path) -> bool:
    """Without flags: those on scored items were dismissed, and would exclude them again."""
    query = f"""
        SELECT practitioner, item_id AS item, given.answer, domains, given.difficulty, seconds
        FROM {public.RESPONSES} given JOIN items USING (item_id) WHERE scored AND given.answer IS NOT NULL ORDER BY ALL
    """
    if table := results.arrow(query):
        _write(table, path)
    return bool(table)


def write_outputs(results: Results, model: str, path: Path) -> None:
    measures = ", ".join(f'scores."{measure}"' for measure in results.measures())
    query = _OUTPUTS.replace("$score", f"coalesce({measures})").replace("$replies", public.replies(results))
    rows = results.rows(query, model)
    _write(pa.Table.from_pylist([row | {"logprobs": _tokens(row)} for row in rows], _OUTPUT_SCHEMA), path)


def _tokens(reply: dict[str, Any]) -> list[dict[str, Any]] | None:
    if reply["letter_logprobs"] is None:
        return None
    by_letter = zip(LETTERS, reply["letter_logprobs"], strict=False)
    tokens = [{"token": letter, "logprob": value} for letter, value in by_letter if value > -math.inf]
    return tokens or [{"token": "", "logprob": -math.inf}]


def _write(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)
