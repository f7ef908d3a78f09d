"""A model with `precision` is asked a sample, gets an estimate and no rank, and is never asked anything twice."""

import pytest

from cabinet import cabinet, drawer, error, key_of, knowing, number_in
from support import bank, configure, metric, publish, publish_despite_failures, recorded
from tcmqa.core.project import Project
from tcmqa.release.lineage import trace
from tcmqa.release.release_warnings import model_warnings
from tcmqa.release.verification import verify
from tcmqa.run_plan import plan_run
from tcmqa.web.report.board import boards
from tcmqa.web.report.sections import sections_of


def test_a_sample_then_a_larger_one_then_all(root, server):
    cabinet(root, 200)
    server.answer = lambda prompt: knowing(prompt) if "1" in prompt else "A"
    configure(root, server.entry(settings="precision = 15") + "[hard]\nsize = 5")
    for key in ("one", "two"):
        recorded(root, key, [{"id": f"d{at}", "output": key_of(at)} for at in range(200)])
    assert plan_run(Project(root), [], False, []).models[0].requests == 38
    results = publish(root)
    estimate = metric(results, "served", "accuracy_estimate")
    assert (len(server.requests), estimate["n"], metric(results, "served")) == (38, 38, None)
    assert results.rows("SELECT rank, metric FROM leaderboard WHERE model = 'served'") == [
        {"rank": None, "metric": "accuracy_estimate"}
    ]
    assert results.value("SELECT status FROM models WHERE model = 'served'") == "estimated"
    assert results.value("SELECT models FROM hard_subsets") == ["one", "two"]
    found = trace(results, "served")
    assert (found["recomputed"], len(found["counted"]), verify(results).ok) == (estimate["value"], 38, True)
    assert [table.name for table in sections_of(boards(results)[0], results)[0].tables] == ["leaderboard", "estimates"]
    for settings, asked in (("precision = 8", 91), ("", 200)):
        configure(root, server.entry(settings=settings))
        results = publish(root)
        assert len(server.requests) == len(set(map(number_in, server.requests))) == asked
    assert estimate["ci_low"] < metric(results, "served")["value"] < estimate["ci_high"]
    assert metric(results, "served", "rank")["value"] == 1


def test_a_sample_with_a_gap_gives_no_estimate(root, server):
    cabinet(root, 100)
    server.interfere = lambda body: error(400, "no") if len(server.requests) > 25 and number_in(body) % 2 else None
    configure(root, server.entry(settings="precision = 15\nretries = 0\nconcurrency = 1"))
    results, failures = publish_despite_failures(root)
    assert (list(failures), results.rows("FROM estimates"), results.rows("FROM leaderboard")) == (["served"], [], [])


def test_each_task_has_its_sample_and_a_small_one_is_scored_in_full(root):
    rows = bank(root, [drawer(at, task="large" if at > 3 else "small") for at in range(100)])
    recorded(root, "m", [{"id": row["id"], "output": "A"} for row in rows], "precision = 15")
    results = publish(root)
    listed = {row["task"]: row for row in results.rows("FROM leaderboard")}
    assert {task: (row["metric"], row["rank"], row["n"]) for task, row in listed.items()} == {
        "all tasks": ("macro_estimate", None, 2),
        "large": ("accuracy_estimate", None, 32),
        "small": ("accuracy", 1, 4),
    }
    assert listed["all tasks"]["value"] == pytest.approx((listed["large"]["value"] + 0.25) / 2)
    assert all(sections_of(board, results)[0].tables for board in boards(results))
    assert verify(results).ok


def test_an_estimate_is_at_chance_only_by_its_own_interval(root):
    bank(root, [drawer(at) for at in range(60)])
    for known in (2, 3):
        said = [{"id": f"d{at}", "output": key_of(at + (at % 10 >= known))} for at in range(60)]
        recorded(root, f"m{known}", said, "precision = 6")
    results = publish(root)
    assert metric(results, "m3", slice_="sample")["ci_low"] < 0.2 < metric(results, "m3", "accuracy_estimate")["ci_low"]
    assert [warning[:2] for warning in model_warnings(results) if "at chance" in warning] == ["m2"]
