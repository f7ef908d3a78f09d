"""The commands as users run them, through Dagster."""

import json
import os
import shutil
import subprocess
import sys

import dagster as dg
import pytest

import tcmqa
from stand_ins import Hub
from support import bank, command, configure, items, metric, recorded, write_jsonl
from tcmqa.core.config import load_config
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.release.results import Results
from tcmqa_assets.instance import open_instance


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from tcmqa.cli import app; app(['--help'], standalone_mode=False); "
        "sys.exit(bool({'dagster', 'torch', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('[modles.a]\nname = "x"', 'Did you mean "models"'),
        ('[models.a]\nnmae = "x"', 'Did you mean "name"'),
        ('[sources."a.pdf"]\noptions = "four"', "sources.a.pdf.options"),
        ('[models."a/b"]\nname = "x"', "cannot be a model key"),
        ('[models.qwen2.5]\nname = "x"', "needs quotes"),
        ('[models.a]\nengine = "openai"\nname = "x"', "base_url"),
        ('[extract]\nmodel = "absent"', "no [models.absent]"),
        ('[protocols.tcmqa]\nprompt = "{question}"', "must contain {options}"),
        ("[broken", "line 1"),
        ("version = 2", "newer tcmqa"),
    ],
)
def test_a_wrong_config_gets_one_message(root, config, message):
    configure(root, config + "\n")
    with pytest.raises(UsageError) as raised:
        load_config(root)
    assert message in str(raised.value)


def test_wrong_calls_exit_with_2_and_no_traceback(root, tmp_path):
    for arguments in (
        ["run", "--project", tmp_path],
        ["run", "--project", root, "--model", "x"],
        ["trace", "x", "--project", root],
        ["init", root],
    ):
        done = command(*arguments)
        assert (done.returncode, done.stderr.count("\n"), done.stderr[:6]) == (2, 1, "Error:")


def test_a_new_project_runs(tmp_path):
    assert command("init", tmp_path / "new").returncode == 0
    done = command("run", cwd=tmp_path / "new")
    assert (done.returncode, "No model is configured" in done.stdout) == (0, True)
    assert command("verify", cwd=tmp_path / "new").returncode == 0


@pytest.mark.slow
def test_the_demo_with_a_real_model_then_offline_and_moved(tmp_path):
    done = command("demo", tmp_path / "demo")
    assert done.returncode == 0, done.stderr
    assert all(words in done.stdout for words in ("model-written", "Funnel", "4 options", "Leaderboard", "chance"))
    assert all(words in done.stdout for words in ("needs a picture", "view.html#/item/", "demo_exam.pdf p."))
    moved = shutil.move(tmp_path / "demo", tmp_path / "中医 测试's [a=1]")
    shutil.rmtree(moved / ".tcmqa" / "stages")
    again = command(
        "run", "--project", moved, env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    )
    assert (again.returncode, "Asking" in again.stderr) == (0, False), again.stderr
    found = json.loads(command("trace", "smollm2-135m-instruct", "--json", "--project", moved).stdout)
    assert (len(found["counted"]), len(found["model"]["revision"]), found["sources"][0]["pages"]) == (16, 40, [1, 2, 3])
    assert "sha256" in command("trace", found["counted"][0]["item_id"], "--project", moved).stdout
    assert command("verify", "--project", moved).returncode == 0
    (moved / "sources" / "demo_exam.pdf").write_bytes(b"other")
    failed = command("verify", "--project", moved)
    assert (failed.returncode, "demo_exam.pdf has changed" in failed.stdout) == (1, True)


@pytest.mark.slow
def test_a_failed_model_is_named_and_the_others_publish(root, server):
    listed = bank(root, items(8))
    configure(root, server.entry() + '[models.broken]\nengine = "recorded"\npath = "absent.jsonl"\n')
    recorded(root, "perfect", [{"id": item["id"], "output": item["answer"]} for item in listed])
    limited = command("run", "--limit", 3, "--model", "served", cwd=root)
    assert (limited.returncode, "PARTIAL" in limited.stdout, len(server.requests)) == (0, True, 3)
    assert "PARTIAL" in (root / "results" / "report" / "index.html").read_text(encoding="utf-8")
    done = command("run", cwd=root)
    assert (done.returncode, "the model broken failed" in done.stderr, len(server.requests)) == (1, True, 8)
    with tcmqa.open_release(root) as release:
        assert (list(release.leaderboard()["model"]), release.is_partial) == (["perfect", "served"], False)
        assert len(release.trace("perfect")["counted"]) == 8
        assert release.verify().empty
    with open_instance(Project(root)) as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("predictions")) == {"perfect", "served"}
        shown = instance.get_latest_materialization_event(dg.AssetKey("distinct_items")).asset_materialization.metadata
        assert (shown["dagster/row_count"].value, len(shown["preview"].records)) == (8, 5)
    for arguments in (
        ["release", "v1"],
        ["diff", "v1", "latest"],
        ["verify", "--release", "v1"],
        ["review"],
        ["hard"],
        ["inspect", "bank.jsonl"],
    ):
        assert command(*arguments, cwd=root).returncode == 0, arguments


