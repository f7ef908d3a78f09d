"""A project stored by format version 1. Its items are generated, and its model and raters are simulated."""

import shutil
from pathlib import Path

import duckdb
import pytest

from cabinet import drawer
from support import bank, command, publish
from tcmqa.release.lineage import trace
from tcmqa.release.release_warnings import model_warnings
from tcmqa.release.results import Results
from tcmqa.release.verification import verify
from tcmqa.study.status import study_status
from tcmqa.web.export import export_release

NUMBERS = "SELECT metric_id, value FROM numbers"


def test_a_version_1_project_opens_whole_and_needs_no_model(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1.zip", tmp_path)
    stored = Results(tmp_path, "v1")
    assert verify(stored).differences == []
    assert trace(stored, "served")["sources"]
    assert study_status(tmp_path / "studies" / "main.sqlite")["complete"] == 5
    before = {row["metric_id"]: row["value"] for row in stored.rows(NUMBERS)}
    now = {row["metric_id"]: row["value"] for row in publish(tmp_path).rows(NUMBERS)}  # its server is long gone
    assert {metric_id: now.get(metric_id) for metric_id in before} == pytest.approx(before)


def test_a_reviewed_project_keeps_its_decisions_texts_and_spending(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1-reviewed.zip", tmp_path)
    stored, now = Results(tmp_path, "v1"), publish(tmp_path)  # its server is long gone
    assert verify(stored).differences == []
    assert now.value("SELECT list(action ORDER BY action) FROM decisions") == ["correct", "merge", "repair"]
    for query in ("SELECT item_id, answer, also_right, repaired FROM items", "FROM response_scores", "FROM spending"):
        assert now.rows(f"{query} ORDER BY ALL") == stored.rows(f"{query} ORDER BY ALL") != []
    before, after = ({row["metric_id"]: row["value"] for row in results.rows(NUMBERS)} for results in (stored, now))
    assert {metric_id: after.get(metric_id) for metric_id in before} == pytest.approx(before)


@pytest.fixture
def misread(tmp_path):
    """A version 1 project with two stored empty replies, a misread one, a NaN, and two decisions."""
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1-misread.zip", tmp_path)
    return tmp_path


def test_readings_made_under_earlier_rules_stand(misread):
    found = verify(Results(misread, "v1"))
    assert (found.differences, found.read_otherwise) == ([], 1)
    done = command("verify", "--project", misread, "--release", "v1")
    assert (done.returncode, "read 1 of its replies otherwise" in done.stdout) == (0, True)
    with duckdb.connect(str(misread / "results" / "named" / "v1" / "release.duckdb")) as db:
        db.execute("UPDATE scores SET accuracy = 1, accuracy_read = 1 WHERE model = 'wordy'")
    assert any("is not its reading's" in told for told in verify(Results(misread, "v1")).differences)


def test_an_old_release_is_exported_and_its_empty_replies_are_pointed_out(misread):
    stored = Results(misread, "v1")
    assert any(told.startswith("served: 2 of its replies are empty") for told in model_warnings(stored))
    assert export_release(stored, misread / "export") == 0


def test_a_new_run_corrects_the_readings_and_asks_nothing(misread):
    results = publish(misread)  # its server is long gone
    assert results.rows("SELECT model, rank, round(value, 2) AS value, coverage FROM leaderboard ORDER BY model") == [
        {"model": "served", "rank": 1, "value": 0.7, "coverage": 1},
        {"model": "wordy", "rank": None, "value": 0.89, "coverage": 0.9},
    ]
    assert verify(results).read_otherwise == 0


def test_old_decisions_cover_only_the_keys_of_their_time(misread):
    statuses = "SELECT list(DISTINCT status) FROM items WHERE item_id IN (SELECT item_id FROM decisions)"
    assert publish(misread).value(statuses) == ["kept"]
    bank(misread, [drawer(1, id="x", answer="C"), drawer(9, id="y", answer="A")], "new.jsonl")
    assert publish(misread).value(statuses) == ["conflict"]
