"""`models add`: adapters, training runs, ModelScope's folders, keys, and a mirror of the hub."""

import hashlib
import json
import os
import re
import shutil
from urllib.parse import unquote, urlsplit

import pytest

from stand_ins import Hub
from support import bank, configure, free_port, items, publish, recorded, released
from tcmqa.core.config import load_config
from tcmqa.core.project import Project
from tcmqa.errors import ModelError, UsageError
from tcmqa.inference.hub_watch import check_publishers
from tcmqa.inference.model_entries import add_models, add_preset, key_for, remove_model
from tcmqa.inference.model_pins import pin_model, pinned_model
from tcmqa.inference.paper_models import published_score
from tcmqa.web.report.board import boards
from tcmqa.web.report.series_section import checkpoints
from tcmqa.web.report.tables import as_text

SMALL = "Qwen/Qwen2.5-1.5B-Instruct"


class Mirror(Hub):
    """Also gives the files of models."""

    def __init__(self):
        super().__init__()
        self.files = {}
        self.explains_404 = True

    def put(self, name, files, sha="a"):
        self.add(name, 1.5, sha)
        self.models[name]["siblings"] = [{"rfilename": file} for file in files]
        self.files[name] = {file: text.encode() for file, text in files.items()}

    def respond(self, path, body, headers):
        asked = re.fullmatch(r"(/api/models)?/([^/]+/[^/]+)/(\w+)/\w+/?(.*)", unquote(urlsplit(path).path))
        if not asked or asked[2] not in self.files:
            return super().respond(path, body, headers)
        model, files = self.models[asked[2]], self.files[asked[2]]
        hashes = {file: hashlib.sha1(content).hexdigest() for file, content in files.items()}
        if asked[3] == "revision":
            return 200, model, {}
        if asked[3] == "tree":
            return 200, [{"type": "file", "path": f, "size": len(files[f]), "oid": hashes[f]} for f in files], {}
        if asked[4] not in files:
            return (
                404,
                {},
                {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": model["sha"]} if self.explains_404 else {},
            )
        return 200, files[asked[4]], {"X-Repo-Commit": model["sha"], "ETag": f'"{hashes[asked[4]]}"'}


def use_hub(monkeypatch, url):
    """As HF_ENDPOINT does, which the hub's client reads only when it is imported."""
    monkeypatch.setenv("HF_ENDPOINT", url)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    with Mirror() as hub:
        use_hub(monkeypatch, hub.url)
        hub.put(SMALL, {"config.json": "{}", "tokenizer_config.json": '{"chat_template": "x"}'})
        yield hub


def lora_files(base=SMALL, weights="learnt"):
    config = {"peft_type": "LORA", "base_model_name_or_path": base}
    return {"adapter_config.json": json.dumps(config), "adapter_model.safetensors": weights}


def whole_files(weights="learnt"):
    return {"config.json": "{}", "model.safetensors": weights}


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return str(folder)


def add(root, name, **options):
    return add_models(Project(root), str(name), **options)


def pin(root, key, how=pin_model):
    return how(Project(root), key, load_config(root).models[key])


def test_a_run_is_a_series_that_grows(root, mirror):
    run = root / "saves" / "first" / "sft"
    for step in (1000, 500):
        write(run / f"checkpoint-{step}", lora_files("/data/Qwen2___5-1___5B-Instruct", str(step)))
    write(run / "checkpoint-1500", {"adapter_config.json": "{}"})
    with pytest.raises(UsageError, match=r'"Qwen2\.5-1\.5B-Instruct", which is not here.*--base'):
        add(root, run)
    assert add(root, run, base=SMALL, engine="vllm") == ["sft-500", "sft-1000"]
    assert add(root, run) == []
    for folder in (run / "checkpoint-1500", run):  # the final adapter is the last checkpoint again
        write(folder, lora_files("/data/Qwen2___5-1___5B-Instruct"))
    assert add(root, run) == ["sft-1500"]
    spec = load_config(root).models["sft-1500"]
    assert (spec.name, spec.revision, spec.engine, spec.family) == (SMALL, "a" * 40, "vllm", "Qwen2.5")
    assert (spec.adapter, spec.series, spec.step) == ("saves/first/sft/checkpoint-1500", "sft", 1500)

    other = root / "saves" / "second" / "sft"
    write(other / "checkpoint-500", lora_files())
    write(other, lora_files(weights="later") | {"trainer_state.json": '{"global_step": 620}'})
    assert add(root, other.parent) == ["second-sft-500", "second-sft-620"]
    assert add(root, run / "checkpoint-500", base=SMALL) == ["checkpoint-500"]
    assert add(root, other / "checkpoint-500") == ["sft-checkpoint-500"]


def test_whole_checkpoints_start_from_their_base(root, mirror):
    for name in ("checkpoint-20", "checkpoint-100", "."):
        write(root / "run" / name, whole_files(name))
    add(root, SMALL)
    assert add(root, "run", key="full", base=SMALL) == ["full-20", "full-100", "full-final"]
    found = [(spec.family, spec.series, spec.step) for spec in load_config(root).models.values()]
    assert found == [("Qwen2.5", "full", 0), ("full", "full", 20), ("full", "full", 100), ("full", None, None)]


def test_the_report_draws_a_series_in_the_order_of_its_steps(root):
    rows = bank(root, items(10))
    for step, right, answered in ((1000, 9, 10), (0, 2, 10), (200, 5, 10), (90, 4, 8)):
        replies = [{"id": row["id"], "output": row["answer"] * (at < right)} for at, row in enumerate(rows[:answered])]
        recorded(root, f"at-{step}", replies, f'series = "run"\nstep = {step}')
    results = publish(root)
    section = checkpoints(boards(results)[0], results)
    assert [as_text(row[1]) for row in section.tables[0].rows] == ["base", "90", "200", "1000"]
    chart = section.figures[0].chart()
    line, partial = chart.lines
    assert line.points == [(200, 50), (1000, 90)]
    assert (partial.style.is_hollow, chart.across[0].value) == (True, 20)


def test_an_adapter_from_a_mirror_stays_pinned_without_it(root, mirror, monkeypatch, tmp_path):
    mirror.put("lab/tcm-lora", lora_files(), "b")
    assert add(root, "lab/tcm-lora") == ["tcm-lora"]
    spec = load_config(root).models["tcm-lora"]
    assert (spec.name, spec.adapter, spec.adapter_revision) == (SMALL, "lab/tcm-lora", "b" * 40)
    local = write(root / "local", lora_files())
    configure(root, '[models.hub]\nadapter = "lab/tcm-lora"\n[models.local]\nadapter = "local"\n')
    identities = {key: pin(root, key).identity for key in ("hub", "local")}
    assert (identities["hub"]["adapter"], identities["hub"]["revision"]) == ("b" * 40, "a" * 40)
    released(root).close()

    mirror.models.clear()
    mirror.files.clear()
    shutil.rmtree(tmp_path / "cache")
    os.utime(f"{local}/adapter_model.safetensors", (1, 1))
    assert {key: pin(root, key).identity for key in identities} == identities
    shutil.rmtree(root / "pins" / "models")
    assert {key: pin(root, key, pinned_model).identity for key in identities} == identities


@pytest.mark.parametrize("explains_404", [True, False])
def test_a_hub_model_is_told_from_an_adapter_and_a_base_model(root, mirror, explains_404):
    mirror.explains_404 = explains_404
    mirror.put("lab/lora", lora_files())
    mirror.put("lab/base", {"config.json": "{}", "tokenizer_config.json": "{}"})
    mirror.put("lab/chat", {"config.json": "{}", "tokenizer_config.json": "{}", "chat_template.jinja": "x"})
    configure(root, "".join(f'[models.{key}]\nname = "lab/{key}"\n' for key in ("lora", "base", "chat")))
    assert ["prompt" in pin(root, key).identity for key in ("base", "chat")] == [True, False]
    with pytest.raises(ModelError, match="Give it as `adapter`"):
        pin(root, "lora")


def test_advice_when_the_hub_cannot_be_reached(root, mirror, monkeypatch):
    with pytest.raises(UsageError) as refusal:
        add(root, "no/such")
    assert "HF_ENDPOINT" not in str(refusal.value)
    use_hub(monkeypatch, f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UsageError, match="Check the mirror that HF_ENDPOINT names"):
        add(root, SMALL)
    monkeypatch.delenv("HF_ENDPOINT")
    with pytest.raises(UsageError, match=r"set HF_ENDPOINT to a mirror.*ModelScope"):
        add(root, SMALL)


def test_a_modelscope_folder(root, tmp_path):
    extras = {".msc": "1", ".mv": "1", "configuration.json": "{}"}
    folder = tmp_path / "modelscope" / "Qwen" / "Qwen2___5-1___5B-Instruct"
    write(folder, whole_files() | extras)
    write(tmp_path / "Qwen" / "Qwen2-7B-Instruct", whole_files())
    write(tmp_path / "my-runs" / "Qwen2-0.5B-Instruct", whole_files())
    assert add(root, folder) == ["qwen25-1_5b-instruct"]
    before = pin(root, "qwen25-1_5b-instruct")
    assert (before.family, before.parameters) == ("Qwen2.5", 1.5)
    write(folder, {".msc": "22", ".mv": "22"})
    write(folder / "._____temp", whole_files("half"))
    assert pin(root, "qwen25-1_5b-instruct", pinned_model) == before
    add(root, tmp_path / "Qwen" / "Qwen2-7B-Instruct")
    add(root, tmp_path / "my-runs" / "Qwen2-0.5B-Instruct")
    papers = [published_score(row["name"]) for row in released(root).rows("FROM models ORDER BY parameters")]
    assert [paper and paper.all for paper in papers] == [None, 52.31, 75.02]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Qwen/Qwen2.5-7B", "qwen25-7b"),
        ("Qwen/Qwen1.5-0.5B-Chat", "qwen15-0_5b-chat"),
        ("Qwen/Qwen1.5-MoE-A2.7B", "qwen15-moe-a2_7b"),
        ("internlm/internlm2_5-1_8b-chat", "internlm2-5-1-8b-chat"),
        ("/cache/models--Qwen--Qwen3-1.7B/snapshots/70d244cc", "qwen3-1_7b"),
    ],
)
def test_keys(name, key):
    assert key_for(name) == key


