"""Merge copies into distinct items, keeping every copy's place and why it merged."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.settings import Dedup
from tcmqa.core.stage import Workbench, blocking, stage
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import with_column
from tcmqa.core.text.letters import LETTERS, key_text, parse_letters, remap
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.clusters import clusters
from tcmqa.corpus.copies import Copy, arranged_copies, correct_texts, witnesses
from tcmqa.corpus.decisions import Decision, PairDecision
from tcmqa.corpus.earlier_ids import EarlierIds, EarlierText
from tcmqa.corpus.known_keys import corrections, covers, pairs
from tcmqa.corpus.merges import disagree, merged
from tcmqa.corpus.option_orders import OptionOrders
from tcmqa.corpus.schema_filter import valid_items
from tcmqa.corpus.valid_record import ValidRecord
from tcmqa.errors import UsageError
from tcmqa.formats.registry import encode_answer, open_formats
from tcmqa_schemas.corpus import Alias, Item, ItemSource, LapsedId

# An item takes each of these from the first of its copies that has it.
_FROM_ANY_COPY = ("format", "explanation", "difficulty", "subject", "hard", "tags")
KEYS_DIFFER = "its copies print different keys"


@blocking
def every_item_has_a_source(built: Built) -> list[str]:
    """Each item has a place in a source file."""
    items = built.table(Item, "item_id")["item_id"]
    is_placed = pc.is_in(items, built.table(ItemSource, "item_id")["item_id"].combine_chunks())
    return [f"item {item_id} has no source" for item_id in items.filter(pc.invert(is_placed)).to_pylist()]


@stage(
    reads=[valid_items],
    config=["dedup"],
    files=[corrections, pairs],
    tables=[Item, ItemSource, Alias, EarlierText, LapsedId],
    checks=[every_item_has_a_source],
)
def distinct_items(
    work: Workbench, valid_items: Built, dedup: Dedup, corrections: list[Decision], pairs: list[PairDecision]
) -> Output:
    """One row per distinct item, after merging copies and applying corrections. Every copy keeps its place."""
    valid, orders = valid_items.table(ValidRecord).filter(~pc.field("is_example")), OptionOrders(work)
    copies = arranged_copies(valid, orders)
    earlier = EarlierIds(work, valid, copies)
    retired, on_keys = correct_texts(copies, orders, corrections, earlier.carried())
    orders.save()
    earlier.save(copies)
    groups, aliases, duplicates = merged(copies, retired, dedup, pairs)
    extras = valid.select([*_FROM_ANY_COPY, "warnings", "also_right", "repaired_from"]).to_pydict()
    items = {item_id: _item(item_id, groups[item_id], extras) for item_id in sorted(groups)}
    _settle(items, groups, aliases, on_keys)
    for item_id in duplicates:
        items[item_id].status, items[item_id].doubts = "excluded", []
    worded = (
        (item_id, item.question, groups[item_id][0].options_id if item.options else "")
        for item_id, item in items.items()
    )
    for item_id, cluster in clusters(worded).items():
        items[item_id].cluster = cluster
    return Output(
        {
            Item: list(items.values()),
            ItemSource: _sources(valid, groups, aliases),
            Alias: list(aliases.values()),
            EarlierText: earlier.texts(aliases),
            LapsedId: earlier.lapsed(aliases),
        }
    )


def _settle(
    items: dict[str, Item], groups: dict[str, list[Copy]], aliases: dict[str, Alias], corrections: list[Decision]
) -> None:
    """Give each item its last key, format and status."""
    released = set()
    for decision in corrections:
        if alias := aliases.get(decision.item):
            item, copies = items[alias.item_id], witnesses(groups[alias.item_id])
            if decision.answer:
                _correct_key(item, copies, decision, alias.option_order)
            if _releases(decision, alias.option_order, item, copies):
                released.add(item.item_id)
    for item in items.values():
        if item.item_id not in released:
            _hold_if_doubted(item, groups[item.item_id])
        if item.options and len(item.answer) > 1:
            item.format = "multi_choice"
        elif item.also_right:
            item.format = "single_choice"


def _item(item_id: str, group: list[Copy], extras: dict[str, list[Any]]) -> Item:
    def of_any_copy(name: str, copies: list[Copy] = group) -> Any:
        return next(filter(None, (extras[name][copy.row] for copy in copies)), None)

    first = group[0]
    answer = witnesses(group)[0].answer
    either = next(
        (c.answer + remap(extras["also_right"][c.row], c.order) for c in group if extras["also_right"][c.row]), ""
    )
    warnings = list(extras["warnings"][first.row])
    if len({comparable(option) or option for option in first.options}) < len(first.options):
        warnings.append("it repeats an option")
    return Item(
        item_id=item_id,
        task=first.task,
        format=of_any_copy("format", witnesses(group)) or "single_choice",
        question=first.question,
        options=first.options,
        answer=answer,
        explanation=of_any_copy("explanation", witnesses(group)),
        difficulty=of_any_copy("difficulty"),
        status="conflict" if disagree(group) else "kept",
        scored=None,
        subject=of_any_copy("subject"),
        hints=first.hints,
        warnings=warnings,
        ocr=first.ocr,
        hard=bool(of_any_copy("hard")),
        tags=of_any_copy("tags") or [],
        also_right=either.replace(answer, "") if answer in list(either) else "",
        repaired=bool(extras["repaired_from"][first.row]),
    )


def corrected_answer(format_name: str, answer: str, order: str) -> str | None:
    """A maintainer's answer in its stored form; None if the item cannot have it."""
    if not order:
        gold = open_formats()[format_name].gold(answer)
        return encode_answer(format_name, gold) if gold else None
    letters = parse_letters(answer)
    return remap(letters, order) if letters and LETTERS.index(letters[-1]) < len(order) else None


