"""The solved examples that `shots` draws from. They stay apart from the items, and change nothing about those."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.distinct import distinct_items
from tcmqa.corpus.left_out import rejection_of
from tcmqa.corpus.near_copies import near_copies
from tcmqa.corpus.schema_filter import valid_items
from tcmqa.corpus.valid_record import ValidRecord
from tcmqa_schemas.corpus import Alias, Example, Rejection
from tcmqa_schemas.tables import as_records


@stage(reads=[valid_items, distinct_items], config=["dedup.similarity"], tables=[Example, Rejection])
def examples(work: Workbench, valid_items: Built, distinct_items: Built, similarity: float) -> Output:
    """One row per solved example, from the sources with role = "examples". A copy of an item is none."""
    valid = valid_items.table(ValidRecord)
    records = as_records(ValidRecord, valid.filter(pc.field("is_example")))
    if not records:
        return Output()
    item_ids = dict(distinct_items.columns(Alias, "alias_id", "item_id"))
    originals = _originals(records, valid.filter(~pc.field("is_example")), similarity)
    rejections: list[Rejection] = []
    copies: dict[str, list[ValidRecord]] = defaultdict(list)
    for record in records:
        original = originals.get(record.copy_id, record.copy_id)
        if reason := _why_unfit(record, item_ids.get(original)):
            rejections.append(rejection_of(record, reason, "examples"))
        else:
            copies[original].append(record)
    kept = []
    for first, *others in copies.values():
        if any(_correct_texts(other) != _correct_texts(first) for other in others):
            left_out, reason = [first, *others], "an example whose copies print different keys"
        else:
            left_out, reason = others, "a copy of another example"
            kept.append(_example(first))
        rejections += [rejection_of(record, reason, "examples") for record in left_out]
    return Output({Example: sorted(kept, key=lambda example: example.example_id), Rejection: rejections})


def _originals(records: list[ValidRecord], items: pa.Table, similarity: float) -> dict[str, str]:
    """For a near copy, the id of the item or earlier example that it copies, whichever key it prints."""
    option_sets = pa.array([record.options_id for record in records if record.is_choice], pa.string())
    rivals = items.filter(pc.field("options_id").isin(option_sets))
    worded = [(row["copy_id"], row["options_id"], row["question"]) for row in rivals.to_pylist()]
    worded += [(record.copy_id, record.options_id, record.question) for record in records if record.is_choice]
    return near_copies(worded, similarity)


def _why_unfit(record: ValidRecord, copied_item: str | None) -> str | None:
    if not record.is_choice:
        return "only a choice question can be an example"
    if copied_item:
        return f"an example that is a copy of an item: {copied_item}"
    if record.doubts:
        return f"an example that is in doubt: {'; '.join(record.doubts)}"
    return None


def _correct_texts(record: ValidRecord) -> set[str]:
    return {comparable(record.options[LETTERS.index(letter)]) for letter in record.answer or ""}


def _example(record: ValidRecord) -> Example:
    answer = record.answer or ""
    return Example(
        example_id=record.copy_id,
        task=record.task or "",
        subject=record.subject,
        format="multi_choice" if len(answer) > 1 else record.format or "single_choice",
        question=record.question,
        options=record.options,
        answer=answer,
        explanation=record.explanation,
        document_id=record.document_id,
        page=record.page,
        line=record.line,
        answer_document_id=record.answer_document_id,
    )
