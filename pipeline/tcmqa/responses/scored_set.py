"""The items that count, after flags and decisions; their slices; and the practitioners' majority on them."""

from collections import Counter
from typing import Any

import duckdb
import pyarrow as pa

from tcmqa.config.settings import PRACTITIONERS
from tcmqa.corpus import corpus
from tcmqa.corpus.decisions import Decision, load_decisions
from tcmqa.corpus.known_keys import covers, decisions_with_keys
from tcmqa.corpus.limiting import asked_items
from tcmqa.extraction import extracted_records
from tcmqa.project import Project, step
from tcmqa.responses.collecting import PROBLEMS, responses
from tcmqa.storage.parquet import text_schema, with_column
from tcmqa.storage.stages import Output, Stage
from tcmqa_schemas import load_sql

STUDY_PROTOCOL = "study"
_DECISIONS = text_schema("item_id action answer reason", position=pa.int32(), corrects_text=pa.bool_())
_CHECKS = text_schema("item_id verdict note")


@step
def scored_set(project: Project) -> Stage:
    items, answered, decided = corpus(project), responses(project), load_decisions(project)
    documents = extracted_records(project)
    study = project.config.study
    inputs = {
        "items": items.fingerprint,
        "documents": documents.hashes["documents"],
        "responses": answered.hashes["responses"],
        "decisions": (decided.model_dump(), [decision.keys for decision in decisions_with_keys(project)]),
        "study": (study.raters, study.flags_to_exclude),
    }

    def build() -> Output:
        aliases = items.table("aliases").to_pydict()
        current = dict(zip(aliases["alias_id"], aliases["item_id"], strict=True))
        decisions = [(current[d.item], d) for d in decisions_with_keys(project) if d.item in current]
        orders = dict(zip(aliases["alias_id"], aliases["option_order"], strict=True))
        given = answered.table("responses").drop_columns(["reason"])  # free text may name people
        flags = Counter(given.filter(given["flagged"])["item_id"].to_pylist())
        table = _with_status(items.table("items"), flags, decisions, orders, study.flags_to_exclude)
        asked = set(asked_items(project, ["item_id"])["item_id"].to_pylist())
        states = zip(table["item_id"].to_pylist(), table["status"].to_pylist(), strict=True)
        table = table.append_column(
            "scored", pa.array([status == "kept" and id_ in asked for id_, status in states], pa.bool_())
        )
        stale = [decision.item for decision in decided.decision if decision.item not in current]
        problems = [
            {"origin": "decisions.toml", "kind": "unknown", "reason": f"no item has the id {item}"} for item in stale
        ]
        logged = [
            decision.model_dump()
            | {"item_id": item_id, "position": at, "corrects_text": bool(decision.question or decision.options)}
            for at, (item_id, decision) in enumerate(decisions, 1)
        ]
        # A check stays valid after its item is corrected or gone: it is a fact about the extraction.
        checks = [check.model_dump() | {"item_id": current.get(check.item, check.item)} for check in decided.check]
        return Output(
            derive_slices(table, items.table("item_sources"), documents.table("documents"), given, study.raters)
            | {
                "decisions": pa.Table.from_pylist(logged, _DECISIONS),
                "checks": pa.Table.from_pylist(checks, _CHECKS),
                "problems": pa.Table.from_pylist(problems, PROBLEMS),
            },
        )

    return project.limited_stage("scored_set", inputs, build)


def _with_status(
    items: pa.Table, flags: Counter[str], decisions: list[tuple[str, Decision]], orders: dict[str, str], enough: int
) -> pa.Table:
    """The last decision on an item holds. None of them settles a conflict here: that takes a named answer."""
    last = dict(decisions)
    has_own_key = {item_id for item_id, decision in decisions if decision.answer}
    statuses, answers = items["status"].to_pylist(), items["answer"].to_pylist()
    for row, item_id in enumerate(items["item_id"].to_pylist()):
        decision, counted = last.get(item_id), flags.get(item_id, 0)
        if decision and decision.action == "exclude":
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
) -> dict[str, Any]:
    with duckdb.connect() as db:
        for name, table in {
            "corpus_items": items,
            "item_sources": sources,
            "documents": documents,
            "given": given,
        }.items():
            db.register(name, table)
        db.execute(f"SET VARIABLE raters = {raters}; {load_sql('slices')}")
        majority = (
            "SELECT ? AS model, ? AS protocol, item_id, accuracy, raters_correct, raters FROM subset ORDER BY item_id"
        )
        return {
            "items": db.sql("FROM items ORDER BY item_id").to_arrow_table(),
            "responses": db.sql("FROM responses ORDER BY item_id, practitioner").to_arrow_table(),
            "slices": db.sql("FROM slices ORDER BY ALL").to_arrow_table(),
            "majority": db.sql(majority, params=[PRACTITIONERS, STUDY_PROTOCOL]).to_arrow_table(),
        }
