"""Real models that are small enough to make and train in a test."""

from contextlib import nullcontext
from itertools import pairwise

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from tcmqa.core.config import ModelSpec
from tcmqa.engines import ModelHandle
from tcmqa.inference.adapters import content_revision
from tcmqa.inference.engines.interface import Adapter
from tcmqa.inference.engines.transformers_engine import TransformersEngine

TEMPLATE = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[reply]"


def byte_tokenizer(template=TEMPLATE):
    """A token per byte, so that every Chinese character is split."""
    vocabulary = {token: at for at, token in enumerate(["</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())])}
    inner = Tokenizer(models.BPE(vocabulary, []))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="</s>", chat_template=template)


def tiny_model(folder, template=TEMPLATE, seed=0, **sizes):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2} | sizes
    config = transformers.LlamaConfig(
        vocab_size=257, eos_token_id=0, bos_token_id=None, initializer_range=0.2, max_position_embeddings=4096, **shape
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    byte_tokenizer(template).save_pretrained(folder)
    return folder


def reciting_model(folder, text, template=None):
    """After a prompt that ends in a full-width colon, it writes `text`, where a byte's last successor counts."""
    model = transformers.AutoModelForCausalLM.from_pretrained(
        tiny_model(folder, template, hidden_size=128, num_hidden_layers=1)
    )
    tokens = [byte_tokenizer().encode("：")[-1], *byte_tokenizer().encode(text), 0]
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_(1 if "norm" in name else 0)
        for at, (token, following) in enumerate(dict(pairwise(tokens)).items()):
            model.model.embed_tokens.weight[token, at] = model.lm_head.weight[following, at] = 1
    model.save_pretrained(folder)
    return folder


def lora_over(base, **options):
    import peft  # not at the top, since the tests of vLLM do without it

    torch.manual_seed(1)
    options = {"target_modules": ["q_proj", "v_proj", "down_proj"], "init_lora_weights": False} | options
    model = transformers.AutoModelForCausalLM.from_pretrained(base) if not hasattr(base, "config") else base
    return peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", **options))


def handle_of(folder, adapter=None, engine="transformers", **settings):
    spec = ModelSpec(name=str(folder), device="cpu", **settings)
    pinned = adapter and Adapter(str(adapter), content_revision(adapter), is_local=True)
    return ModelHandle(spec, engine, str(folder), dtype="float32", is_local=True, adapter=pinned)


def engine_of(folder, adapter=None, **settings):
    return TransformersEngine(handle_of(folder, adapter, **settings))


def run_engines_in_process(monkeypatch):
    """The same engine, without the seconds that its own process takes to import torch. Lists what was started."""
    started = []

    def open_engine(model, *_):
        started.append(model)
        return nullcontext(TransformersEngine(model))

    monkeypatch.setattr("tcmqa.inference.asker.open_engine", open_engine)
    return started
