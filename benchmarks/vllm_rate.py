"""The vLLM engine against one bare `generate` call over all prompts, on the same loaded model.

Run it in an environment that has vLLM. The replies differ widely in length, which is what stalls a batch.
The default model is tiny and random, since that leaves the least time to hide overhead in.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path
from typing import Any

from rounds import Times, clocked, print_comparison
from tcmqa.core.collector import collect_seldom
from tcmqa.core.config import ModelSpec
from tcmqa.engines import Decoding, ModelHandle, Reply, Request
from tcmqa.inference.engines.chat import encode
from tcmqa.inference.engines.interface import TOP_LOGPROBS
from tcmqa.inference.engines.vllm_engine import VllmEngine
from tiny_models import tiny_model

# What the CPU build needs; a GPU is not hindered by them.
ENVIRONMENT = {
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_LOOPBACK_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "2",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "TORCHDYNAMO_DISABLE": "1",
    "VLLM_LOGGING_LEVEL": "ERROR",
}
SETTINGS = {"enforce_eager": True, "distributed_executor_backend": "uni"}


def mixed_requests(count: int) -> list[Request]:
    """Most replies are a few tokens, and one in fifty is long."""
    choose = random.Random(0)
    limits = choose.choices([2, 8, 64], weights=[39, 10, 1], k=count)
    prompts = (f"Describe herb {number}." + " Go on." * choose.randrange(4) for number in range(count))
    return [Request(prompt, Decoding(limit)) for prompt, limit in zip(prompts, limits, strict=True)]


def bare_generate(llm: Any, requests: list[Request]) -> list[str]:
    from vllm import SamplingParams

    prompts = [{"prompt_token_ids": encode(llm.get_tokenizer(), request)} for request in requests]
    limits = [request.decoding.max_new_tokens for request in requests]
    sampling = [SamplingParams(temperature=0, max_tokens=limit, logprobs=TOP_LOGPROBS) for limit in limits]
    results = llm.generate(prompts, sampling, use_tqdm=False)
    return [llm.get_tokenizer().decode(result.outputs[0].token_ids, skip_special_tokens=True) for result in results]


def one_round(engine: VllmEngine, requests: list[Request]) -> tuple[Times, Times]:
    llm = engine._llm
    replies: dict[int, Reply] = {}
    texts: list[str] = []
    llm.reset_prefix_cache()
    ours = clocked(lambda: replies.update(engine.generate(requests)))
    llm.reset_prefix_cache()
    bare = clocked(lambda: texts.extend(bare_generate(llm, requests)))
    print(f"same text: {sum(replies[at].text == text for at, text in enumerate(texts))} of {len(requests)}", flush=True)
    return ours, bare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--model", help="a hub name or a folder")
    parser.add_argument("--dtype", default="float32")
    given = parser.parse_args()
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    collect_seldom()  # as the engine's own process does
    with tempfile.TemporaryDirectory() as folder:
        name = given.model or str(tiny_model(Path(folder), hidden_size=128, intermediate_size=512))
        spec = ModelSpec(name=name, max_context=1024, settings=SETTINGS)
        engine = VllmEngine(ModelHandle(spec, "vllm", name, dtype=given.dtype))
        list(engine.generate(mixed_requests(8)))  # to warm up
        requests = mixed_requests(given.requests)
        print_comparison([one_round(engine, requests) for _ in range(given.rounds)], given.requests)


if __name__ == "__main__":
    main()
