"""Sensors, the hub schedule and Celery workers."""

import re
import shutil
import subprocess
import threading
import time
from pathlib import Path

import dagster as dg
import pytest
import yaml

import tcmqa
from cabinet import cabinet, drawer, error, number_in
from daemon import QuickDaemon
from stand_ins import Hub
from support import TCMQA, bank, command, configure, free_port, items, metric, publish, recorded, write_jsonl
from tcmqa.core.config import load_config
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.inference.hub_watch import check_publishers
from tcmqa.release.results import Results
from tcmqa_assets import sensors, wishes
from tcmqa_assets.building import build_definitions
from tcmqa_assets.instance import MODELS, open_instance


@pytest.fixture
def daemon(root):
    with open_instance(Project(root)) as instance:
        yield QuickDaemon(root, instance)


def statuses(daemon):
    found = daemon.instance.get_status_by_partition(dg.AssetKey("predictions"), ["broken", "served"], MODELS)
    return [status and status.name for status in found.values()]


@pytest.mark.slow
def test_sensors_keep_the_leaderboard_current(root, server, daemon):
    bank(root, items(5))
    configure(root, server.entry() + '[models.broken]\npath = "absent.csv"\n')
    for sensor in sensors.SENSORS:
        daemon.tick(sensor)
    assert not (root / ".tcmqa" / "stages").exists()
    assert daemon.settle() == ["build_corpus", "broken", "served", "publish_results"]
    assert (statuses(daemon), "absent.csv" in daemon.reasons["models_changed"]) == (["FAILED", "MATERIALIZED"], True)
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "x", "item": "q0", "flagged": True}])
    assert daemon.settle() == ["publish_results"]
    assert (metric(Results(root), "served")["n"], len(server.requests)) == (4, 5)
    bank(root, [items(1, seed=9)[0] | {"id": "new"}], "more.jsonl")
    by_hand = daemon.materialise("report")
    assert "`latest` waits for served" in by_hand.get_step_failure_events()[0].step_failure_data.error.message
    assert daemon.settle() == ["broken", "served", "publish_results"]
    assert (metric(Results(root), "served")["n"], len(server.requests), daemon.unsynced()) == (5, 6, [])


@pytest.mark.slow
def test_a_partition_follows_the_release_when_the_item_that_failed_it_is_gone(root, server, daemon):
    cabinet(root, 4)
    bank(root, [drawer(9)], "more.jsonl")
    configure(root, server.entry(settings="retries = 0"))
    server.interfere = lambda body: number_in(body) == 9 and error(500, "It broke")
    assert daemon.settle() == ["build_corpus", "served", "publish_results"]
    assert (statuses(daemon)[1], Results(root).value("SELECT status FROM models")) == ("FAILED", "partial")
    (cause,) = daemon.instance.fetch_observations(dg.AssetKey("predictions"), limit=9).records[-1:]
    assert "It broke" in cause.asset_observation.metadata["cause"].value
    (root / "sources" / "more.jsonl").unlink()
    assert daemon.settle() == ["build_corpus", "served", "publish_results"]
    assert (statuses(daemon)[1], Results(root).value("SELECT status FROM models")) == ("MATERIALIZED", "complete")
    assert (daemon.shown("predictions").metadata["dagster/row_count"].value, daemon.unsynced()) == (4, [])


@pytest.mark.slow
def test_typos_fail_ticks_and_runs_and_the_work_ends_once_they_are_mended(root, daemon, monkeypatch):
    cabinet(root, 2)
    configure(root, "[dedupe]")
    with pytest.raises(UsageError, match='Did you mean "dedup"'):
        daemon.settle()
    configure(root, "")
    assert daemon.settle() == ["build_corpus", "publish_results"]
    configure(root, '[sources."bank.jsonl"]\nkeys = ["kye.txt"]')
    assert daemon.settle() == ["build_corpus"]
    assert "kye.txt" in daemon.reasons["sources_changed"]
    monkeypatch.setattr(wishes, "PAUSE_SECONDS", 0)
    assert daemon.settle() == ["build_corpus"] * (wishes.MOST_TRIES - 1)
    configure(root, "")
    assert daemon.settle() == ["build_corpus"]