def _correct_key(item: Item, copies: list[Copy], decision: Decision, order: str) -> None:
    answer = corrected_answer(item.format, decision.answer or "", order)
    if not answer or not set(decision.also_right) <= set(LETTERS[: len(order)]):
        given = key_text(decision.answer or "", decision.also_right)
        raise UsageError(f'decisions.toml: "{given}" cannot be the answer of item {decision.item}')
    is_settled = covers(decision, order, {copy.answer for copy in copies} - {answer})
    item.answer, item.status = answer, "kept" if is_settled else "conflict"
    item.also_right = remap(decision.also_right, order)


def _doubts(copies: list[Copy]) -> list[str]:
    return list(dict.fromkeys(doubt for copy in witnesses(copies) for doubt in copy.doubts))


def _releases(decision: Decision, order: str, item: Item, copies: list[Copy]) -> bool:
    """Whether its author knew every doubt, and every key but one that they gave themselves."""
    printed = {copy.answer for copy in copies} - ({item.answer} if decision.answer else set())
    return set(_doubts(copies)) <= set(decision.doubts) and covers(decision, order, printed)


def _hold_if_doubted(item: Item, copies: list[Copy]) -> None:
    if doubts := _doubts(copies):
        item.doubts = [*doubts, KEYS_DIFFER] if item.status == "conflict" else doubts
        item.status = "held"


def _sources(valid: pa.Table, groups: dict[str, list[Copy]], aliases: dict[str, Alias]) -> pa.Table:
    printed = valid["question"].to_pylist()
    rows: list[Any] = [None] * len(valid)
    for item_id, group in groups.items():
        for copy in group:
            how = aliases[copy.copy_id].merged or "exact"
            wording = printed[copy.row] if printed[copy.row] != group[0].question else None
            rows[copy.row] = (item_id, copy.order, copy.answer, wording, None if copy is group[0] else how)
    for at, name in enumerate(("item_id", "option_order", "printed_answer", "printed_question", "merged")):
        valid = with_column(valid, name, [row[at] for row in rows])
    return valid
