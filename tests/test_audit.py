import json
import shutil
from pathlib import Path

import duckdb
import pytest

import tcmqa_schemas
from support import metric, publish, write_jsonl
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.evaluation.metrics import number_plan
from tcmqa.evaluation.metrics.numbers import Place
from tcmqa.release import review_desk
from tcmqa.release.diff import compare
from tcmqa.release.lineage import recompute, trace
from tcmqa.release.named_releases import keep_release
from tcmqa.release.results import Results
from tcmqa.release.verification import verify

MODEL = "sim-gemma-2-9b-it"


def keep(root, name):
    return keep_release(Results(root), name, lambda results, folder: None)


def assert_lineage_holds(results):
    rows = {}
    for row in results.rows("FROM metric_rows"):
        rows.setdefault(row["metric_id"], []).append(row)
    numbers = results.rows("FROM numbers")
    assert len({number["metric_id"] for number in numbers}) == len(numbers) == len(rows)
    for number in numbers:
        own = rows[number["metric_id"]]
        assert (len(own), recompute(results, number, own)) == (number["n"], pytest.approx(number["value"])), number
        assert number["signature"]
    return numbers


def test_every_number_joins_to_exactly_its_rows(simulated):
    results = Results(simulated)
    names = {number["metric"] for number in assert_lineage_holds(results)}
    assert {
        "chi2",
        "fleiss_kappa",
        "cohen_kappa",
        "holm_p",
        "margin_gap",
        "rank_worst",
        "hard_gap",
        "median_seconds",
    } <= names
    for view in results.rows("SHOW TABLES"):
        results.rows(f'FROM "{view["name"]}" LIMIT 1')


def test_lineage_over_several_tasks(simulated):
    with (simulated / "tcmqa.toml").open("a") as config:
        config.write('\n[sources."bank[0-3].jsonl"]\ntask = "other"\n')
    results = publish(simulated)
    assert {"macro_average", "macro_p"} <= {number["metric"] for number in assert_lineage_holds(results)}
    assert verify(results).differences == []


def test_every_kind_of_number_traces_to_sources(simulated):
    results = Results(simulated)
    for row in results.rows("SELECT min(metric_id) AS id FROM numbers GROUP BY basis"):
        found = json.loads(json.dumps(trace(results, row["id"]), allow_nan=False))
        assert found["recomputed"] == pytest.approx(found["metric"]["value"])
        assert len(found["sources"][0]["sha256"]) == 64
    found = trace(results, MODEL)
    assert len(found["counted"]) == found["metric"]["n"]
    assert found["counted"][0]["replies"][0]["output"]
    assert len(next(source for source in found["sources"] if source["path"] == "a_paper.pdf")["pages"]) > 10
    with pytest.raises(UsageError):
        trace(results, "nothing")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("UPDATE metrics SET value = value + 0.001 WHERE metric = 'fleiss_kappa'", "fleiss_kappa"),
        ("UPDATE predictions SET output = 'E!' WHERE shard_row = 3", "stored reply"),
        ("UPDATE items SET answer = 'ABCDE' WHERE item_id = (SELECT min(item_id) FROM scores)", "items was altered"),
        (
            "UPDATE scores SET accuracy = 1 - accuracy WHERE item_id = (SELECT min(item_id) FROM scores)",
            "differs in accuracy",
        ),
        ("sources/a_paper.pdf", "a_paper.pdf has changed"),
        ("replies/*/*.parquet", "has changed"),
        ("outputs/*.parquet", "has changed"),
        ("responses/*", "responses/ has changed"),
    ],
)
def test_verify_names_what_was_changed(simulated, change, named):
    if change.startswith("UPDATE"):
        with duckdb.connect(str((simulated / "results" / "latest.duckdb").resolve())) as db:
            db.execute(change)
    else:
        with next(simulated.glob(change)).open("ab") as file:
            file.write(b"\n")
    assert any(named in difference for difference in verify(Results(simulated)).differences)


def test_a_named_release_outlives_the_project_and_diff_says_why(simulated):
    keep(simulated, "v1")
    with pytest.raises(UsageError, match="never changes"):
        keep(simulated, "v1")
    results = Results(simulated)
    write_jsonl(simulated / "responses" / "more.jsonl", [{"practitioner": "x", "item": "q400", "flagged": True}])
    review_desk.decide(Project(simulated), results, "q401", "correct", "misprint", answer="ABCDE")
    found = compare(Results(simulated, "v1"), publish(simulated))
    assert {"1 item flagged", "1 item with a corrected key"} <= {cause.what for cause in found.causes}
    moved = next(row for row in found.numbers if row["metric_id"] == metric(results, MODEL)["metric_id"])
    assert "1 item flagged" in moved["why"]
    assert all(row["why"] for row in found.numbers)
    for folder in ("sources", "replies", "outputs", "responses"):
        shutil.rmtree(simulated / folder)
    assert verify(Results(simulated, "v1")).differences == []


def test_a_limited_run_never_replaces_a_full_release(simulated):
    full = Results(simulated).info["release_id"]
    partial = publish(simulated, limit=10)
    assert (partial.name, partial.info["is_partial"], Results(simulated).info["release_id"]) == ("partial", True, full)
    assert metric(partial, MODEL)["n"] <= 10
    assert "limit:10" in metric(partial, MODEL)["signature"]


def test_one_sql_file_is_a_new_kind_of_evidence(simulated, tmp_path, monkeypatch):
    schemas = shutil.copytree(Path(tcmqa_schemas.__file__).parent, tmp_path / "schemas")
    (schemas / "evidence" / "lengths.sql").write_text(
        """SELECT m.metric_id, i.item_id, NULL AS detail, length(i.question) AS value, NULL AS other_value
        FROM $wanted m JOIN items i ON i.task = m.task"""
    )
    monkeypatch.setattr(tcmqa_schemas, "files", lambda package: schemas)
    monkeypatch.setattr(number_plan, "_corpus_numbers", lambda task: [("length", Place("lengths", task.name))])
    shutil.rmtree(simulated / ".tcmqa" / "stages" / "metrics")
    results = publish(simulated)
    (found,) = (number for number in assert_lineage_holds(results) if number["basis"] == "lengths")
    assert found["value"] == pytest.approx(results.value("SELECT avg(length(question)) FROM items"))