@pytest.mark.slow
def test_a_trial_run_leaves_the_published_tables_alone(root, daemon):
    cabinet(root, 4)
    assert daemon.materialise("published/items").success
    tcmqa.run(root, limit=1)
    assert daemon.shown("published/items").metadata["partial_run"].value is False


def test_the_documented_run_config_asks_again(root, server, daemon):
    cabinet(root, 2)
    configure(root, server.entry())
    publish(root)
    assert daemon.materialise("documents").success  # which gives the model its partition
    manual = (Path(__file__).parents[1] / "docs" / "operation.md").read_text(encoding="utf-8")
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    assert daemon.materialise("predictions", partition_key="served", run_config=config).success
    assert len(server.requests) == 4


def test_recorded_models_get_their_partitions_and_a_run_only_around_a_failure(root, daemon):
    def partitions_run():
        runs = daemon.instance.get_runs(dg.RunsFilter(job_name="ask_model"))
        return [run.tags["dagster/partition"] for run in runs]

    replies = [{"id": item["id"], "output": "A"} for item in bank(root, items(4))]
    recorded(root, "broken", [{"id": "unknown", "output": "A"}])
    recorded(root, "served", replies)
    assert list(tcmqa.run(root).failed) == ["broken"]
    assert (statuses(daemon), partitions_run()) == (["FAILED", "MATERIALIZED"], ["broken"])
    write_jsonl(root / "broken.jsonl", replies)
    assert not tcmqa.run(root).failed
    assert (statuses(daemon), partitions_run()) == (["MATERIALIZED"] * 2, ["broken"] * 2)
    assert (daemon.settle(), daemon.unsynced()) == ([], [])


def test_the_schedule_enters_new_models_and_revisions_but_not_the_back_catalogue(root, monkeypatch):
    assert build_definitions(root).resolve_schedule_def("watch_hub").default_status == dg.DefaultScheduleStatus.STOPPED
    configure(root, '[watch]\npublishers = ["Lab"]\ninclude = ["*-Instruct"]\nmax_parameters = 10\n')
    assert build_definitions(root).resolve_schedule_def("watch_hub").default_status == dg.DefaultScheduleStatus.RUNNING
    with Hub() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
        hub.add("Lab/Old-7B-Instruct", 7)
        assert check_publishers(Project(root)) == []
        for name, size in (("New-7B-Instruct", 7), ("New-7B", 7), ("New-70B-Instruct", 70), ("Old-7B-Instruct", 7)):
            hub.add(f"Lab/{name}", size, sha="b")
        assert build_definitions(root).resolve_job_def("watch_publishers").execute_in_process().success
        assert {key: spec.revision[0] for key, spec in load_config(root).models.items()} == {"new-7b-instruct": "b"}
        assert check_publishers(Project(root)) == []
        hub.add("Lab/New-7B-Instruct", 7, sha="c")
        assert check_publishers(Project(root)) == ["new-7b-instruct"]
    assert load_config(root).models["new-7b-instruct"].revision == "c" * 40


@pytest.mark.slow
def test_two_celery_workers_share_the_models(root, server, tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    port = free_port()
    bank(root, items(1))
    configure(
        root,
        f'[cluster]\nbroker = "redis://127.0.0.1:{port}/0"\nparallel_models '
        f"= 2\n{server.entry('one')}{server.entry('two')}",
    )
    both_at_work = threading.Barrier(2, timeout=90)  # a worker takes one partition at a time
    server.answer = lambda prompt: "AB"[both_at_work.wait()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": tmp_path}
    started = [subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], **quiet)]
    try:
        time.sleep(0.5)
        started += [subprocess.Popen([TCMQA, "worker", "--name", name, "--project", root], **quiet) for name in "ab"]
        done = command("run", "--project", root, timeout=120)
    finally:
        for process in reversed(started):
            process.kill()
            process.wait()
    assert done.returncode == 0, done.stderr
    assert Results(root).value("SELECT list(output ORDER BY output) FROM predictions") == ["A", "B"]
