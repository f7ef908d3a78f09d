"""The items that count, after flags and decisions; their slices; and the practitioners' majority on them."""

from collections import Counter
from typing import Annotated

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.code_version import VERSION
from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.files import digest
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.parquet import with_column
from tcmqa.core.text.letters import key_text
from tcmqa.corpus.all_items import asked_items, corpus, current_ids
from tcmqa.corpus.applied_decisions import applied_decisions
from tcmqa.corpus.decisions import Decision, Decisions
from tcmqa.corpus.known_keys import covers, decisions
from tcmqa.formats.format_types import CHOICE_FORMATS
from tcmqa.formats.registry import primary_measure
from tcmqa.study.responses import responses
from tcmqa_schemas import load_sql
from tcmqa_schemas.corpus import (
    Alias,
    AppliedDecision,
    CheckedItem,
    DocumentOutcome,
    Item,
    ItemId,
    ItemSource,
    Problem,
    Response,
    ScoredTask,
    SliceMember,
)
from tcmqa_schemas.results import ModelKey, ProtocolName
from tcmqa_schemas.tables import TableRow, table


@table("majority")
class Majority(TableRow):
    """The practitioners' majority on a choice item that has all its raters"""

    model: ModelKey
    protocol: ProtocolName
    item_id: ItemId
    accuracy: Annotated[float, "1 if most of them gave the key"]
    raters_correct: Annotated[float, "How many gave it"]
    raters: Annotated[float, "How many answered"]


@stage(
    reads=[corpus, responses],
    config=["study.raters", "study.flags_to_exclude"],
    files=[decisions],
    tables=[Item, Response, SliceMember, Majority, ScoredTask, AppliedDecision, CheckedItem, Problem],
    takes_limit=True,
)
def scored_set(
    work: Workbench, corpus: Built, responses: Built, raters: int, flags_to_exclude: int, decisions: Decisions
) -> Output:
    """One row per item, with whether it counts: held, flagged, conflicting and excluded items do not."""
    current, orders = current_ids(corpus), dict(corpus.columns(Alias, "alias_id", "option_order"))
    applied = [(current[decision.item], decision) for decision in decisions.decision if decision.item in current]
    given = responses.table(Response)
    flags = Counter(given.filter(given["flagged"])["item_id"].to_pylist())
    items = _with_status(corpus.table(Item), flags, applied, orders, flags_to_exclude)
    is_asked = pc.is_in(items["item_id"], asked_items(corpus, work.limit, "item_id")["item_id"].combine_chunks())
    items = with_column(items, "scored", pc.and_(is_asked, pc.equal(items["status"], "kept")))
    derived = derive_slices(items, corpus.table(ItemSource), corpus.table(DocumentOutcome), given, raters)
    logged, unknown = applied_decisions(corpus, decisions)
    # A check stays valid after its item is corrected or gone: it is a fact about the extraction.
    checks = [CheckedItem(current.get(check.item, check.item), check.verdict, check.note) for check in decisions.check]
    problems = [Problem(None, "decisions.toml", None, "unknown", reason) for reason in unknown]
    tasks = _tasks(items, derived[SliceMember])
    return Output(
        {**derived, ScoredTask: tasks, AppliedDecision: logged, CheckedItem: checks, Problem: problems},
        {"signature": _signature(items, work.limit)},
    )


def members_of(built: Built, slice_: str) -> pa.Table:
    """The tasks and ids of a slice's items."""
    return built.table(SliceMember).filter(pc.field("slice") == slice_).select(["task", "item_id"])


def _signature(items: pa.Table, limit: int | None) -> str:
    """Of the scored items as they are asked and keyed."""
    scored = items.select(["item_id", "answer", "also_right"]).filter(items["scored"]).to_pydict()
    keys = list(map(key_text, scored["answer"], scored["also_right"]))
    signature = f"tcmqa:{VERSION}|corpus:{digest(scored['item_id'], keys)[:8]}"
    return f"{signature}|limit:{limit}" if limit else signature


def _tasks(items: pa.Table, slices: pa.Table) -> list[ScoredTask]:
    members = slices.filter(pc.field("slice") == "all").join(items.select(["item_id", "format"]), "item_id")
    tasks = []
    for row in members.group_by("task").aggregate([("format", "distinct")]).sort_by("task").to_pylist():
        first, *others = row["format_distinct"]
        format_name = "choice" if others else first
        tasks.append(ScoredTask(row["task"], format_name, primary_measure(first), first in CHOICE_FORMATS))
    return tasks


def _with_status(
    items: pa.Table, flags: Counter[str], decisions: list[tuple[str, Decision]], orders: dict[str, str], enough: int
) -> pa.Table:
    """The last decision on an item holds. Conflicts and doubts are settled in the corpus, not here."""
    last = dict(decisions)
    has_own_key = {item_id for item_id, decision in decisions if decision.answer}
    statuses, answers = items["status"].to_pylist(), items["answer"].to_pylist()
    for row, item_id in enumerate(items["item_id"].to_pylist()):
        decision, counted = last.get(item_id), flags.get(item_id, 0)
        if statuses[row] == "excluded" or (decision and decision.action == "exclude"):
            statuses[row] = "excluded"
            continue
        if decision:
            is_printed_key = statuses[row] == "kept" and item_id not in has_own_key
            # Flags were dismissed for the key that the item had. If its source now prints another, they count again.
            if not is_printed_key or covers(decision, orders[decision.item], [answers[row]]):
                counted = 0 if decision.flags is None else counted - decision.flags
        if counted >= enough:
            statuses[row] = "flagged"
    return with_column(items, "status", statuses)


def derive_slices(
    items: pa.Table, sources: pa.Table, documents: pa.Table, given: pa.Table, raters: int
) -> dict[type[TableRow], pa.Table]:
    inputs = {"corpus_items": items, "item_sources": sources, "documents": documents, "given": given}
    majority = """
        SELECT ? AS model, ? AS protocol, item_id, accuracy, raters_correct, raters FROM subset
        WHERE has_majority ORDER BY item_id
    """
    with duckdb.connect() as db:
        for name, rows in inputs.items():
            db.register(name, rows)
        db.execute(f"SET VARIABLE raters = {raters}; {load_sql('slices')}")
        return {
            Item: db.sql("FROM items ORDER BY item_id").to_arrow_table(),
            Response: db.sql("FROM responses ORDER BY item_id, practitioner").to_arrow_table(),
            SliceMember: db.sql("FROM slices ORDER BY ALL").to_arrow_table(),
            Majority: db.sql(majority, params=[PRACTITIONERS, STUDY_PROTOCOL]).to_arrow_table(),
        }
