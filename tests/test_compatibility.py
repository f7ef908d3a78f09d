"""A project stored by format version 1. Its items are generated, and its model and raters are simulated."""

import shutil
from pathlib import Path

import pytest

from support import publish
from tcmqa.audit.tracing import trace
from tcmqa.audit.verifying import verify
from tcmqa.release.results import Results
from tcmqa.study.status import study_status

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
