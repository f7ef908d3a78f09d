"""If a private interface of torch or transformers changes, the tuned path gives way, and the replies stay."""

import platform
import sys

import pytest
import torch
import transformers
from transformers import cache_utils

from tcmqa.engines import Decoding, Request
from tcmqa.inference.engines import torch_prefix
from tcmqa.inference.engines.torch_trial import prefix_maker
from tiny_models import engine_of, tiny_model

REQUESTS = [
    Request(f"Answer briefly. {question}", Decoding(tokens))
    for question, tokens in [("肝开窍于", 2), ("Why?", 5), ("Name an herb.", 5)]
]
packs = pytest.mark.skipif(platform.machine() != "x86_64", reason="weights are packed only on x86")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), num_key_value_heads=1, attention_bias=True)


@pytest.fixture(scope="module")
def expected(folder):
    """Each alone, so that nothing is shared or padded, and without packed weights."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tcmqa.inference.engines.transformers_engine.tune_for_cpu", lambda model: None)
        engine = engine_of(folder)
    return [reply for request in REQUESTS for _, reply in engine.generate([request])]


def assert_replies(engine, expected):
    replies = dict(engine.generate(REQUESTS))
    for position, plain in enumerate(expected):
        assert replies[position].text == plain.text
        values = [[value for _, value in reply.logprobs] for reply in (replies[position], plain)]
        assert values[0] == pytest.approx(values[1], abs=1e-3)


def is_packed(engine):
    return any("forward" in vars(layer) for layer in engine.model.modules() if type(layer) is torch.nn.Linear)


def gone(*arguments):
    raise TypeError("it takes other arguments now")


@packs
def test_the_installed_libraries_take_the_tuned_path(folder, expected):
    engine = engine_of(folder)
    assert is_packed(engine)
    assert prefix_maker(engine.model)
    assert_replies(engine, expected)


def test_rounding_in_fewer_bits_does_not_fail_the_trial(folder):
    assert prefix_maker(transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="bfloat16"))


@packs
@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("_reorder_linear_weight", lambda real: gone),
        ("_reorder_linear_weight", lambda real: lambda weight, rows: real(weight.flip(0), rows)),
        ("_linear_pointwise", lambda real: gone),
        ("_linear_pointwise", lambda real: lambda *arguments: real(*arguments).relu()),
        ("_linear_pointwise", lambda real: lambda *arguments: real(*arguments).flatten(0, -2)),
        ("_linear_pointwise", lambda real: lambda inputs, *rest: real(inputs.bfloat16().float(), *rest)),
    ],
)
def test_a_changed_operation_of_torch(folder, expected, monkeypatch, name, change):
    monkeypatch.setattr(torch.ops.mkldnn, name, change(getattr(torch.ops.mkldnn, name)))
    engine = engine_of(folder)
    assert not is_packed(engine)
    assert_replies(engine, expected)


@pytest.mark.parametrize(
    ("method", "changed"),
    [
        ("lazy_initialization", gone),
        ("get_seq_length", lambda layer: 0),
        ("reorder_cache", lambda layer, rows, real=torch_prefix._InPlaceLayer.reorder_cache: real(layer, rows - 1)),
    ],
)
def test_a_changed_cache_layer(folder, expected, monkeypatch, method, changed):
    monkeypatch.setattr(torch_prefix._InPlaceLayer, method, changed)
    engine = engine_of(folder)
    assert not prefix_maker(engine.model)
    assert_replies(engine, expected)


def test_a_cache_layer_that_was_renamed(folder, expected, monkeypatch):
    engine = engine_of(folder)
    with monkeypatch.context() as patch:  # only for our import, since transformers itself still needs the name
        patch.delattr(cache_utils, "DynamicLayer")
        patch.delitem(sys.modules, torch_prefix.__name__)
        assert engine._make_prefix is None
    assert_replies(engine, expected)
