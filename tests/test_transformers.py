"""The in-process engine, with a real model."""

import json

import jsonschema
import pytest
import torch
import transformers

from support import SMALL_MODEL
from tcmqa.core.config import ModelSpec
from tcmqa.core.text.thoughts import part_thought
from tcmqa.engines import Decoding, ModelHandle, Request, Setup
from tcmqa.errors import ModelError
from tcmqa.inference.engines.chat import ReplyDecoder, encode
from tcmqa.inference.engines.transformers_engine import TransformersEngine
from tcmqa_schemas import load_schema

QUESTIONS = [
    "Say yes.",
    "肝开窍于哪里？",
    "What is two plus two? Reply with one word.",
    "List five herbs that are used in cooking.",
]


def engine_for(location, **settings):
    torch.set_num_threads(1)
    return TransformersEngine(
        ModelHandle(
            ModelSpec(name=str(location), device="cpu", **settings), "transformers", str(location), dtype="float32"
        )
    )


@pytest.fixture(scope="module")
def engine():
    return engine_for(SMALL_MODEL, max_context=400)


def assert_same_as_generate(engine, location):
    plain = transformers.AutoModelForCausalLM.from_pretrained(location, dtype="float32")
    requests = [Request(f"Answer briefly.\n\n{question}", Decoding(max_new_tokens=10)) for question in QUESTIONS]
    replies = dict(engine.generate(requests))
    for position, request in enumerate(requests):
        prompt = torch.tensor([encode(engine.tokenizer, request)])
        made = plain.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=10,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        assert replies[position].text == engine.tokenizer.decode(
            made.sequences[0, prompt.shape[1] :], skip_special_tokens=True
        )
        assert [value for _, value in replies[position].logprobs] == pytest.approx(
            made.logits[0][0].log_softmax(-1).topk(20).values.tolist(), abs=1e-3
        )
    return replies


def test_the_tuned_path_gives_the_replies_of_plain_generate(engine):
    replies = assert_same_as_generate(engine, SMALL_MODEL)
    assert {reply.finish for reply in replies.values()} == {"stop", "length"}


def test_a_sliding_window_model_too(engine, tmp_path):
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
    }
    transformers.MistralForCausalLM(
        transformers.MistralConfig(vocab_size=len(engine.tokenizer), sliding_window=8, **sizes)
    ).save_pretrained(tmp_path)
    engine.tokenizer.save_pretrained(tmp_path)
    assert_same_as_generate(engine_for(tmp_path), tmp_path)


def test_a_reply_says_what_made_it(engine):
    request = Request("Say yes.", Decoding(max_new_tokens=3))
    ((_, reply),) = engine.generate([request])
    assert (reply.input_tokens, reply.setup.device) == (len(encode(engine.tokenizer, request)), "cpu")
    assert f"transformers {transformers.__version__}" in reply.setup.library


@pytest.mark.parametrize(
    ("prompt", "generated", "thought", "answer"),
    [
        ("model\n", "<|channel>thought\nMaybe A.<channel|>B<turn|>", "Maybe A.", "B"),
        ("model\n<|channel>thought\n<channel|>", "B<turn|>", None, "B"),
        ("model\n<|channel>thought\n", "Maybe A.", "Maybe A.", ""),
        ("assistant\n<think>\n", "Maybe A.</think>B", "Maybe A.", "B"),
    ],
)
def test_the_tokens_that_set_a_thought_apart_are_kept(prompt, generated, thought, answer):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    tokenizer.add_tokens(["<|channel>", "<channel|>", "<turn|>", "<think>", "</think>"], special_tokens=True)
    reply = ReplyDecoder(tokenizer, Setup()).reply(tokenizer.encode(prompt), tokenizer.encode(generated), "stop", None)
    assert part_thought(reply.text)[:2] == (thought, answer)


def test_the_context_is_never_cut_in_silence(engine):
    room = 400 - len(encode(engine.tokenizer, Request("", Decoding())))
    replies = dict(engine.generate([Request(" go" * length, Decoding()) for length in (room + 5, room - 2)]))
    assert replies[0].finish == "too_long"
    assert len(engine.tokenizer.encode(replies[1].text)) <= 2


def test_sampling_is_seeded_whatever_the_batch(engine):
    requests = [Request(question, Decoding(max_new_tokens=6, temperature=0.6)) for question in QUESTIONS]
    assert dict(engine.generate(requests))[3].text == dict(engine.generate(requests[3:]))[0].text


@pytest.mark.slow
def test_constrained_decoding_follows_the_schema(engine):
    schema = load_schema("extraction")
    schema["properties"]["items"] |= {"minItems": 1, "maxItems": 1}
    fields = schema["properties"]["items"]["items"]["properties"]
    schema["properties"]["keys"]["maxItems"] = 0
    fields["markers"]["maxItems"] = 2
    fields["answer"] = {"type": "null"}
    for text in (fields["number"], fields["markers"]["items"]):
        text["maxLength"] = 4
    for name in ("case", "question", "options", "explanation"):
        fields[name]["items"]["enum"] = [1, 2]
    (_, reply), *_ = engine.generate(
        [Request("1. Largest organ? A. skin B. liver", Decoding(160, schema=json.dumps(schema)))]
    )
    assert reply.finish == "stop"
    jsonschema.validate(json.loads(reply.text), schema)


def test_remote_code_does_not_run_unless_allowed(engine, tmp_path):
    engine.tokenizer.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}})
    )
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ModelError, match="trust_remote_code"):
        engine_for(tmp_path)
    assert not (tmp_path / "ran").exists()
