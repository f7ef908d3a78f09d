"""Whatever happens to a run, the last release stays readable and the next run gives the undisturbed numbers."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import duckdb
import pytest

import synthetic
from support import TCMQA, bank, command, configure, items, publish, recorded, write_jsonl
from tcmqa.errors import StorageError
from tcmqa.graph import STAGES
from tcmqa.release.results import Results
from tcmqa.release.verification import verify

NUMBERS = "FROM published ORDER BY metric_id"


def change(root):
    """Something for every stage to do."""
    synthetic.write_pdf(root / "sources" / "new.pdf", items(20, seed=1))
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "x", "item": "q0", "flagged": True}])


@pytest.fixture
def undisturbed(root, server, tmp_path):
    """Publishes `root`, then changes it. Gives the numbers that its next run must publish."""
    rows = bank(root, items(30))
    learnt = [*rows[:10], *items(3, seed=2)]
    write_jsonl(root / "training.jsonl", [{"text": "\n".join(synthetic.exam_lines([row]))} for row in learnt])
    own_slice = "[slices.first]\nwhere = \"subject = '科目1'\"\n"
    configure(root, own_slice + server.entry(settings='training_data = ["training.jsonl"]'))
    assert publish(root).value('SELECT count(*) FROM "overlaps"') == 10
    change(root)
    twin = shutil.copytree(root, tmp_path / "twin", symlinks=True)
    return publish(twin).rows(NUMBERS)


@pytest.mark.slow
def test_killed_in_every_stage(root, undisturbed):
    """Each run takes up what the killed one before it left. TCMQA_FAULT_SEED chooses other moments."""
    with duckdb.connect(str(root / "results" / "latest.duckdb"), read_only=True) as reader:
        before = reader.execute(NUMBERS).fetchall()
        steps, seed = [stage.name for stage in STAGES], os.environ.get("TCMQA_FAULT_SEED", "0")
        script = [sys.executable, Path(__file__).with_name("killed_run.py"), root, seed, *steps]
        with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as runs:
            for step in steps:
                assert runs.stdout.readline() == "-9\n", step
                with Results(root) as results:
                    assert results.value("SELECT count(*) FROM leaderboard") == 1
                print(file=runs.stdin, flush=True)
        assert command("run", "--project", root).returncode == 0
        assert reader.execute(NUMBERS).fetchall() == before
    assert Results(root).rows(NUMBERS) == undisturbed
    assert verify(Results(root)).ok


@pytest.mark.slow
def test_a_killed_run_repeats_few_requests(root, server):
    bank(root, items(600))
    configure(root, server.entry())
    halfway = threading.Event()
    server.interfere = lambda body: halfway.set() if len(server.requests) >= 400 else None
    run = subprocess.Popen([TCMQA, "run", "--project", root], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert halfway.wait(120)
    run.kill()
    run.wait()
    assert publish(root).value("SELECT count(*) FROM predictions") == 600
    assert len(server.requests) <= 600 + 150


@pytest.mark.slow
def test_ctrl_c_stops_the_whole_run(root, server):
    bank(root, items(600))
    configure(root, server.entry("first") + server.entry("second"))
    asking = threading.Event()
    server.interfere = lambda body: asking.set() or time.sleep(0.05)
    run = subprocess.Popen(
        [TCMQA, "run", "--project", root],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    assert asking.wait(120)
    os.killpg(run.pid, signal.SIGINT)
    assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    assert {body["model"] for body in server.requests} == {"first"}
    assert not (root / "results" / "latest.duckdb").exists()


@pytest.mark.slow
def test_two_runs_at_once(root, server, undisturbed):
    asked = len(server.requests)
    runs = [subprocess.Popen([TCMQA, "run", "--project", root], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert (Results(root).rows(NUMBERS), len(server.requests) - asked) == (undisturbed, 20)


@pytest.mark.slow
def test_damaged_files_are_made_again(root, undisturbed):
    publish(root).close()
    for path in [
        min(root.glob("replies/*/*.parquet")),
        *root.glob(".tcmqa/**/*.parquet"),
        (root / "results" / "latest.duckdb").resolve(),
    ]:
        path.write_bytes(path.read_bytes()[:-40] if path.suffix == ".parquet" else b"damaged")
    assert publish(root).rows(NUMBERS) == undisturbed
    assert len(list(root.glob("replies/*/*.damaged"))) == 1


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder])


def leave_room(disk, room):
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))


def says_only_that_the_disk_is_full(done):
    names_the_cause = "the disk is full" in done.stderr or "cannot be written: No space left" in done.stderr
    return done.returncode == 1 and names_the_cause and "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_full_disk(root, undisturbed, disk):
    project = shutil.copytree(root, disk / "project", symlinks=True)
    before = Results(project).rows(NUMBERS)
    for room in (0, 150_000, 600_000, 1_500_000):
        leave_room(disk, room)
        done = command("run", "--project", project)
        assert says_only_that_the_disk_is_full(done), done.stderr
        assert Results(project).rows(NUMBERS) == before
    (disk / "filler").unlink()
    assert command("run", "--project", project).returncode == 0
    assert Results(project).rows(NUMBERS) == undisturbed


@pytest.mark.slow
def test_commands_that_meet_a_full_disk_leave_all_as_it_was(root, undisturbed, disk):
    project = shutil.copytree(root, disk / "project", symlinks=True)
    first, second = (row["item_id"] for row in publish(project).rows("FROM items ORDER BY item_id LIMIT 2"))
    assert command("site", "site", cwd=project).returncode == 0
    assert command("review", "exclude", first, "--reason", "unclear", cwd=project).returncode == 0

    def contents():
        files = [file for file in project.rglob("*") if file.is_file() and ".tcmqa" not in file.parts]
        return {file: file.read_bytes() for file in files}

    before = contents()
    for room, *arguments in [
        (100_000, "site", "site"),
        (8_000, "export", "exported"),
        (8_000, "release", "v1"),
        (0, "overlap", "training.jsonl", "--clean", "cleaned"),
        (0, "review", "exclude", second, "--reason", "unclear"),
        (0, "review", "export", "queue.xlsx"),
    ]:
        leave_room(disk, room)
        done = command(*arguments, cwd=project)
        assert says_only_that_the_disk_is_full(done), (arguments, done.stderr)
        assert contents() == before, arguments


def test_data_from_a_newer_version_is_refused(root):
    recorded(root, "m", [{"id": item["id"], "output": "A"} for item in bank(root, items(2))])
    publish(root).close()
    with duckdb.connect(str((root / "results" / "latest.duckdb").resolve())) as db:
        db.execute("UPDATE release SET format_version = 99")
    with pytest.raises(StorageError, match="newer tcmqa"):
        publish(root)
    (root / "pins" / "hard_subsets.json").write_text('{"version": 99}')
    with pytest.raises(StorageError, match=r"hard_subsets\.json has format version 99"):
        publish(root)
