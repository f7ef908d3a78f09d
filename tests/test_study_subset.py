"""No item leaves the practitioners' subset in silence. All practitioners are simulated."""

import shutil
from pathlib import Path

import duckdb
import pytest

from study_support import everyone_works, make_study, tcmqa
from support import bank, items, publish, write_jsonl
from tcmqa.api import Release
from tcmqa.cli.summary import show_summary
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.release.results import Results
from tcmqa.release.subset_warnings import subset_warnings
from tcmqa.study.database import study_items
from tcmqa.web.report.report_pages import publish_report


@pytest.fixture(autouse=True)
def in_the_project(root, monkeypatch):
    monkeypatch.chdir(root)


def answers(item, people):
    return [{"practitioner": f"Dr Simulated {number}", "item": item, "answer": "A"} for number in range(people)]


def test_a_second_study_draws_only_what_is_neither_rated_nor_waiting(root):
    first = study_items(make_study(root, items(10), size=4))
    everything = {row["item_id"] for row in publish(root).rows("SELECT item_id FROM items")}
    in_a_file, *unrated = sorted(everything - set(first))
    write_jsonl(root / "responses" / "earlier.jsonl", answers(in_a_file, 1))
    tcmqa(f"tcmqa review correct {first[0]} --question 改正的题干 --reason Misread")  # which gives it a new id

    printed = tcmqa("tcmqa study create --study second")
    assert sorted(study_items(root / "studies" / "second.sqlite")) == unrated
    assert "Passed over, as rated or waiting in another study: 5 items." in printed
    assert "tcmqa study invite --count 6 --study second" in printed
    with pytest.raises(UsageError, match="--include-rated"):
        tcmqa("tcmqa study create --study third")
    with pytest.raises(UsageError, match="never redrawn"):
        tcmqa("tcmqa study create --study second")


def test_items_rated_twice_over_are_reported_everywhere(root, capsys):
    make_study(root, items(4))
    assert "Rated elsewhere too: 4 items" in tcmqa("tcmqa study create --study second --include-rated")
    for name in ("main", "second"):
        assert subset_warnings(publish(root)) == []
        tcmqa(f"tcmqa study invite --count 3 --study {name}")
        everyone_works(root / "studies" / f"{name}.sqlite")

    results = publish(root)
    assert results.value("SELECT count(*) FROM slices WHERE slice = 'subset'") == 0
    show_summary(Project(root), results)
    report = (publish_report(root, "latest") / "index.html").read_text(encoding="utf-8")
    for shown in (capsys.readouterr().out, report, "\n".join(Release(results).warnings)):
        assert "4 items have too many answers" in shown
        assert "study main (12), study second (12)" in shown


def test_a_surplus_from_response_files_is_reported_without_a_name(root):
    bank(root, items(4))
    flag = {"practitioner": "Dr Flagger", "flagged": True}
    rows = [*answers("q0", 4), *answers("q1", 3), *answers("q2", 4), flag | {"item": "q2"}, flag | {"item": "q1"}]
    write_jsonl(root / "responses" / "Dr Owner.jsonl", rows)
    results = publish(root)
    ids = {row["source_id"]: row["item_id"] for row in results.rows("FROM item_sources")}
    tcmqa(f"tcmqa review keep {ids['q1']} --reason Mistaken")
    (warning,) = subset_warnings(publish(root))
    assert warning.startswith("1 item has too many answers")
    assert ids["q0"] in warning
    assert "Dr " not in warning


def test_a_version_1_release_is_warned_of_too(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1.zip", tmp_path / "old")
    with Results(tmp_path / "old", "v1") as stored:
        assert subset_warnings(stored) == []
        rated = stored.value("SELECT item_id FROM slices WHERE slice = 'subset'")
    with duckdb.connect(stored.path) as db:
        query = "INSERT INTO responses SELECT * REPLACE ('p-fourth' AS practitioner) FROM responses WHERE item_id = ?"
        db.execute(f"{query} LIMIT 1", [rated])
    (warning,) = subset_warnings(Results(tmp_path / "old", "v1"))
    assert f"exactly 3 (first: {rated})" in warning