def test_a_model_keeps_its_earlier_key(root, mirror):
    configure(root, f'[models.qwen25-15b-instruct]\nname = "{SMALL}"\n')
    before = pin(root, "qwen25-15b-instruct")
    with pytest.raises(UsageError, match='already a model "qwen25-15b-instruct"'):
        add(root, SMALL)
    remove_model(Project(root), "qwen25-15b-instruct")
    assert "qwen25-15b-instruct" in add_preset(Project(root), "tcmqa")
    assert pin(root, "qwen25-15b-instruct", pinned_model).identity == before.identity
    configure(root, '[models.qwen2-5-7b-instruct]\nname = "Qwen2___5-7B-Instruct"\n')
    assert len(add_preset(Project(root), "tcmqa")) == 28


def test_the_watcher_screens_new_models_only(root, mirror):
    configure(root, '[watch]\npublishers = ["Qwen"]\nprecision = 2\n[models.old]\nname = "Qwen/Old-1B"')
    mirror.add("Qwen/Old-1B", 1, "a")
    check_publishers(Project(root))
    for name in ("Qwen/Old-1B", "Qwen/New-1B"):
        mirror.add(name, 1, "b")
    assert check_publishers(Project(root)) == ["old", "new-1b"]
    assert [spec.precision for spec in load_config(root).models.values()] == [None, 2]


def test_the_watcher_keeps_keys_and_the_bases_of_adapters(root, mirror):
    entries = f'[models.qwen25-15b-instruct]\nname = "{SMALL}"\n[models.tuned]\nname = "{SMALL}"\nadapter = "lora"\n'
    configure(root, f'[watch]\npublishers = ["Qwen"]\ninclude = ["*"]\n{entries}')
    check_publishers(Project(root))
    for name in (SMALL, "Qwen/Qwen9-1.5B", "Qwen/Qwen9-1.5B-LoRA"):
        mirror.add(name, 1.5, "b")
    mirror.models["Qwen/Qwen9-1.5B-LoRA"]["library_name"] = "peft"
    assert check_publishers(Project(root)) == ["qwen25-15b-instruct", "qwen9-1_5b"]
