"""The stage that audits keys and items."""

from collections.abc import Iterator
from dataclasses import asdict

import duckdb

from tcmqa.core.code_version import code_hash
from tcmqa.core.language import _, joined, stored
from tcmqa.core.stage import Workbench, stage, warning
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.storage.workspace import TableFiles, workspace
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.audit.ballots import read_ballots, read_printed
from tcmqa.evaluation.audit.item_quality import item_quality
from tcmqa.evaluation.audit.key_audit import KeyAudit, audit_keys
from tcmqa.evaluation.audit.votes import FEWEST_VOICES
from tcmqa.evaluation.scored_set import Majority, scored_set
from tcmqa.evaluation.scores.model_scores import scores
from tcmqa.evaluation.slices.slice_names import UNSUSPECTED
from tcmqa_schemas.audit import Alarm, ItemQuality, Suspect, Voice
from tcmqa_schemas.corpus import DocumentOutcome, Item, ItemSource, Response, ScoredTask, SliceMember
from tcmqa_schemas.results import ItemScore, ModelOutcome, Signature

_CHOICE_ITEMS = "SELECT task, item_id FROM slices WHERE slice IN ('single', 'multi') ORDER BY ALL"


def audit_rules() -> str:
    """Changes with the code of the audit."""
    return code_hash("evaluation/audit")


def alarm_text(alarm: Alarm, path: str, has_pages: bool) -> str:
    facts = asdict(alarm) | {"path": path}
    if alarm.is_whole_file:
        place = path
    elif has_pages:
        place = _("{path}, from page {first_page} line {first_line} to page {last_page} line {last_line}", **facts)
    else:
        place = _("{path}, lines {first_line} to {last_line}", **facts)
    return joined(": ", [place, stored(alarm.detail)])


@warning
def no_key_raises_an_alarm(built: Built, corpus: Built) -> list[str]:
    """No file's key looks foreign or shifted. With too few able models this cannot be told, and the check passes."""
    documents = {document.document_id: document for document in corpus.rows(DocumentOutcome)}
    found = [(alarm, documents[alarm.document_id]) for alarm in built.rows(Alarm)]
    return [alarm_text(alarm, document.path, (document.pages or 0) > 1) for alarm, document in found]


@stage(
    reads=[corpus, scored_set, scores],
    tables=[Suspect, Alarm, Voice, ItemQuality, SliceMember],
    checks=[no_key_raises_an_alarm],
)
def audit(work: Workbench, corpus: Built, scored_set: Built, scores: Built) -> Output:
    """One row per scored choice item, ranked by the evidence that its key is wrong; with alarms and item quality."""
    if len(scores.parts) < FEWEST_VOICES and not scored_set.count(Response):
        return Output()
    files: TableFiles = {record: scored_set.paths(record) for record in (Item, Response, SliceMember, ScoredTask)}
    files |= {record: scores.paths(record) for record in (ModelOutcome, Signature)}
    files |= {ItemSource: corpus.paths(ItemSource), ItemScore: scores.paths(ItemScore) + scored_set.paths(Majority)}
    with workspace(work.cache, files) as db:
        return audit_tables(db)


def audit_tables(db: duckdb.DuckDBPyConnection) -> Output:
    """`db` has a release's tables."""
    ballots = read_ballots(db)
    found = audit_keys(ballots, read_printed(db))
    return Output(
        {
            Suspect: found.suspects,
            Alarm: found.alarms,
            Voice: found.voices,
            ItemQuality: list(item_quality(db, ballots)),
            SliceMember: list(_slices(found, db.sql(_CHOICE_ITEMS).fetchall())),
        }
    )


def _slices(found: KeyAudit, members: list[tuple[str, str]]) -> Iterator[SliceMember]:
    for name, item_ids in found.alarmed.items():
        yield from (SliceMember(task, name, item_id) for task, item_id in members if item_id in item_ids)
    doubted = {suspect.item_id for suspect in found.suspects if suspect.is_top}.union(*found.alarmed.values())
    tasks = {task for task, item_id in members if item_id in doubted}
    for task, item_id in members:
        if task in tasks and item_id not in doubted:
            yield SliceMember(task, UNSUSPECTED, item_id)
