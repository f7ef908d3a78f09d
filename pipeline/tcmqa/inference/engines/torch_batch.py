"""Forward passes over a batch laid out as [shared prefix][padding][own tokens]."""

import inspect
from typing import Any, Protocol

import torch

# Prefill in slices of about this many tokens: on a CPU their activations then stay in the processor's cache.
_CPU_SLICE_TOKENS = 1024
_GPU_SLICE_TOKENS = 16_384


def _cache_name(model: Any) -> str:
    """transformers is renaming `past_key_values` to `cache`."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def cache_of(output: Any) -> Any:
    return output.get("cache") or output.past_key_values


class Prefix(Protocol):
    length: int

    def cache(self, rows: int, columns: int) -> Any:
        """One that holds the prefix in each row, and has room for so many tokens."""
        ...


class Batch:
    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def __init__(self, model: Any, prompts: list[list[int]], prefix: Prefix | None) -> None:
        self._model = model
        shared = prefix.length if prefix else 0
        width = max(map(len, prompts))
        tokens = [[0] * (width - len(prompt)) + prompt[shared:] for prompt in prompts]
        mask = [[1] * shared + [0] * (width - len(prompt)) + [1] * (len(prompt) - shared) for prompt in prompts]
        self._tokens = torch.tensor(tokens, device=model.device)
        self._mask = torch.tensor(mask, device=model.device)
        self._cache: Any = prefix.cache(len(prompts), width) if prefix else None

    def prefill(self) -> Any:
        """The logits for each row's first new token."""
        rows, columns = self._tokens.shape
        budget = _CPU_SLICE_TOKENS if self._model.device.type == "cpu" else _GPU_SLICE_TOKENS
        slices = -(-rows * columns // budget) if self._cache is not None else 1
        end = self._mask.shape[1] - columns
        for tokens in self._tokens.tensor_split(min(slices, columns), dim=1):
            end += tokens.shape[1]
            logits = self._forward(tokens, self._mask[:, :end])
        return logits

    def step(self, tokens: list[int]) -> Any:
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        return self._forward(torch.tensor(tokens, device=self._mask.device)[:, None], self._mask)

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def keep(self, rows: list[int]) -> None:
        kept = torch.tensor(rows, device=self._mask.device)
        self._cache.reorder_cache(kept)
        self._mask = self._mask[kept]

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _forward(self, tokens: Any, mask: Any) -> Any:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        output = self._model(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=positions,
            use_cache=True,
            logits_to_keep=1,
            **{_cache_name(self._model): self._cache},
        )
        self._cache = cache_of(output)
        return output.logits[:, -1].float()
