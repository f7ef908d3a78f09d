"""Hugging Face transformers: length-sorted batches over prefixes that are computed once."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from tcmqa.errors import ModelError
from tcmqa.inference.adapters import has_tokenizer
from tcmqa.inference.engines.chat import PromptFormat, ReplyDecoder
from tcmqa.inference.engines.interface import TOP_LOGPROBS, ModelHandle, Reply, Request, Setup
from tcmqa.inference.engines.prefix_groups import prefix_groups, shared_length
from tcmqa.inference.engines.torch_adapter import Lora
from tcmqa.inference.engines.torch_batch import Batch, Prefix
from tcmqa.inference.engines.torch_cpu import tune_for_cpu
from tcmqa.inference.engines.torch_sampler import Generation, Grammars
from tcmqa.inference.engines.torch_trial import MakePrefix, prefix_maker
from tcmqa.inference.model_names import shown_name

# Rows per batch, tokens that its cache may grow to, and padding that costs as much as starting another batch.
_CPU_BATCH = (64, 24_000, 200)
_GPU_BATCH = (64, 64_000, 16_000)
# A group with a prefix of its own also takes decoding steps of its own, each as dear as this many prompt tokens.
_TOKENS_PER_STEP = 8
_MOST_STEPS_COUNTED = 256


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _device_name(device: Any) -> str:
    return str(torch.cuda.get_device_name(device) if device.type == "cuda" else device.type)


def _tokenizer(model: ModelHandle, lora: Lora | None) -> Any:
    if lora and has_tokenizer(lora.folder):
        return transformers.AutoTokenizer.from_pretrained(lora.folder, trust_remote_code=model.spec.trust_remote_code)
    return transformers.AutoTokenizer.from_pretrained(model.location, **model.loading_options)


class TransformersEngine:
    def __init__(self, model: ModelHandle) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = model.spec.device or best_device()
        lora = Lora(model) if model.adapter else None
        name = shown_name(model.location)
        try:
            self.tokenizer = _tokenizer(model, lora)
            self.model = transformers.AutoModelForCausalLM.from_pretrained(
                model.location, dtype=model.dtype, **model.loading_options, **model.spec.settings
            )
        except (OSError, ValueError) as error:
            if "trust_remote_code" in str(error):
                raise ModelError(
                    f"{name} brings its own code. Read it, then set trust_remote_code = true for this model"
                ) from None
            raise ModelError(f"{name} cannot be loaded: {error}") from None
        self._format = PromptFormat(self.tokenizer, model, lora.folder if lora else None)
        if lora:  # before the tuning, which copies the weights that it finds
            self.model = lora.put_over(self.model)
        if "device_map" not in model.spec.settings:
            self.model.to(device)
        self.model.eval()
        if device == "cpu":
            tune_for_cpu(self.model)
        text_config = self.model.config.get_text_config()
        lengths = (model.spec.max_context, getattr(text_config, "max_position_embeddings", None))
        self._context = min(filter(None, lengths), default=self.tokenizer.model_max_length)
        stops = self.model.generation_config.eos_token_id
        self._stops = {*(stops if isinstance(stops, list) else [stops]), self.tokenizer.eos_token_id} - {None}
        self._grammars = Grammars(self.tokenizer)
        library = f"transformers {transformers.__version__}, torch {torch.__version__}"
        self._decoder = ReplyDecoder(self.tokenizer, Setup(library=library, device=_device_name(self.model.device)))
        rows, self._batch_tokens, self._batch_padding = _CPU_BATCH if device == "cpu" else _GPU_BATCH
        self._batch_rows = model.spec.batch_size or rows

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        fitting = []
        for position, request in enumerate(requests):
            tokens = self._format.encode(request)
            if len(tokens) >= self._context:
                yield position, Reply("", "too_long")
                continue
            room = min(request.decoding.max_new_tokens, self._context - len(tokens))
            fitting.append(Generation(position, request, tokens, room, self._format.end_of(request), self._grammars))
        for rows in self._groups(fitting):
            prefix = self._prefix(rows)
            for batch in self._batches(rows):
                yield from self._run(batch, prefix)

    @cached_property
    def _make_prefix(self) -> MakePrefix | None:
        return prefix_maker(self.model)

    def _groups(self, rows: list[Generation]) -> list[list[Generation]]:
        if len(rows) < 2 or not self._make_prefix:
            return [rows] if rows else []
        costs = [self._batch_padding + _TOKENS_PER_STEP * min(row.room, _MOST_STEPS_COUNTED) for row in rows]
        return [[rows[at] for at in group] for group in prefix_groups([row.prompt for row in rows], costs)]

    def _prefix(self, rows: list[Generation]) -> Prefix | None:
        if len(rows) < 2 or not self._make_prefix:
            return None
        common = rows[0].prompt[: shared_length([row.prompt for row in rows])]
        return self._make_prefix(common) if common else None

    def _batches(self, rows: list[Generation]) -> Iterator[list[Generation]]:
        """Longest first, so that a lack of memory shows at once."""
        rows = sorted(rows, key=lambda row: -len(row.prompt))
        batch: list[Generation] = []
        padding = 0
        for row in rows:
            width = len((batch or [row])[0].prompt)
            padding += width - len(row.prompt)
            is_full = len(batch) == self._batch_rows or (len(batch) + 1) * (width + row.room) > self._batch_tokens
            if batch and (is_full or padding > self._batch_padding):
                yield batch
                batch, padding = [], 0
            batch.append(row)
        yield batch

    def _run(self, rows: list[Generation], prefix: Prefix | None) -> Iterator[tuple[int, Reply]]:
        batch = Batch(self.model, [row.prompt for row in rows], prefix)
        logits = batch.prefill()
        if logits.isnan().any():
            raise ModelError("the model's output is not a number; try another dtype")
        top = logits.log_softmax(-1).topk(TOP_LOGPROBS)
        for row, tokens, values in zip(rows, top.indices.tolist(), top.values.tolist(), strict=True):
            row.first_tokens = [(self.tokenizer.decode([t]), value) for t, value in zip(tokens, values, strict=True)]
        while True:
            going = []
            for index, (row, likeliest) in enumerate(zip(rows, logits.argmax(-1).tolist(), strict=True)):
                finish = row.advance(logits[index], likeliest, self._stops)
                if finish or self._decoder.has_ended(row.prompt, row.generated, row.end):
                    reply = self._decoder.reply(row.prompt, row.generated, finish or "stop", row.first_tokens, row.end)
                    yield row.position, reply
                else:
                    going.append(index)
            if not going:
                return
            if len(going) < len(rows):
                batch.keep(going)
                rows = [rows[index] for index in going]
            logits = batch.step([row.generated[-1] for row in rows])
