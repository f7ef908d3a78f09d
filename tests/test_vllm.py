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
import torch
from safetensors.torch import save_file

from support import ORGANS, SMALL_MODEL, bank, configure, free_port, metric, publish
from tcmqa.core.project import Project
from tcmqa.engines import Decoding, Request
from tcmqa.inference.engines.launcher import open_engine
from tcmqa.inference.model_pins import pin_model
from tcmqa_schemas import load_schema
from tiny_models import byte_tokenizer, engine_of, handle_of, reciting_model, tiny_model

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
IN_PROCESS = {"enforce_eager": True, "distributed_executor_backend": "uni"}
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


def test_stop_strings_and_a_context_that_grows(tmp_path):
    """The model's own context is 4,096 tokens."""
    folder = reciting_model(tmp_path, "\tB解析\nACDE")
    stops = [(), ("解析",), ("解释",)]
    short = [Request("答案：", Decoding(20, stop=stop)) for stop in stops]
    long = [Request("x" * length + "：", Decoding(20)) for length in (2000, 4091, 4093)]
    with open_engine(handle_of(folder, engine="vllm", settings=IN_PROCESS)) as engine:
        first, second = dict(engine.generate(short)), dict(engine.generate(long))
    assert [first[at].text for at in range(3)] == ["\tB解析", "\tB", "\tB解析\nACDE"]
    assert first[1].output_tokens == 8
    assert [(second[at].text, second[at].finish) for at in range(3)] == [
        ("\tB解析", "stop"),
        ("\tB", "length"),
        ("", "too_long"),
    ]


def test_a_reply_that_begins_with_a_line_break(tmp_path):
    with open_engine(handle_of(reciting_model(tmp_path, "\nB"), engine="vllm", settings=IN_PROCESS)) as engine:
        assert dict(engine.generate([Request("答案：", Decoding())]))[0].text == "\nB"


def test_an_adapter_gives_the_replies_of_the_merged_model(tmp_path):
    base, adapter = tiny_model(tmp_path / "base", hidden_size=128, intermediate_size=128), tmp_path / "lora"
    merged, weights = engine_of(base).model, {}
    for name, layer in merged.named_modules():
        if name.endswith(("q_proj", "down_proj")):
            down, up = 0.1 * torch.randn(24, layer.in_features), 0.1 * torch.randn(layer.out_features, 24)
            weights |= {f"base_model.model.{name}.lora_A.weight": down, f"base_model.model.{name}.lora_B.weight": up}
            layer.weight.data += 2 * up @ down
    merged.save_pretrained(tmp_path / "merged")
    tokenizer = byte_tokenizer("{{ messages[-1].content }}!")
    for folder in (adapter, tmp_path / "merged"):
        tokenizer.save_pretrained(folder)
    config = {"peft_type": "LORA", "r": 24, "lora_alpha": 48, "target_modules": ["q_proj", "down_proj"]}
    (adapter / "adapter_config.json").write_text(json.dumps(config))
    save_file(weights, adapter / "adapter_model.safetensors")
    requests = [Request(question, Decoding(4)) for question in ("肝开窍于", "Which organ?")]
    samples = [Request("Say it.", Decoding(8, temperature=2), sample) for sample in (0, 1, 0)]
    with open_engine(handle_of(base, adapter, "vllm", settings=IN_PROCESS)) as engine:
        replies, sampled = dict(engine.generate(requests)), dict(engine.generate(samples))
    for position, expected in engine_of(tmp_path / "merged").generate(requests):
        assert replies[position].text == expected.text
        values = [[value for _, value in reply.logprobs] for reply in (replies[position], expected)]
        assert values[0] == pytest.approx(values[1], abs=0.02)
    assert sampled[0].text == sampled[2].text != sampled[1].text


def test_a_long_reply_holds_up_no_other(tmp_path):
    """Two at a time, so the others pass one by one beside the first."""
    folder = reciting_model(tmp_path, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    requests = [Request(f"{number}：", Decoding(limit)) for number, limit in enumerate([30, 1, 2, 3, 1])]
    with open_engine(handle_of(folder, engine="vllm", settings=IN_PROCESS, batch_size=2)) as engine:
        texts = [(position, reply.text) for position, reply in engine.generate(requests)]
    assert texts == [(1, "A"), (2, "AB"), (3, "ABC"), (4, "A"), (0, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]
