"""The maintainer's own slices. A condition runs where there is nothing but the items."""

import re
import threading
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.conditions import quoting_hint, sealed_connection
from tcmqa.core.config.sections import closest
from tcmqa.core.config.settings import SliceSpec
from tcmqa.core.stage import Workbench, stage, warning
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.workspace import TableFiles, workspace
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import UsageError
from tcmqa.evaluation.scored_set import scored_set
from tcmqa.evaluation.slices.condition_types import check_comparisons, types_of_tags
from tcmqa.evaluation.slices.slice_names import NAMED
from tcmqa.evaluation.slices.tag_columns import tag_columns
from tcmqa_schemas.corpus import DocumentOutcome, Item, ItemSource, Response, SliceMember

SECONDS = 30  # for each condition
# Also of items that are not scored, so that a flag or a limit cannot take a tag away or change its type.
_COPIES = """
    WITH answered AS (SELECT item_id, count(answer) AS raters FROM responses GROUP BY item_id)
    SELECT item_id, s.task, format, question, options, answer, explanation, difficulty,
        coalesce(s.subject, i.subject) AS subject, s.ocr, path AS source, source_id, page, line, number,
        coalesce(raters, 0) AS raters, coalesce(raters, 0) > 0 AS rated, scored, s.tags
    FROM items i JOIN item_sources s USING (item_id) JOIN documents USING (document_id)
    LEFT JOIN answered USING (item_id)
"""
_UNKNOWN_NAME = re.compile(r'(?:Referenced column|Could not find key) "([^"]*)"')


@warning
def every_named_slice_has_items(built: Built, slices: dict[str, SliceSpec]) -> list[str]:
    """Each `where` selects a scored item."""
    filled = set(built.table(SliceMember, "slice")["slice"].unique().to_pylist())
    return [f"[slices.{name}] selects no scored item" for name in slices if NAMED + name not in filled]


@stage(reads=[corpus, scored_set], config=["slices"], tables=[SliceMember], checks=[every_named_slice_has_items])
def named_slices(work: Workbench, corpus: Built, scored_set: Built, slices: dict[str, SliceSpec]) -> Output:
    """One row per scored item and [slices.NAME] whose condition holds for one of its printed copies."""
    if not slices or not scored_set.count(Item):
        return Output()
    files: TableFiles = {record: scored_set.paths(record) for record in (Item, Response)}
    files |= {record: corpus.paths(record) for record in (ItemSource, DocumentOutcome)}
    with workspace(work.cache, files) as db:
        copies = db.sql(_COPIES).to_arrow_table()
    return Output({SliceMember: select(copies, slices)})


def select(copies: pa.Table, slices: dict[str, SliceSpec]) -> pa.Table:
    """Raises one error for all the conditions that fail."""
    tags = tag_columns(copies["tags"])
    fields = copies.drop_columns(["tags", "scored"])
    if tags:
        fields = fields.append_column("tags", pa.StructArray.from_arrays(list(tags.values()), list(tags)))
    for name in tags:
        if name.lower() not in fields.column_names:
            fields = fields.append_column(name, tags[name])
    members, faults = [], []
    with sealed_connection() as db:
        db.from_arrow(fields.filter(copies["scored"])).create("items")
        for name, spec in slices.items():
            try:
                chosen = _chosen(db, spec.where)
            except (duckdb.Error, UsageError) as error:
                faults.append(f"slices.{name}.where: {_explained(error, spec.where, fields, tags)}")
                continue
            members.append(chosen.append_column("slice", pa.repeat(NAMED + name, len(chosen))))
    if faults:
        raise UsageError("tcmqa.toml: " + "\n".join(faults))
    return pa.concat_tables(members)


def _chosen(db: Any, where: str) -> pa.Table:
    check_comparisons(db, where)
    timer = threading.Timer(SECONDS, db.interrupt)
    timer.start()
    try:
        judged = db.sql(f"SELECT task, item_id, ({where}\n) AS holds FROM items").to_arrow_table()
    finally:
        timer.cancel()
    if judged["holds"].type != pa.bool_():
        raise UsageError("it is no condition, since it gives other values than true and false")
    chosen = judged.filter(pc.field("holds")).group_by(["task", "item_id"]).aggregate([])
    return chosen.sort_by([("task", "ascending"), ("item_id", "ascending")])


def _explained(error: Exception, where: str, fields: pa.Table, tags: dict[str, pa.Array]) -> str:
    if isinstance(error, duckdb.InterruptException):
        return f"it ran for more than {SECONDS} seconds"
    unknown = _UNKNOWN_NAME.search(str(error))
    if isinstance(error, UsageError) or not (unknown or '"tags"' in str(error)):
        return ". ".join([_cause(error), *types_of_tags(where, tags, fields["source"])])
    name, names = unknown[1] if unknown else "tags", fields.column_names
    hint = f'. Did you mean "{meant}"?' if (meant := closest(name, names)) else f"{quoting_hint(where)}."
    known = ", ".join(field for field in names if field not in (*tags, "tags"))
    return f'no field or tag is named "{name}"{hint} The fields are {known}; the tags are {", ".join(tags) or "none"}'


def _cause(error: Exception) -> str:
    said = str(error).partition("\n")[0]
    if isinstance(error, duckdb.BinderException | duckdb.ConversionException):
        return f"its values do not fit together ({said.partition('Error: ')[2].partition('. ')[0]})"
    return said
