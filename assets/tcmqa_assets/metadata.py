"""What the UI shows of a materialised table."""

from typing import Any

import dagster as dg

from tcmqa.storage.stages import Stage

_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 80


def shown(stage: Stage, table: str, columns: str, **facts: Any) -> dg.MaterializeResult:
    others = {name: count for name, count in stage.counts.items() if name != table}
    return materialised(stage.counts[table], stage.head(table, columns.split(), _PREVIEW_ROWS), **others | facts)


def materialised(count: int, rows: list[dict[str, Any]], **facts: Any) -> dg.MaterializeResult:
    """The preview is a table, not Markdown, so that a document's text stays text."""
    records = [
        dg.TableRecord({name: str(value)[:_PREVIEW_CHARACTERS] for name, value in row.items()})
        for row in rows[:_PREVIEW_ROWS]
    ]
    schema = dg.TableSchema([dg.TableColumn(name) for name in (rows[0] if rows else ["(no rows)"])])
    return dg.MaterializeResult(
        metadata={"dagster/row_count": count, "preview": dg.MetadataValue.table(records, schema), **facts}
    )
