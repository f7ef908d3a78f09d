"""vLLM in process."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import fields
from typing import Any, NamedTuple

from tcmqa.errors import ModelError
from tcmqa.inference.adapters import has_tokenizer
from tcmqa.inference.engines.chat import PromptFormat, ReplyDecoder
from tcmqa.inference.engines.interface import TOP_LOGPROBS, ModelHandle, Outgrown, Reply, Request, Setup
from tcmqa.inference.engines.reply_ends import ReplyEnd
from tcmqa.inference.engines.vllm_feed import Feed

# In vLLM's queue: several times what it runs together on the largest GPUs, so that it never lacks work.
_REQUESTS_AT_ONCE = 4096
# The context is a multiple of this, so that slightly longer prompts need no new start.
_CONTEXT_STEP = 1024


class _Row(NamedTuple):
    position: int
    request: Request
    prompt: list[int]
    room: int
    end: ReplyEnd
    may_stop: bool = True  # at the strings where it is likely to end


class VllmEngine:
    """Starts on the first requests, since vLLM sets memory aside for a whole context and they seldom need that."""

    def __init__(self, model: ModelHandle) -> None:
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        # This process is already the model's own; a grandchild would outlive a kill.
        os.environ.setdefault("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        try:
            from vllm.tokenizers import cached_tokenizer_from_config
        except ImportError as error:
            raise ModelError(f"vLLM cannot be imported ({error}); install tcmqa with the vllm extra") from None
        from tcmqa.inference.engines.torch_adapter import Lora

        self._lora = Lora(model) if model.adapter else None
        self._options = self._options_of(model)
        self._llm: Any = None
        self._lora_request: Any = None
        config = _model_config(self._options)
        self._tokenizer = cached_tokenizer_from_config(config)
        self._format = PromptFormat(self._tokenizer, model, self._lora.folder if self._lora else None)
        # What a prompt and its reply may take up. How much of it vLLM is started with changes no reply.
        self._context = config.max_model_len
        if self._options.get("max_model_len"):
            self._start(self._options["max_model_len"])
            self._context = self._started_context  # `settings` can leave it to vLLM
        self._decoder = ReplyDecoder(self._tokenizer, _setup())
        self._at_once = model.spec.batch_size or _REQUESTS_AT_ONCE

    def _options_of(self, model: ModelHandle) -> dict[str, Any]:
        options = {"model": model.location, "dtype": model.dtype, "generation_config": "vllm", **model.loading_options}
        options["tokenizer_revision"] = options["revision"]
        if model.spec.max_context:
            options["max_model_len"] = model.spec.max_context
        if self._lora:
            options |= self._lora.vllm_options()
            if has_tokenizer(self._lora.folder):
                options |= {"tokenizer": str(self._lora.folder), "tokenizer_revision": None}
        return options | model.spec.settings

    @property
    def _started_context(self) -> int:
        return int(self._llm.llm_engine.model_config.max_model_len)

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        rows, too_long = [], []
        for position, request in enumerate(requests):
            prompt = self._format.encode(request)
            room = min(request.decoding.max_new_tokens, self._context - len(prompt))
            if room > 0:
                rows.append(_Row(position, request, prompt, room, self._format.end_of(request)))
            else:
                too_long.append(position)
        if rows:
            self._make_room(max(len(row.prompt) + row.room for row in rows))
        for position in too_long:
            yield position, Reply("", "too_long")
        if rows:
            yield from self._answer(rows)

    def _make_room(self, tokens: int) -> None:
        if not self._llm:
            self._start(min(tokens + -tokens % _CONTEXT_STEP, self._context))
        elif tokens > self._started_context:
            raise Outgrown(f"vLLM was started for {self._started_context} tokens, and now needs {tokens}")

    def _start(self, context: int) -> None:
        from vllm import LLM
        from vllm.lora.request import LoRARequest

        self._llm = LLM(**self._options | {"max_model_len": context})
        if self._lora:
            self._lora_request = LoRARequest("adapter", 1, str(self._lora.folder))
            if self._probe(self._lora_request) == self._probe(None) and not self._lora.is_untrained:
                raise ModelError('under vLLM the adapter changes nothing in its base. Use engine = "transformers"')
            self._lora.check_unchanged()

    def _probe(self, lora_request: Any) -> dict[int, float]:
        """vLLM names some models' layers in its own way, and says nothing if an adapter then matches none."""
        from vllm.sampling_params import SamplingParams

        prompt = {"prompt_token_ids": self._tokenizer.encode("答案：")}
        sampling = SamplingParams(temperature=0, max_tokens=1, logprobs=TOP_LOGPROBS)
        (result,) = self._llm.generate([prompt], sampling, lora_request=lora_request, use_tqdm=False)
        return {token: entry.logprob for token, entry in result.outputs[0].logprobs[0].items()}

    def _answer(self, rows: list[_Row]) -> Iterator[tuple[int, Reply]]:
        with closing(Feed(self._llm.llm_engine, self._add, rows, self._at_once)) as feed:
            for row, output in feed.finished():
                is_at_a_stop = isinstance(output.stop_reason, str)
                if is_at_a_stop and not self._decoder.has_ended(row.prompt, output.token_ids, row.end):
                    feed.put_first(row._replace(may_stop=False))
                else:
                    yield row.position, self._reply(row, output)

    def _add(self, name: str, row: _Row) -> None:
        engine = self._llm.llm_engine
        (prompt,) = engine.renderer.render_cmpl([{"prompt_token_ids": row.prompt}])
        engine.add_request(name, prompt, _sampling(row), lora_request=self._lora_request)

    def _reply(self, row: _Row, output: Any) -> Reply:
        if output.finish_reason not in ("stop", "length"):
            raise ModelError(f"vLLM ended a request with: {output.finish_reason}")
        top = None
        if output.logprobs:
            ranked = sorted(output.logprobs[0].items(), key=lambda entry: -entry[1].logprob)[:TOP_LOGPROBS]
            top = [(self._tokenizer.decode([token]), entry.logprob) for token, entry in ranked]
        ends_in_a_stop_token = output.finish_reason == "stop" and not isinstance(output.stop_reason, str)
        generated = output.token_ids[:-1] if ends_in_a_stop_token else output.token_ids
        return self._decoder.reply(row.prompt, generated, output.finish_reason, top, row.end)


def _model_config(options: dict[str, Any]) -> Any:
    """As vLLM will make it, without loading weights."""
    from vllm import EngineArgs
    from vllm.config import ModelConfig

    names = {field.name for field in fields(EngineArgs)} & {field.name for field in fields(ModelConfig)}
    return EngineArgs(**{name: value for name, value in options.items() if name in names}).create_model_config()


def _sampling(row: _Row) -> Any:
    from vllm.sampling_params import RequestOutputKind, SamplingParams, StructuredOutputsParams

    decoding = row.request.decoding
    return SamplingParams(
        temperature=decoding.temperature,
        seed=row.request.seed,
        max_tokens=row.room,
        stop=list(row.end.likely_stops) if row.may_stop else [],
        logprobs=None if decoding.schema else TOP_LOGPROBS,
        structured_outputs=StructuredOutputsParams(json=json.loads(decoding.schema)) if decoding.schema else None,
        output_kind=RequestOutputKind.FINAL_ONLY,
    )


def _setup() -> Setup:
    import torch
    import vllm

    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
    return Setup(library=f"vllm {vllm.__version__}, torch {torch.__version__}", device=device)
