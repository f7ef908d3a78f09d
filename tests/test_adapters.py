"""A LoRA is scored as peft runs it, or refused; its base is never scored in its place."""

import json
import os
import shutil

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from support import bank, configure, items, metric, publish
from tcmqa.core.config import Config, validated
from tcmqa.core.project import Project
from tcmqa.engines import Decoding, Request
from tcmqa.errors import ModelError, UsageError
from tcmqa.inference.engines.chat import encode
from tcmqa.inference.engines.torch_adapter import Lora
from tcmqa.inference.model_pins import pin_model, pinned_model
from tcmqa.web.report.board import boards
from tcmqa.web.report.leaderboard_section import leaderboard
from tcmqa.web.report.model_sections import size
from tcmqa.web.report.series_section import checkpoints
from tcmqa.web.report.tables import as_text
from tiny_models import byte_tokenizer, engine_of, handle_of, lora_over, run_engines_in_process, tiny_model

REQUESTS = [Request(f"请只写字母。\n\n{question}", Decoding(5)) for question in ("肝开窍于", "心", "Which organ?")]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("models") / "Tiny2-1M-Chat")


@pytest.fixture
def adapter(base, root):
    lora_over(base).save_pretrained(root / "lora")
    return root / "lora"


def through_peft(model, tokenizer, request):
    prompt = torch.tensor([encode(tokenizer, request)])
    options = {"max_new_tokens": request.decoding.max_new_tokens, "do_sample": False, "output_logits": True}
    made = model.eval().generate(
        input_ids=prompt, attention_mask=torch.ones_like(prompt), return_dict_in_generate=True, **options
    )
    top = made.logits[0][0].log_softmax(-1).topk(20).values.tolist()
    return tokenizer.decode(made.sequences[0, prompt.shape[1] :], skip_special_tokens=True), top


def assert_as_through_peft(engine, model, tokenizer):
    for position, reply in engine.generate(REQUESTS):
        text, top = through_peft(model, tokenizer, REQUESTS[position])
        assert reply.text == text
        assert [value for _, value in reply.logprobs] == pytest.approx(top, abs=1e-3)


def edit_config(adapter, **changes):
    path = adapter / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def pin(root, entry):
    configure(root, f'[models.m]\nengine = "transformers"\n{entry}')
    return pin_model(Project(root), "m", Project(root).config.models["m"])


def test_a_lora_trained_to_answer_one_letter(base, root, monkeypatch):
    rows, tokenizer = bank(root, items(10)), byte_tokenizer()
    configure(root, f'[models.base]\nname = "{base}"\n')
    started = run_engines_in_process(monkeypatch)
    asked = [Request(row["prompt"], Decoding()) for row in publish(root).rows("FROM prompts ORDER BY item_id")]
    model = lora_over(base, target_modules="all-linear", init_lora_weights=True)
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    answer = torch.tensor(tokenizer.encode("D</s>"))
    for request in asked * 2:
        tokens = torch.tensor([[*encode(tokenizer, request), answer[0]]])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(tokens).logits[0, -2:], answer).backward()
        optimizer.step()
    model.save_pretrained(root / "lora")
    entry = f'[models.tuned]\nadapter = "{root / "lora"}"\nseries = "sft"\nstep = 20\n'
    configure(root, f'[models.base]\nname = "{base}"\n{entry}')
    results = publish(root)

    loaded = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(base), root / "lora")
    outputs = results.value("SELECT list(output ORDER BY item_id) FROM predictions WHERE model = 'tuned'")
    assert outputs == [through_peft(loaded, tokenizer, request)[0] for request in asked] == ["D"] * 10
    expected = sum(row["answer"] == "D" for row in rows) / 10
    assert metric(results, "tuned")["value"] == pytest.approx(expected) != metric(results, "base")["value"]
    (row,) = results.rows("FROM models WHERE model = 'tuned'")
    assert (row["name"], row["adapter"], row["family"], row["step"]) == ("Tiny2-1M-Chat", "lora", "Tiny2", 20)
    board = boards(results)[0]
    assert [row[1:3] for row in checkpoints(board, results).tables[0].rows] == [["base", "base"], ["20", "tuned"]]
    assert not size(board).tables

    shutil.rmtree(root / "pins" / "models")
    assert pinned_model(Project(root), "tuned", Project(root).config.models["tuned"]).handle == started[1]
    board.models = [model | {"name": "Qwen/Qwen2.5-7B-Instruct"} for model in board.models]
    table = leaderboard(board, [], show_published=True).tables[0]
    assert {row[1]: as_text(row[-1]) for row in table.rows[:2]} == {"base": "71.59", "tuned": ""}


@pytest.mark.parametrize(
    "options",
    [{}, {"use_dora": True, "use_rslora": True}, {"modules_to_save": ["lm_head"], "rank_pattern": {"q_proj": 2}}],
)
def test_the_tuned_path_gives_the_replies_of_peft(base, tmp_path, options):
    model = lora_over(base, **options)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight) * weight.requires_grad
    model.save_pretrained(tmp_path)
    assert_as_through_peft(engine_of(base, tmp_path), model, byte_tokenizer())


def test_added_tokens_and_the_template_beside_an_adapter(base, tmp_path):
    tokenizer = byte_tokenizer("<ask>{{ messages[-1].content }}<tell>")
    tokenizer.add_tokens(["<ask>", "<tell>"])
    grown = transformers.AutoModelForCausalLM.from_pretrained(base)
    grown.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model = lora_over(grown, modules_to_save=["embed_tokens", "lm_head"])
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert_as_through_peft(engine_of(base, tmp_path), model, tokenizer)


