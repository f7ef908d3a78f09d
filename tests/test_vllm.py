"""Contract tests against a real vLLM on the CPU. Run with `make test-vllm`."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import urlopen

import jsonschema
import pytest

from support import ORGANS, SMALL_MODEL, bank, configure, free_port, metric, publish
from tcmqa.core.project import Project
from tcmqa.engines import Decoding, Request
from tcmqa.inference.engines.launcher import open_engine
from tcmqa.inference.model_pins import pin_model
from tcmqa_schemas import load_schema

pytestmark = pytest.mark.vllm

ENVIRONMENT = {
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_LOOPBACK_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "TORCHDYNAMO_DISABLE": "1",
}
EXTRACT = '[extract]\nmodel = "m"\nmode = "llm"\nmax_new_tokens = 40\n'


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def served():
    port = free_port()
    options = (
        f"--host 127.0.0.1 --port {port} --max-model-len 1024 --enforce-eager "
        "--distributed-executor-backend uni --dtype float32"
    )
    server = subprocess.Popen(
        [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", SMALL_MODEL, *options.split()],
        env=os.environ,
    )
    try:
        for _ in range(400):
            assert server.poll() is None
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(1)
        yield f'engine = "openai"\nbase_url = "http://127.0.0.1:{port}/v1"'
    finally:
        server.terminate()
        server.wait()


def check_engine(root, settings):
    rows = [
        {"question": question, "options": ORGANS, "answer": "B"}
        for question in ("开窍于目的是", "藏血的是", "很长的题" * 400)
    ]
    bank(root, rows)
    entry = f'[models.m]\nname = "{SMALL_MODEL}"\n{settings}\n'
    configure(root, f'{entry}[models.reference]\nname = "{SMALL_MODEL}"\nengine = "transformers"\nmax_context = 1024\n')
    results = publish(root)
    assert metric(results, "m", "too_long")["value"] == pytest.approx(1 / 3)
    ours, reference = (
        results.rows("FROM predictions WHERE model = ? AND finish != 'too_long' ORDER BY item_id", key)
        for key in ("m", "reference")
    )
    for reply, expected in zip(ours, reference, strict=True):
        # vLLM leaves out a last token that ends inside a character.
        assert reply["output"].rstrip("\ufffd ") == expected["output"].rstrip("\ufffd ")
        assert reply["letter_logprobs"] == pytest.approx(expected["letter_logprobs"], abs=0.02)
    schema = {
        "type": "object",
        "required": ["letter"],
        "additionalProperties": False,
        "properties": {"letter": {"enum": ["A", "B"]}},
    }
    requests = [
        Request("Pick one.", Decoding(40, schema=json.dumps(wanted))) for wanted in (schema, load_schema("extraction"))
    ]
    with open_engine(pin_model(Project(root), "m", Project(root).config.models["m"]).handle) as engine:
        replies = dict(engine.generate(requests))
    jsonschema.validate(json.loads(replies[0].text), schema)
    assert "".join(replies[1].text.split()).startswith('{"items":[')
    (root / "sources" / "bank.jsonl").unlink()
    (root / "sources" / "paper.txt").write_text(
        "1. 开窍于目的是哪一个脏\nA. 心 B. 肝 C. 脾 D. 肺 E. 肾\n答案：B", encoding="utf-8"
    )
    configure(root, f"{entry}protocols = []\n{EXTRACT}")
    before = len(list(root.glob("replies/*/*.parquet")))
    assert publish(root).value("SELECT count(*) FROM items WHERE answer != 'B'") == 0
    assert len(list(root.glob("replies/*/*.parquet"))) > before


def test_in_process(root):
    check_engine(
        root,
        'engine = "vllm"\nmax_context = 1024\nsettings = { enforce_eager '
        '= true, distributed_executor_backend = "uni" }',
    )


def test_through_its_server(root, served):
    check_engine(root, served)
