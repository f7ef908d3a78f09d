"""Engines from other packages: what they get, and what their mistakes cost."""

import os
import shutil
import subprocess
import sys

import pytest

from support import bank, command, configure, items, publish, recorded, released
from tcmqa.core.project import Project
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.formats.registry import open_formats
from tcmqa.inference.model_pins import pinned_model
from tcmqa.release.results import Results

ENTRY_POINT = "[tcmqa.engines]\nmine = my_package:ENGINE"
MODEL = '[models.m]\nengine = "mine"\nname = "weights"\n'


def engine(outcomes='enumerate(Reply("A") for _ in requests)', start="pass", loads_weights=False):
    return f"""
import itertools, os, sys
from tcmqa.engines import *

class Mine:
    def __init__(self, model):
        {start}

    def generate(self, requests):
        yield from {outcomes}

ENGINE = EngineKind("my_package:Mine", {loads_weights})
"""


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (engine(start="raise OSError('no licence')"), "OSError: no licence"),
        (engine("[1 / 0]"), "ZeroDivisionError"),
        (engine("sys.exit(0)"), "SystemExit"),
        (engine("[Reply('A')]"), "not a position and a valid Reply"),
        (engine("[(0, 'A')]"), "not a position and a valid Reply"),
        (engine("[(0, Reply(None))]"), "not a position and a valid Reply"),
        (engine("[(0, Reply('A', 'done'))]"), "not a position and a valid Reply"),
        (engine("[(0, Reply('A', logprobs=[('A', float('nan'))]))]"), "not a position and a valid Reply"),
        (engine("[(at, Reply('A')) for at in [*range(10), 0]]"), "position 0 twice"),
        (engine("enumerate(itertools.repeat(Reply('A')), 1)"), "position 10, outside 0 to 9"),
        (engine("enumerate([Reply('A')] * 10, -1)"), "position -1, outside"),
        (engine("enumerate([Reply('A')] * 9)"), "only 9 of 10"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_mistake_fails_the_model_and_stores_nothing(root, plug_in, code, reason):
    plug_in(code, ENTRY_POINT)
    bank(root, items(10))
    configure(root, MODEL)
    with pytest.raises(ModelError, match=f"the mine engine failed: .*{reason}"):
        predict(Project(root), "m")
    results = released(root)
    assert results.value("SELECT status FROM models") == "failed"
    assert results.value("SELECT count(*) FROM metrics") == 0
    assert not list(root.glob("replies/*/*.parquet"))


def test_batches_keep_their_positions_and_settings_count(root, plug_in):
    reply = "Reply(requests[at].prompt + '\\ud83d', setup=Setup(sent={'top_k': 1}))"
    plug_in(engine(f"[(at, {reply}) for at in reversed(range(len(requests)))]"), ENTRY_POINT)
    rows = bank(root, items(10))
    configure(root, MODEL + "batch_size = 3")
    answered = publish(root).rows("SELECT question, output FROM predictions JOIN items USING (item_id)")
    assert [row["question"] in row["output"] for row in answered] == [True] * len(rows)
    configure(root, MODEL)
    assert predict(Project(root), "m") == 0
    configure(root, MODEL + "settings = { style = 2 }")
    assert predict(Project(root), "m") == 10


def test_an_engine_that_loads_weights_gets_a_pin_and_a_process(root, plug_in):
    plug_in(engine("enumerate(Reply(str(os.getpid())) for _ in requests)", loads_weights=True), ENTRY_POINT)
    (root / "weights").mkdir()
    (root / "weights" / "config.json").write_text("{}")
    bank(root, items(3))
    configure(root, MODEL + 'device = "cpu"')
    assert publish(root).value("SELECT DISTINCT output FROM predictions") != str(os.getpid())
    identity = pinned_model(Project(root), "m", Project(root).config.models["m"]).identity
    assert (identity["engine"], identity["dtype"]) == ("mine", "float32")
    shutil.rmtree(Project(root).pins / "models")
    assert pinned_model(Project(root), "m", Project(root).config.models["m"]).identity == identity


@pytest.mark.parametrize(
    ("code", "offered", "named", "message"),
    [
        (engine(), "mine", "mien", 'models.m: unknown engine "mien". Did you mean "mine"?'),
        (engine(), "mine", "xyz", "vllm, transformers, openai, recorded, mine"),
        (engine(), "vllm", "vllm", '2 engines are named "vllm"'),
        ("import absent", "mine", "mine", "cannot be loaded: ModuleNotFoundError"),
        ("ENGINE = 1", "mine", "mine", "is no tcmqa.engines.EngineKind"),
    ],
    ids=["misspelt", "unknown", "taken", "broken", "no engine"],
)
def test_the_config_refuses_an_engine_that_it_cannot_use(root, plug_in, code, offered, named, message):
    plug_in(code, ENTRY_POINT.replace("mine", offered))
    configure(root, MODEL.replace("mine", named))
    done = command("models", "list", "--project", root)
    assert done.returncode == 2
    assert message in " ".join(done.stderr.split())


def test_a_format_may_replace_a_built_in_one(plug_in):
    code = "import dataclasses, tcmqa.formats.cloze as ours\nFORMAT = dataclasses.replace(ours.FORMAT, primary='mine')"
    plug_in(code, "[tcmqa.formats]\ncloze = my_package:FORMAT")
    assert open_formats()["cloze"].primary == "mine"


def test_a_changed_scorer_changes_the_published_numbers(root, plug_in, tmp_path):
    code = (
        "import dataclasses, tcmqa.formats.cloze as ours\n"
        "FORMAT = dataclasses.replace(ours.FORMAT, score=lambda *given: ours.Score({'f1': 0.25}))"
    )
    plug_in(code, "[tcmqa.formats]\ncloze = my_package:FORMAT")
    bank(root, [{"id": "c", "format": "cloze", "question": "肝开窍于__", "answer": "目"}])
    recorded(root, "m", [{"id": "c", "output": "目"}])
    script = "import sys, support, pathlib; support.publish(pathlib.Path(sys.argv[1]))"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for score in (0.25, 0.125):
        (tmp_path / "site" / "my_package.py").write_text(code.replace("0.25", str(score)))
        subprocess.run([sys.executable, "-c", script, root], env=variables, check=True)
        assert Results(root).value("SELECT value FROM leaderboard") == score
