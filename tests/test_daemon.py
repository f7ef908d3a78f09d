"""The real daemon, killed with all its processes in each phase of the work."""

import os
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import psutil
import pytest
from filelock import FileLock

from cabinet import cabinet, knowing
from support import TCMQA, command, configure, free_port
from tcmqa.core.project import Project
from tcmqa.release.results import Results
from tcmqa_assets.instance import open_instance
from tcmqa_assets.launching import _end_orphans


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextmanager
def killed_afterwards(arguments, **options):
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield
    finally:
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def held(path):
    """A stage that needs this lock waits for it, so that the kill cannot come too late."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


def test_a_new_ui_ends_what_a_killed_one_left(root):
    def sleeper(project):
        variables = os.environ | {"TCMQA_UI_OF": str(project)}
        process = psutil.Popen(["sleep", "60"], env=variables)
        wait_until(lambda: "TCMQA_UI_OF" in process.environ())  # it is empty for a moment after the start
        return process

    left, of_another_project = sleeper(root), sleeper(root.parent)
    _end_orphans(Project(root))
    assert not psutil.pid_exists(left.pid)
    assert of_another_project.poll() is None
    of_another_project.kill()


@pytest.mark.slow
def test_killed_in_each_phase_the_leaderboard_completes_by_itself(root, server):
    cabinet(root)
    configure(root, server.entry("first") + server.entry("second"))
    project, asking, may_answer = Project(root), threading.Event(), threading.Event()
    server.answer = knowing
    server.interfere = lambda body: asking.set() or (may_answer.wait(300) and None)
    variables = os.environ | {"DAGSTER_HOME": str(project.dagster_home), "TCMQA_PROJECT": str(root)}

    def bare_daemon():
        """What `dagster dev` starts, with nothing of ours before it to tidy up."""
        arguments = [Path(TCMQA).with_name("dagster-daemon"), "run", "-m", "tcmqa_assets.definitions"]
        return killed_afterwards(arguments, env=variables, cwd=project.dagster_home)

    with open_instance(project) as instance:

        def has(name):
            return instance.get_latest_materialization_event(dg.AssetKey.from_user_string(name))

        ui = [TCMQA, "ui", "--project", root, "--port", str(free_port())]
        with held(project.cache / "stages" / "valid_items" / "build.lock"), killed_afterwards(ui):
            wait_until(lambda: has("extracted_records"))
            second = command("ui", "--project", root, "--port", free_port(), timeout=120)
            assert (second.returncode, "already open" in second.stderr) == (2, True)
            assert [run.status.name for run in instance.get_runs()] == ["STARTED"]
        with bare_daemon():
            wait_until(asking.is_set)
        may_answer.set()
        with held(project.lock("publish.lock")), bare_daemon():
            wait_until(lambda: has("metrics"))
        assert not (root / "results" / "latest.duckdb").exists()
        with bare_daemon():
            wait_until(lambda: has("report") and has("published/leaderboard"))
        killed = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))
        assert [run.job_name for run in killed] == ["publish_results", "ask_model", "build_corpus"]
    assert Results(root).rows("SELECT model, rank, value FROM leaderboard") == [
        {"model": model, "rank": 1, "value": 1} for model in ("first", "second")
    ]
