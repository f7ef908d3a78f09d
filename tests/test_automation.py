"""Sensors, the hub schedule and Celery workers."""

import shutil
import subprocess
import threading
import time

import dagster as dg
import pytest

from stand_ins import Hub
from support import TCMQA, bank, command, configure, free_port, items, metric, write_jsonl
from tcmqa.config import load_config
from tcmqa.models.watching import check_publishers
from tcmqa.project import Project
from tcmqa.release.results import Results
from tcmqa_assets import sensors
from tcmqa_assets.building import build_definitions
from tcmqa_assets.instance import open_instance


class Daemon:
    """Evaluates the real sensors and runs what they request, without waiting between ticks."""

    def __init__(self, root, instance):
        self.definitions, self.instance, self.cursors = build_definitions(root), instance, {}

    def settle(self):
        launched = []
        while True:
            before = len(launched)
            for sensor in sensors.SENSORS:
                with dg.build_sensor_context(
                    instance_ref=self.instance.get_ref(),
                    cursor=self.cursors.get(sensor.name),
                    definitions=self.definitions,
                    resources=self.definitions.resources,
                ) as context:  # left to the collector, it would restore a dead instance as Dagster's current one
                    tick = sensor.evaluate_tick(context)
                self.cursors[sensor.name] = tick.cursor
                for request in tick.dynamic_partitions_requests:
                    if isinstance(request, dg.AddDynamicPartitionsRequest):
                        self.instance.add_dynamic_partitions("models", request.partition_keys)
                for request in tick.run_requests:
                    job = self.definitions.resolve_job_def(sensor.job_name)
                    job.execute_in_process(
                        instance=self.instance, partition_key=request.partition_key, raise_on_error=False
                    )
                    launched.append(request.partition_key or job.name)
            if len(launched) == before:
                return launched


def test_sensors_keep_the_leaderboard_current(root, server):
    bank(root, items(5))
    with open_instance(Project(root)) as instance:
        daemon = Daemon(root, instance)
        assert daemon.settle() == ["build_corpus", "publish_results"]
        configure(root, server.entry() + '[models.broken]\npath = "absent.csv"\n')
        assert daemon.settle() == ["broken", "served", "publish_results"]
        write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "x", "item": "q0", "flagged": True}])
        assert daemon.settle() == ["publish_results"]
        assert (metric(Results(root), "served")["n"], len(server.requests)) == (4, 5)
        bank(root, [items(1, seed=9)[0] | {"id": "new"}], "more.jsonl")
        assert daemon.settle() == ["build_corpus", "broken", "served", "publish_results"]
        assert (metric(Results(root), "served")["n"], len(server.requests)) == (5, 6)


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
