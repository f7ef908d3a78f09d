"""Stop strings, base models, and what the transformers engine computes once."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import bank, configure, items, metric, publish
from tcmqa.core.config.prompt_templates import DIRECT, REASONING, SINGLE, fill
from tcmqa.core.project import Project
from tcmqa.engines import Decoding, Request
from tcmqa.inference.engines.prefix_groups import prefix_groups, shared_length
from tcmqa.inference.engines.reply_ends import reply_end
from tcmqa.inference.model_pins import pin_model, pin_path, pinned_model
from tiny_models import TEMPLATE, engine_of, reciting_model, run_engines_in_process, tiny_model

ITEM = {"kind": SINGLE, "question": "开窍于目的是", "options": "A. 心\nB. 肝\nC. 脾"}
SHORT = Request(fill(DIRECT, **ITEM), Decoding())
LONG = Request(fill(REASONING, **ITEM), Decoding(8192, thinking=True))
NEXT = "藏精的是\nA. 心\nB. 肝\nC. 脾\nD. 肺\nE. 肾\n答案：E"


@pytest.mark.parametrize(
    ("request_", "kept", "dropped"),
    [
        (SHORT, "B", f"\n\n{NEXT}"),
        (SHORT, "\n\n B. 肝", f"\n{NEXT}"),
        (SHORT, "答案：\nAC", "\n"),
        (SHORT, "B", f" 2. {NEXT}"),
        (SHORT, "B. 3.5克", ""),
        (SHORT, "B", SHORT.prompt),
        (SHORT, "<think>\nA?\n</think>\n\nB", "\n\nC"),
        (SHORT, "<think>\nA?\n\n", ""),
        (Request(SHORT.prompt, Decoding(512)), "B", f"\n{NEXT}"),
        (Request(LONG.prompt, Decoding(512)), "\n先看五脏。\n\n肝开窍于目。\n答案：B", f"\n\n{NEXT}"),
        (LONG, "\n\nA. 心，不对。\n\nB. 肝，对。\n\n**答案：B**", f"\n{NEXT}"),
        (LONG, "肝开窍于目。\n答案：B. 肝", f"\n\n{NEXT}"),
        (LONG, "答案：A 不对，因为心开窍于舌。\n\n所以选B。", f"\n\n{LONG.prompt}"),
        (LONG, '答案：\n{"辨证": ["肝郁"],\n\n"治法": []}\n', ""),
        (Request(SHORT.prompt, Decoding(schema="{}")), '{\n\n"items": []}', ""),
        (Request(SHORT.prompt, Decoding(stop=("E.",))), "B\n\nD. 肺\n", "E. 肾"),
        (Request(LONG.prompt, Decoding(thinking=True, stop=("。",))), "肝。\n答案：B\n\n。", ""),
    ],
)
def test_where_a_base_models_reply_ends(request_, kept, dropped):
    end, text = reply_end(request_, is_plain=True), kept + dropped
    assert text[: end.find(text)] == kept
    while_writing = (end.find(text[:length]) for length in range(len(text) + 1))
    assert text[: next((found for found in while_writing if found is not None), None)] == kept


def test_a_chat_models_reply_is_not_cut():
    assert reply_end(SHORT, is_plain=False).find(f"B\n\n{NEXT}") is None


def test_a_stop_string_over_many_tokens_ends_the_writing(tmp_path):
    engine = engine_of(reciting_model(tmp_path, "B解析xyz"))
    decodings = [Decoding(stop=("解析", "z")), Decoding(stop=("解释",)), Decoding(stop=("解析",), thinking=True)]
    replies = dict(engine.generate([Request("答案：", decoding) for decoding in decodings]))
    assert [replies[at].text for at in range(3)] == ["B", "B解析xyz", "B解析xyz"]
    assert (replies[0].finish, replies[0].output_tokens) == ("stop", 7)


def test_a_base_model_that_invents_the_next_question(root, monkeypatch):
    rows = bank(root, items(10))
    reciting_model(root / "base", " B\nACDE")
    reciting_model(root / "with-template", " B\nACDE", TEMPLATE)
    configure(root, '[models.base]\nname = "base"\n[models.told]\nname = "with-template"\nchat_template = false\n')
    run_engines_in_process(monkeypatch)
    results = publish(root)
    assert results.value("SELECT list(DISTINCT output) FROM predictions") == [" B"]
    assert metric(results, "base")["value"] == pytest.approx(sum(row["answer"] == "B" for row in rows) / 10)


@pytest.mark.parametrize("template", [None, TEMPLATE])
def test_of_earlier_replies_only_a_base_models_are_set_aside(root, template):
    tiny_model(root / "model", template)
    configure(root, '[models.m]\nname = "model"\n')
    project = Project(root)
    pin_model(project, "m", project.config.models["m"])
    earlier = json.loads(pin_path(project, "m").read_text())
    del earlier["has_chat_template"]
    pin_path(project, "m").write_text(json.dumps(earlier))
    identity = pinned_model(project, "m", project.config.models["m"]).identity
    added = set(identity) - {"engine", "name", "revision", "dtype", "server", "max_context", "settings"}
    assert added == (set() if template else {"prompt"})


def test_samples_differ_and_examples_are_computed_once(tmp_path, monkeypatch):
    engine = engine_of(tiny_model(tmp_path))
    samples = [Request("Say it.", Decoding(8, temperature=1), sample) for sample in range(4)]
    replies = dict(engine.generate(samples))
    assert len({reply.text for reply in replies.values()}) == 4
    assert dict(engine.generate(samples[2:3]))[0].text == replies[2].text

    lengths, prefix = [], engine._make_prefix
    monkeypatch.setattr(engine, "_make_prefix", lambda tokens: lengths.append(len(tokens)) or prefix(tokens))
    examples = [[], [f"{SHORT.prompt}B"] * 2, [f"{SHORT.prompt}C"] * 3]
    asked = [fill(DIRECT, **ITEM | {"question": f"{at}是"}) for at in range(6)]
    requests = [Request("\n\n".join([*shown, item]), Decoding(2)) for item in asked for shown in examples]
    together = dict(engine.generate(requests))
    assert sorted(length // len(SHORT.prompt.encode()) for length in lengths) == [0, 2, 3]
    alone = dict(engine.generate(requests[-1:]))[0]
    assert dict(together[17].logprobs) == pytest.approx(dict(alone.logprobs), abs=1e-3)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), max_size=20), st.integers(0, 9))
def test_every_prompt_is_in_one_group_whose_prefix_it_has(prompts, cost):
    groups = prefix_groups(prompts, [cost] * len(prompts))
    assert sorted(at for group in groups for at in group) == list(range(len(prompts)))
    for group in groups:
        length = shared_length([prompts[at] for at in group])
        assert len({tuple(prompts[at][:length]) for at in group}) == 1
        assert all(len(prompts[at]) > length for at in group)
