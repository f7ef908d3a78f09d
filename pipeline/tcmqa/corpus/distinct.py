"""Merge copies into distinct items, keeping every copy's place and why it merged."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from tcmqa.config.settings import Dedup
from tcmqa.corpus.copies import Copy, arranged_copies
from tcmqa.corpus.decisions import Decision
from tcmqa.corpus.identity import followed_by
from tcmqa.corpus.known_keys import covers, decisions_with_keys
from tcmqa.corpus.near_copies import near_copies
from tcmqa.corpus.option_orders import OptionOrders, orders_path
from tcmqa.corpus.validation import valid_items
from tcmqa.errors import UsageError
from tcmqa.formats.registry import encode_answer, open_formats
from tcmqa.project import Project, step
from tcmqa.storage.files import file_hash, remove
from tcmqa.storage.parquet import text_schema
from tcmqa.storage.stages import Output, Stage
from tcmqa.text.letters import LETTERS, parse_letters, remap
from tcmqa.text.normalise import comparable

_TEXTS = pa.list_(pa.string())
ITEMS = text_schema(
    "item_id task format question answer explanation difficulty subject hints status derived_from",
    options=_TEXTS,
    warnings=_TEXTS,
    ocr=pa.bool_(),
    hard=pa.bool_(),
)
ALIASES = text_schema("alias_id item_id option_order")
_PLACE = ["document_id", "source_id", "number", "page", "line", "boxes", "extractor", "ocr", "task", "subject"]
_ANSWER_PLACE = ["answer_document_id", "answer_page", "answer_line", "answer_boxes"]
_MERGING = text_schema("item_id option_order printed_answer printed_question merged")


@step
def distinct_items(project: Project) -> Stage:
    valid = valid_items(project)
    corrections = [decision for decision in decisions_with_keys(project) if decision.action == "correct"]
    pins = orders_path(project)
    inputs = {
        "valid": valid.fingerprint,
        "corrections": [decision.model_dump(exclude={"reason", "flags"}) for decision in corrections],
        "dedup": project.config.dedup.model_dump(),
    }

    def build() -> Output:
        orders = OptionOrders(project)
        tables = merge_copies(valid.table("valid"), orders, corrections, project.config.dedup)
        orders.save()
        return Output(tables, {"orders": file_hash(pins)})

    stage = project.stage("distinct_items", inputs, build)
    if not pins.exists() or stage.facts["orders"] != file_hash(pins):
        remove(stage.folder)
        stage = project.stage("distinct_items", inputs, build)
    return stage


def merge_copies(
    valid: pa.Table, orders: OptionOrders, corrections: list[Decision], dedup: Dedup
) -> dict[str, pa.Table]:
    copies, retired = arranged_copies(valid, orders, corrections)
    groups: dict[str, list[Copy]] = defaultdict(list)
    for copy in sorted(copies, key=lambda copy: copy.ocr):  # a text layer's wording is preferred to OCR's
        groups[copy.copy_id].append(copy)
    aliases = {item_id: (item_id, LETTERS[: len(group[0].options)]) for item_id, group in groups.items()}
    for item_id, leader in _near(groups, dedup).items():
        for copy in groups.pop(item_id):
            aliases[item_id] = (leader, copy.rearrange(groups[leader][0].arrangement))
            groups[leader].append(copy)
    for old, (new, move) in retired.items():
        aliases.setdefault(old, (aliases[new][0], followed_by(move, aliases[new][1])))
    extras = {
        name: valid[name].to_pylist() for name in ("format", "explanation", "difficulty", "subject", "warnings", "hard")
    }
    items = {item_id: _item(item_id, groups[item_id], extras) for item_id in sorted(groups)}
    for decision in corrections:
        if decision.answer and decision.item in aliases:
            item_id, order = aliases[decision.item]
            _correct_key(items[item_id], groups[item_id], decision, order)
    for item in items.values():
        if item["options"] and (len(item["answer"]) > 1 or not item["format"]):
            item["format"] = "multi_choice" if len(item["answer"]) > 1 else "single_choice"
    return {
        "items": pa.Table.from_pylist(list(items.values()), ITEMS),
        "item_sources": _sources(valid, groups),
        "aliases": pa.table(
            [list(aliases), *([target[at] for target in aliases.values()] for at in (0, 1))], schema=ALIASES
        ),
    }


def _near(groups: dict[str, list[Copy]], dedup: Dedup) -> dict[str, str]:
    if not dedup.near:
        return {}
    agreed = [group[0] for group in groups.values() if group[0].options and not _disagree(group)]
    agreed.sort(key=lambda copy: (copy.ocr, copy.copy_id))
    return near_copies(((c.copy_id, (c.options_id, c.correct), c.question) for c in agreed), dedup.similarity)


def _disagree(group: list[Copy]) -> bool:
    if len(group) == 1:
        return False
    if not group[0].options:
        return len({comparable(copy.answer) for copy in group}) > 1
    # By text, since an item may print the same option twice.
    return len({tuple(sorted(comparable(c.options[LETTERS.index(x)]) for x in c.answer)) for c in group}) > 1


def _item(item_id: str, group: list[Copy], extras: dict[str, list[Any]]) -> dict[str, Any]:
    first = group[0]
    item = {name: next(filter(None, (values[copy.row] for copy in group)), None) for name, values in extras.items()}
    warnings = list(extras["warnings"][first.row])
    if len({comparable(option) or option for option in first.options}) < len(first.options):
        warnings.append("it repeats an option")
    return item | {
        "item_id": item_id,
        "task": first.task,
        "question": first.question,
        "options": first.options,
        "answer": first.answer,
        "hints": first.hints,
        "status": "conflict" if _disagree(group) else "kept",
        "warnings": warnings,
        "ocr": first.ocr,
        "hard": bool(item["hard"]),
    }


def corrected_answer(item: dict[str, Any], answer: str, order: str) -> str | None:
    """A maintainer's answer in its stored form; None if the item cannot have it."""
    if not item["options"]:
        gold = open_formats()[item["format"]].gold(answer)
        return encode_answer(item["format"], gold) if gold else None
    letters = parse_letters(answer)
    return remap(letters, order) if letters and LETTERS.index(letters[-1]) < len(order) else None


def _correct_key(item: dict[str, Any], copies: list[Copy], decision: Decision, order: str) -> None:
    answer = corrected_answer(item, decision.answer or "", order)
    if not answer:
        raise UsageError(f'decisions.toml: "{decision.answer}" cannot be the answer of item {decision.item}')
    is_settled = covers(decision, order, {copy.answer for copy in copies} - {answer})
    item["answer"], item["status"] = answer, "kept" if is_settled else "conflict"


def _sources(valid: pa.Table, groups: dict[str, list[Copy]]) -> pa.Table:
    printed = valid["question"].to_pylist()
    rows: list[Any] = [None] * len(valid)
    for item_id, group in groups.items():
        for copy in group:
            merged = None if copy is group[0] else "exact" if copy.copy_id == item_id else "near"
            wording = printed[copy.row] if printed[copy.row] != group[0].question else None
            rows[copy.row] = (item_id, copy.order, copy.answer, wording, merged)
    table = valid.select(_PLACE + _ANSWER_PLACE)
    for at, name in enumerate(_MERGING.names):
        table = table.append_column(name, pa.array([row[at] for row in rows], pa.string()))
    return table