def test_a_tokenizer_without_a_template_takes_the_bases(base, adapter):
    byte_tokenizer(None).save_pretrained(adapter)
    assert_as_through_peft(engine_of(base, adapter), lora_over(base), byte_tokenizer())


def load_for_vllm(base, adapter):
    return Lora(handle_of(base, adapter)).vllm_options()


@pytest.mark.parametrize("load", [engine_of, load_for_vllm])
def test_weights_that_do_not_fit_are_refused(base, adapter, tmp_path, load):
    for at, sizes in enumerate([{"num_hidden_layers": 1}, {"num_hidden_layers": 3}, {"hidden_size": 48}]):
        with pytest.raises(ModelError, match="does not fit this base"):
            load(tiny_model(tmp_path / str(at), **sizes), adapter)
    path = adapter / "adapter_model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    for damaged, why in [
        ({name.replace(".layers.", ".blocks."): tensor for name, tensor in weights.items()}, "no place"),
        ({name: tensor * ("lora_A" in name) for name, tensor in weights.items()}, "as before training"),
        ({}, "empty"),
    ]:
        save_file(damaged, path)
        with pytest.raises(ModelError, match=why):
            load(base, adapter)
    path.write_bytes(b"version https://git-lfs")
    with pytest.raises(ModelError, match="cannot be read"):
        load(base, adapter)


def test_what_vllm_would_skip_and_its_rank_limit(base, tmp_path):
    for options in ({"use_dora": True}, {"modules_to_save": ["lm_head"]}, {"r": 600}):
        lora_over(base, **options).save_pretrained(tmp_path)
        with pytest.raises(ModelError, match='engine = "transformers"'):
            load_for_vllm(base, tmp_path)
    lora_over(base, rank_pattern={"q_proj": 24}).save_pretrained(tmp_path)
    assert load_for_vllm(base, tmp_path)["max_lora_rank"] == 32


def test_only_what_was_learnt_asks_again(base, adapter, root):
    plain = pin(root, f'name = "{base}"').identity
    identity = pin(root, 'adapter = "lora"').identity
    assert identity == plain | {"adapter": identity["adapter"]} != plain
    for name in ("optimizer.pt", "trainer_state.json", "training_args.bin", "README.md", "args.json"):
        (adapter / name).write_text("{}")
    os.utime(adapter / "adapter_model.safetensors", (1, 1))
    assert pinned_model(Project(root), "m", Project(root).config.models["m"]).identity == identity
    edit_config(adapter, base_model_name_or_path="/data/Tiny2-1M-Chat")
    moved = adapter.rename(root / "moved")
    entry = f'name = "{base}"\nadapter = "moved"'
    assert pin(root, entry).identity == identity
    seen = [identity]
    for change in (
        lambda: edit_config(moved, lora_alpha=99),
        lambda: lora_over(base, r=4).save_pretrained(moved),
        lambda: (moved / "chat_template.jinja").write_text("{{ messages }}"),
    ):
        change()
        assert pinned_model(Project(root), "m", Project(root).config.models["m"]) is None
        assert pin(root, entry).identity not in seen
        seen.append(pin(root, entry).identity)


def test_the_base_must_be_the_one_that_it_was_trained_on(base, adapter, root, tmp_path):
    entry = f'name = "{base}"\nadapter = "lora"'
    for same in ("unsloth/tiny2-1m-chat-unsloth-bnb-4bit", "D:\\hub\\Tiny2-1M-Chat\\", "/data/autodl-tmp/model"):
        edit_config(adapter, base_model_name_or_path=same)
        assert pin(root, entry).handle.adapter
    with pytest.raises(ModelError, match='trained on "model", which is not here; set `name`'):
        pin(root, 'adapter = "lora"')
    for other in ("lab/Tiny2-1M", "/data/Tiny2___5-1M-Chat", str(tiny_model(tmp_path / "sibling", seed=3))):
        edit_config(adapter, base_model_name_or_path=other)
        with pytest.raises(ModelError, match='not on "Tiny2-1M-Chat"'):
            pin(root, entry)


def test_an_adapter_is_no_model_and_a_model_no_adapter(base, adapter, root):
    with pytest.raises(ModelError, match="Give it as `adapter`"):
        pin(root, 'name = "lora"')
    with pytest.raises(ModelError, match=r"no adapter_config\.json"):
        pin(root, f'name = "{base}"\nadapter = "{base}"')
    edit_config(adapter, peft_type="PROMPT_TUNING")
    with pytest.raises(ModelError, match="only LORA"):
        pin(root, 'adapter = "lora"')


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"base_url": "http://localhost/v1", "adapter": "a"}, "openai engine would ignore `adapter`"),
        ({"path": "replies.jsonl", "adapter": "a"}, "recorded engine would ignore `adapter`"),
        ({"base_url": "http://localhost/v1", "chat_template": False}, "would ignore `chat_template`"),
        ({"adapter_revision": "abc"}, "needs `adapter`"),
        ({"series": "run"}, "both `series` and `step`"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(entry, why):
    with pytest.raises(UsageError, match=why):
        validated({"models": {"m": {"name": "m", **entry}}}, Config)
