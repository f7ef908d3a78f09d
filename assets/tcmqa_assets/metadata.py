"""What the UI shows of a table: its columns, its size and its first rows."""

from collections.abc import Sequence
from typing import Any, cast

import dagster as dg
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tcmqa.core.project import Project
from tcmqa.core.stage import Stage
from tcmqa.core.storage.outputs import Built
from tcmqa.corpus.all_items import corpus
from tcmqa.readers.documents.catalogue import Listed, documents
from tcmqa_schemas.corpus import ItemSource
from tcmqa_schemas.spans import SPANS
from tcmqa_schemas.tables import BOXES, TableRow, public_columns

PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 9
_PREVIEW_CHARACTERS = 80
Metadata = dict[str, Any]


def column_schema(record: type[TableRow]) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(c.name, str(c.type), c.description) for c in public_columns(record)])


def previewed_columns(record: type[TableRow]) -> list[str]:
    return [column.name for column in public_columns(record) if column.type not in (BOXES, SPANS)]


def as_text_table(rows: Sequence[dict[str, Any]], width: int = _PREVIEW_CHARACTERS) -> dg.MetadataValue:
    """A table, not Markdown, so that a document's text stays text."""
    records = [dg.TableRecord({name: _cell(value, width) for name, value in row.items()}) for row in rows]
    names = rows[0] if rows else ["(no rows)"]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in names]))


def _cell(value: Any, width: int) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list):
        value = " | ".join(map(str, value))
    text = "" if value is None else str(value).encode(errors="replace").decode()
    return text if len(text) <= width else text[: width - 1] + "…"


def narrowed(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """To the first columns that hold something, since the UI squeezes a wide table until it cannot be read."""
    names = [name for name in (rows[0] if rows else ()) if any(row[name] not in (None, []) for row in rows)]
    return [{name: row[name] for name in names[:_PREVIEW_COLUMNS]} for row in rows]


def of_table(record: type[TableRow], count: int, preview: Sequence[dict[str, Any]]) -> Metadata:
    return {
        "dagster/row_count": count,
        "dagster/column_schema": column_schema(record),
        "preview": as_text_table(preview),
    }


def of_stage(project: Project, stage: Stage, built: Built) -> Metadata:
    """Its first table is the asset's own; each other one that has rows is shown under its name."""
    first, *others = stage.tables
    metadata = of_table(first, built.count(first), _preview(project, built, first))
    for record in filter(built.count, others):
        name = record.table_name
        metadata[name] = built.count(record)
        metadata[f"{name}: columns"] = column_schema(record)
        metadata[f"{name}: preview"] = as_text_table(_preview(project, built, record))
    return metadata | ({"partial_run": bool(project.limit)} if stage.is_limited else {})


def _preview(project: Project, built: Built, record: type[TableRow]) -> list[dict[str, Any]]:
    """Each row that is about an item or a document starts with its place."""
    rows = _first_rows(built, record)
    if rows and "item_id" in rows[0] and "document_id" not in rows[0]:
        holder = built if built.paths(ItemSource) else corpus(project)
        copies = holder.table(ItemSource, "item_id", "document_id", "page", "merged")
        wanted = copies.filter(
            pc.field("item_id").isin([row["item_id"] for row in rows]) & pc.field("merged").is_null()
        )
        places = {copy["item_id"]: copy for copy in wanted.drop_columns(["merged"]).to_pylist()}
        nowhere = {"document_id": None, "page": None}
        rows = [nowhere | places.get(row["item_id"], {}) | row for row in rows]
    if rows and "document_id" in rows[0] and "path" not in rows[0]:
        paths = dict(documents(project).columns(Listed, "document_id", "path"))
        rows = [{"file": paths.get(row.pop("document_id")), **row} for row in rows]
    return narrowed(rows)


def _first_rows(built: Built, record: type[TableRow]) -> list[dict[str, Any]]:
    columns = None if record.has_more_columns else previewed_columns(record)
    for path in built.paths(record):
        with pq.ParquetFile(path) as file:
            if file.metadata.num_rows:
                return cast("list[dict[str, Any]]", next(file.iter_batches(PREVIEW_ROWS, columns=columns)).to_pylist())
    return []
