"""What Dagster records and shows follows from the stages' declarations, and no route passes a failed check."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tcmqa
import tcmqa_schemas
from cabinet import cabinet, drawer, key_of
from daemon import QuickDaemon
from support import bank, publish, recorded, released
from tcmqa.core.code_version import code_hash
from tcmqa.core.project import Project
from tcmqa.core.stage import CheckFailed, Stage
from tcmqa.core.storage.outputs import Output
from tcmqa.corpus import distinct, schema_filter
from tcmqa.evaluation.metrics import number_plan
from tcmqa.graph import STAGES
from tcmqa.release.results import Results
from tcmqa_assets.instance import open_instance
from tcmqa_schemas.corpus import Item
from tcmqa_schemas.tables import public_columns


@pytest.fixture
def daemon(root):
    recorded(root, "m", [{"id": f"d{number}", "output": key_of(number)} for number in range(len(cabinet(root)))])
    with open_instance(Project(root)) as instance:
        yield QuickDaemon(root, instance)


def test_materialising_only_the_last_assets_records_all_that_is_built(root, daemon):
    (root / "sources" / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    bank(root, [drawer(20, options=["甲", "乙"])], "short.jsonl")
    recorded(root, "few", [{"id": "d0", "output": "A"}])
    assert daemon.materialise("report", "published/leaderboard", "published/items").success
    assert daemon.unsynced() == []
    for stage in STAGES:
        shown = daemon.shown(stage.name)
        built = stage.found(Project(root), shown.partition)
        assert (shown.tags["dagster/data_version"], shown.tags["dagster/code_version"]) == (
            built.fingerprint,
            code_hash(),
        )
        count, columns = built.count(stage.tables[0]), shown.metadata["dagster/column_schema"].schema.columns
        assert (shown.metadata["dagster/row_count"].value, len(shown.metadata["preview"].records) > 0) == (
            count,
            count > 0,
        )
        assert all(column.description for column in columns)
        assert all(daemon.check(stage.name, check.name).passed for check in stage.checks if check.is_blocking)
    for asset, check, named in [
        ("extracted_records", "every_document_was_read", "cut.pdf"),
        ("valid_items", "few_records_are_rejected", "short.jsonl: 1 of 1"),
        ("scores", "every_model_is_complete", "few: partial"),
    ]:
        found = daemon.check(asset, check)
        assert (found.passed, found.severity.name, named in found.description) == (False, "WARN", True)
    board = daemon.shown("published/leaderboard").metadata
    assert [row.data["metric_id"] for row in board["preview"].records] == [
        row["metric_id"] for row in Results(root).rows("FROM leaderboard")
    ]
    for asset in ("distinct_items", "scored_set", "scores", "published/items"):
        first = daemon.shown(asset).metadata["preview"].records[0].data
        assert (first["file"], first["page"]) == ("bank.jsonl", "1")


def lose_a_record(monkeypatch):
    split = schema_filter._split
    monkeypatch.setattr(schema_filter, "_split", lambda records, judged: split(records.slice(1), judged.slice(1)))


def lose_a_copy(monkeypatch):
    sources = distinct._sources
    monkeypatch.setattr(distinct, "_sources", lambda *given: sources(*given).slice(1))


def rank_a_partial_model(monkeypatch):
    monkeypatch.setattr(number_plan, "coverage", lambda *given: 1)


FAULTS = {
    "every_record_is_kept_or_rejected": ("valid_items", lose_a_record),
    "every_item_has_a_source": ("distinct_items", lose_a_copy),
    "ranked_models_answered_the_same_items": ("metrics", rank_a_partial_model),
}


@pytest.mark.parametrize("check", sorted({c.name for stage in STAGES for c in stage.checks if c.is_blocking}))
def test_nothing_is_published_past_a_failed_check(root, daemon, monkeypatch, check):
    before = publish(root).info["release_id"]
    asset, break_the_code = FAULTS[check]
    break_the_code(monkeypatch)
    bank(root, [drawer(20)], "more.jsonl")
    assert not daemon.materialise("report").success
    assert daemon.check(asset, check).passed is False
    with pytest.raises(CheckFailed, match=check):
        released(root)
    with pytest.raises(tcmqa.TcmqaError, match=check):
        tcmqa.run(root)
    assert daemon.check(asset, check).passed is False
    assert Results(root).info["release_id"] == before


def test_a_stage_gets_what_it_declares_and_is_built_again_only_for_that(root):
    given = []

    def probe(**inputs):
        given.append(inputs)
        return Output()

    stage = Stage(probe, [Item], config=["study.raters"])
    for config in ("", "[study]\nseed = 1", "[study]\nraters = 2"):
        (root / "tcmqa.toml").write_text(config)
        stage(Project(root))
    assert [(sorted(inputs), inputs["raters"]) for inputs in given] == [
        (["raters", "work"], 3),
        (["raters", "work"], 2),
    ]


def test_a_release_describes_its_columns(root):
    query = "SELECT column_name, comment FROM duckdb_columns() WHERE table_name = 'items' ORDER BY column_index"
    described = [tuple(row.values()) for row in publish(root).rows(query)]
    assert described == [(column.name, column.description) for column in public_columns(Item)]


def test_the_code_version_covers_sql_and_templates(tmp_path):
    for package in (tcmqa, tcmqa_schemas):
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    script = """
from pathlib import Path
from tcmqa.core.code_version import code_hash, look_at_code_again
print(code_hash())
for name in ("slices.sql", "report.html", "item.schema.json"):
    with next(Path().rglob(name)).open("a") as file:
        file.write(" ")
    look_at_code_again()
    print(code_hash())
"""
    hashes = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert (hashes[0], len(set(hashes))) == (code_hash(), 4)
