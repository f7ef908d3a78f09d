"""The corpus as a whole, which is all that later stages know of the sources."""

from collections import Counter

import pyarrow as pa

from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.corpus.distinct import distinct_items
from tcmqa.corpus.earlier_ids import EarlierText
from tcmqa.corpus.examples import examples
from tcmqa.corpus.left_out import with_rejection_ids
from tcmqa.corpus.recognition import recognition_items
from tcmqa.corpus.schema_filter import valid_items
from tcmqa.extraction.extracted_records import extracted_records
from tcmqa_schemas.corpus import Alias, DocumentOutcome, Example, Item, ItemSource, LapsedId, Rejection
from tcmqa_schemas.tables import TableRow


@stage(
    reads=[extracted_records, valid_items, distinct_items, examples, recognition_items],
    tables=[Item, ItemSource, Alias, EarlierText, LapsedId, Example, Rejection, DocumentOutcome],
)
def corpus(
    work: Workbench,
    extracted_records: Built,
    valid_items: Built,
    distinct_items: Built,
    examples: Built,
    recognition_items: Built,
) -> Output:
    """One row per item that models are asked, printed or derived, with the places of its copies."""

    def with_derived(printed: Built, record: type[TableRow]) -> pa.Table:
        return pa.concat_tables([printed.table(record), recognition_items.table(record)])

    later_rejections = [*recognition_items.rows(Rejection), *examples.rows(Rejection)]
    paths = dict(extracted_records.columns(DocumentOutcome, "document_id", "path"))
    return Output(
        {
            Item: with_derived(distinct_items, Item).sort_by("item_id"),
            ItemSource: with_derived(distinct_items, ItemSource),
            Alias: with_derived(distinct_items, Alias),
            EarlierText: distinct_items.table(EarlierText),
            LapsedId: distinct_items.table(LapsedId),
            Example: examples.table(Example),
            Rejection: [*valid_items.rows(Rejection), *with_rejection_ids(later_rejections, paths)],
            DocumentOutcome: extracted_records.table(DocumentOutcome),
        },
        {"encoder": recognition_items.facts.get("encoder")},
    )


def current_ids(corpus: Built) -> dict[str, str]:
    """For each id that was ever valid, the one that its item has after better readings, corrections and merges."""
    return dict(corpus.columns(Alias, "alias_id", "item_id"))


def asked_items(corpus: Built, limit: int | None, *columns: str) -> pa.Table:
    """All, since dismissing a flag should cost no inference; or under a limit, a fixed sample of each task."""
    items = corpus.table(Item, *columns)
    if not limit:
        return items
    taken: Counter[str] = Counter()
    rows = []
    # Ids are hashes, so the first are a random sample, and a larger limit extends a smaller one.
    for row, (task, status) in enumerate(corpus.columns(Item, "task", "status")):
        if status == "kept" and taken[task] < limit:
            taken[task] += 1
            rows.append(row)
    return items.take(pa.array(rows, pa.int64()))
