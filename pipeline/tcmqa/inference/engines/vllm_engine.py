"""vLLM in process."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from tcmqa.errors import ModelError
from tcmqa.inference.engines.chat import ReplyDecoder, encode
from tcmqa.inference.engines.interface import TOP_LOGPROBS, ModelHandle, Reply, Request, Setup

# Large enough to keep a GPU busy, small enough that a killed run repeats little.
_REQUESTS_AT_ONCE = 256


class VllmEngine:
    def __init__(self, model: ModelHandle) -> None:
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        # This process is already the model's own; a grandchild would outlive a kill.
        os.environ.setdefault("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        try:
            from vllm import LLM
        except ImportError as error:
            raise ModelError(f"vLLM cannot be imported ({error}); install tcmqa with the vllm extra") from None
        options = {"dtype": model.dtype, "generation_config": "vllm", **model.loading_options}
        options["tokenizer_revision"] = options["revision"]
        if model.spec.max_context:
            options["max_model_len"] = model.spec.max_context
        self._llm = LLM(model=model.location, **(options | model.spec.settings))
        self._tokenizer = self._llm.get_tokenizer()
        self._context = self._llm.llm_engine.model_config.max_model_len
        self._decoder = ReplyDecoder(self._tokenizer, _setup())
        self._at_once = model.spec.batch_size or _REQUESTS_AT_ONCE

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        for start in range(0, len(requests), self._at_once):
            fitting = {}
            for position in range(start, min(start + self._at_once, len(requests))):
                tokens = encode(self._tokenizer, requests[position])
                if len(tokens) < self._context:
                    fitting[position] = tokens
                else:
                    yield position, Reply("", "too_long")
            prompts = [{"prompt_token_ids": tokens} for tokens in fitting.values()]
            sampling = [self._sampling(requests[position], len(tokens)) for position, tokens in fitting.items()]
            results = self._llm.generate(prompts, sampling, use_tqdm=False) if prompts else []
            for position, result in zip(fitting, results, strict=True):
                yield position, self._reply(fitting[position], result.outputs[0])

    def _sampling(self, request: Request, prompt_length: int) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        decoding = request.decoding
        return SamplingParams(
            temperature=decoding.temperature,
            seed=request.seed,
            max_tokens=min(decoding.max_new_tokens, self._context - prompt_length),
            logprobs=None if decoding.schema else TOP_LOGPROBS,
            structured_outputs=StructuredOutputsParams(json=json.loads(decoding.schema)) if decoding.schema else None,
        )

    def _reply(self, prompt: list[int], output: Any) -> Reply:
        if output.finish_reason not in ("stop", "length"):
            raise ModelError(f"vLLM ended a request with: {output.finish_reason}")
        top = None
        if output.logprobs:
            ranked = sorted(output.logprobs[0].items(), key=lambda entry: -entry[1].logprob)[:TOP_LOGPROBS]
            top = [(self._tokenizer.decode([token]), entry.logprob) for token, entry in ranked]
        generated = output.token_ids[:-1] if output.finish_reason == "stop" else output.token_ids
        return self._decoder.reply(prompt, generated, output.finish_reason, top)


def _setup() -> Setup:
    import torch
    import vllm

    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
    return Setup(library=f"vllm {vllm.__version__}, torch {torch.__version__}", device=device)