@pytest.mark.slow
def test_the_methods_check_values_through_a_run(root):
    """The raters are simulated, to have exactly the method's counts."""
    counts = [correct for correct, size in enumerate((616, 1067, 1422, 1696)) for _ in range(size)]
    listed = bank(root, items(len(counts)))
    responses, agreeing = [], []
    for item, correct in zip(listed, counts, strict=True):
        wrong = "A" if item["answer"] != "A" else "B"
        responses += [
            {
                "user_id": f"Simulated Name {at}",
                "question_id": item["id"],
                "selected_choices": list(item["answer"] if at < correct else wrong),
            }
            for at in range(3)
        ]
        agreeing.append({"id": item["id"], "output": item["answer"] if correct >= 2 else wrong})
    write_jsonl(root / "responses" / "Simulated Name.jsonl", [*responses, responses[0] | {"question_id": "unknown"}])
    recorded(root, "agrees", agreeing)
    done = command("run", cwd=root)
    assert "Simulated Name.jsonl: 1 × unknown" in done.stdout
    results = Results(root)
    published = [
        metric(results, "practitioners", name, "subset")["value"]
        for name in ("accuracy", "response_accuracy", "chi2", "fleiss_kappa")
    ]
    assert [round(value, places) for value, places in zip(published, (5, 4, 2, 4), strict=True)] == [
        0.64945,
        0.6248,
        1008.98,
        0.2628,
    ]
    assert results.value(
        "SELECT list(round(value, 1) ORDER BY slice) FROM metrics WHERE metric = 'expected_items'"
    ) == [253.6, 1266.8, 2109.6, 1171.0]
    assert metric(results, "agrees", "cohen_kappa", "subset")["value"] == 1
    for table in ("responses", "problems", "inputs", "release"):
        assert "Simulated Name" not in str(results.rows(f"FROM {table}"))


def test_models_add_list_remove(root, tmp_path):
    configure(root, "# my comment\n")
    (root / "local").mkdir()
    (root / "local" / "config.json").write_text("{}")
    with Hub() as hub:
        hub.add("Qwen/Qwen9-7B-Instruct", 7.6)
        options = {"cwd": root, "env": os.environ | {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub")}}
        assert [
            command("models", "add", name, **options).returncode
            for name in ("Qwen/Qwen9-7B-Instruct", "local", "no/such")
        ] == [0, 0, 2]
    added = load_config(root).models["qwen9-7b-instruct"]
    assert (added.family, added.parameters, added.revision) == ("Qwen9", 7.6, "a" * 40)
    command("models", "add", "--preset", "tcmqa", cwd=root)
    command("models", "remove", "local", cwd=root)
    assert len(load_config(root).models) == 30
    assert "allenai/OLMo-2-0425-1B-Instruct" in command("models", "list", cwd=root).stdout
    assert "# my comment" in (root / "tcmqa.toml").read_text()


@pytest.mark.slow
def test_a_run_with_nothing_to_do_starts_no_dagster_run_until_anything_differs(root):
    rows = bank(root, items(3))
    recorded(root, "m", [{"id": row["id"], "output": "A"} for row in rows])

    def dagster_runs_of_a_run():
        before = len(list(Project(root).dagster_home.glob("history/runs/*.db")))
        tcmqa.run(root)
        return len(list(Project(root).dagster_home.glob("history/runs/*.db"))) - before

    assert (dagster_runs_of_a_run() > 0, dagster_runs_of_a_run()) == (True, 0)
    (root / "results" / "report" / "index.html").unlink()
    assert dagster_runs_of_a_run() > 0
    assert (root / "results" / "report" / "index.html").exists()
