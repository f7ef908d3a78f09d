"""The release's main tables, as DuckDB assets."""

import shlex
from collections.abc import Iterator
from typing import Any

import dagster as dg

from tcmqa.core.code_version import code_hash
from tcmqa.release.publication import release
from tcmqa.release.results import LATEST, Results
from tcmqa.web.export.table_formats import markdown_text
from tcmqa_assets import history, metadata
from tcmqa_assets.jobs import PUBLISHED_TABLES
from tcmqa_assets.resources import ProjectResource
from tcmqa_assets.stages import built_for
from tcmqa_schemas.corpus import Item, ItemSource, Rejection
from tcmqa_schemas.results import LeaderboardRow, PublishedNumber
from tcmqa_schemas.tables import TableRow

_VIEWER = "http://127.0.0.1:8700"
_FIRST = f"LIMIT {metadata.PREVIEW_ROWS}"
# The others are previewed by their first rows. `{columns}` stands for the table's own.
_PREVIEWS: dict[type[TableRow], str] = {
    LeaderboardRow: "SELECT metric_id, * EXCLUDE (metric_id) FROM leaderboard",
    PublishedNumber: f"SELECT {{columns}} FROM metrics ORDER BY (slice, metric) != ('all', 'accuracy'), model {_FIRST}",
    Item: f"""
        SELECT d.path AS file, s.page, i.* FROM (FROM items {_FIRST}) i JOIN item_sources s USING (item_id)
        JOIN documents d USING (document_id) WHERE s.merged IS NULL ORDER BY item_id""",
    **{
        record: f"SELECT path AS file, t.* FROM (SELECT {{columns}} FROM {record.table_name} {_FIRST}) t "
        "JOIN documents USING (document_id)"
        for record in (ItemSource, Rejection)
    },
}
_SPECS = [
    dg.AssetSpec(
        key,
        deps=[release.name],
        description=f"The table `{record.table_name}` of results/latest.duckdb. One row: {record.__doc__}.",
        group_name="published",
        kinds={"duckdb"},
        skippable=True,
        code_version=code_hash(),
        metadata={"dagster/column_schema": metadata.column_schema(record), "dagster/table_name": record.table_name},
    )
    for key, record in PUBLISHED_TABLES.items()
]


@dg.multi_asset(specs=_SPECS, can_subset=True)
def published_tables(context: dg.AssetExecutionContext, project: ProjectResource) -> Iterator[Any]:
    with project.opened(context) as opened:
        try:
            built = built_for(context, opened, release)
        finally:
            history.catch_up(context, opened, project.recorded)
        if built.facts["name"] != LATEST:  # a trial run, which leaves these tables as they are
            return
        with Results(opened.root, built.facts["name"]) as results:
            for key in sorted(context.selected_asset_keys):
                yield _materialised(results, key, {history.INPUT_VERSION + release.name: built.fingerprint})


def _materialised(results: Results, key: dg.AssetKey, tags: dict[str, str]) -> dg.MaterializeResult[None]:
    record = PUBLISHED_TABLES[key]
    name, columns = record.table_name, ", ".join(f'"{name}"' for name in metadata.previewed_columns(record))
    preview = results.rows(_PREVIEWS.get(record, f"SELECT {{columns}} FROM {name} {_FIRST}").format(columns=columns))
    preview = preview if record is LeaderboardRow else metadata.narrowed(preview)
    shown = metadata.of_table(record, results.value(f"SELECT count(*) FROM {name}"), preview)
    if record is LeaderboardRow:
        shown |= _ways_to_the_pages(results, preview)
    version = results.value(f"SELECT left(md5(coalesce(sum(hash(t)), 0)::TEXT), 16) FROM {name} t")
    shown["partial_run"] = bool(results.info["is_partial"])
    return dg.MaterializeResult(asset_key=key, metadata=shown, data_version=dg.DataVersion(version), tags=tags)


def _ways_to_the_pages(results: Results, board: list[dict[str, Any]]) -> metadata.Metadata:
    options = f"--project {shlex.quote(str(results.root))}"
    score = "Score (PARTIAL RUN)" if results.info["is_partial"] else "Score"
    lines = [f"| Task | Protocol | Rank | Model | {score} |", "|---|---|---|---|---|"]
    for row in board:
        cells = [markdown_text(row[name] or "") for name in ("task", "protocol", "rank", "model")]
        lines.append(f"| {' | '.join(cells)} | [{row['value']:.1%}]({_VIEWER}/metric/{row['metric_id']}) |")
    return {
        "trace a number": f"tcmqa trace METRIC_ID {options}",
        "start the viewer": f"tcmqa view {options}",
        "open a number in the viewer": dg.MetadataValue.md("\n".join(lines)),
    }
