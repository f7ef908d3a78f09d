"""Forward passes over a batch laid out as [shared prefix][padding][own tokens]."""

import inspect
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

# Prefill in slices of about this many tokens: on a CPU their activations then stay in the processor's cache.
_CPU_SLICE_TOKENS = 1024
_GPU_SLICE_TOKENS = 16_384
_SPARE_COLUMNS = 32


def shares_prefixes(model: Any) -> bool:
    """Sliding windows and recurrent layers would count the padding that follows a prefix."""
    layers = DynamicCache(config=model.config).layers
    return bool(layers) and all(type(layer) is DynamicLayer for layer in layers)


def _cache_name(model: Any) -> str:
    """transformers is renaming `past_key_values` to `cache`."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def _cache_of(output: Any) -> Any:
    return output.get("cache") or output.past_key_values


class Prefix:
    @torch.inference_mode()
    def __init__(self, model: Any, tokens: list[int]) -> None:
        self.length = len(tokens)
        output = model(input_ids=torch.tensor([tokens], device=model.device), use_cache=True, logits_to_keep=1)
        self.layers = [(layer.keys, layer.values) for layer in _cache_of(output).layers]


class _InPlaceLayer(DynamicLayer):
    """Writes into spare room; the stock layer copies the whole cache for every token."""

    keys: Any
    values: Any

    def __init__(self, columns: int) -> None:
        super().__init__()
        self._columns = columns
        self._stores: list[Any] = []

    def update(self, keys: Any, values: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
        start = self.get_seq_length()
        end = start + keys.shape[2]
        if not self._stores or end > self._columns:
            self._columns = max(self._columns, end) + max(_SPARE_COLUMNS, end // 4 if self._stores else 0)
            self._stores = [new.new_empty(*new.shape[:2], self._columns, new.shape[3]) for new in (keys, values)]
            if start:
                self._stores[0][:, :, :start], self._stores[1][:, :, :start] = self.keys, self.values
        self._stores[0][:, :, start:end], self._stores[1][:, :, start:end] = keys, values
        self.keys, self.values = (store[:, :, :end] for store in self._stores)
        return self.keys, self.values

    def reorder_cache(self, rows: Any) -> None:
        length = self.get_seq_length()
        self._stores = [store[rows.to(store.device)] for store in self._stores]
        self.keys, self.values = (store[:, :, :length] for store in self._stores)


class Batch:
    @torch.inference_mode()
    def __init__(self, model: Any, prompts: list[list[int]], prefix: Prefix | None) -> None:
        self._model = model
        shared = prefix.length if prefix else 0
        width = max(map(len, prompts))
        tokens = [[0] * (width - len(prompt)) + prompt[shared:] for prompt in prompts]
        mask = [[1] * shared + [0] * (width - len(prompt)) + [1] * (len(prompt) - shared) for prompt in prompts]
        self._tokens = torch.tensor(tokens, device=model.device)
        self._mask = torch.tensor(mask, device=model.device)
        self._cache: Any = None
        if prefix:
            self._cache = Cache(layers=[_InPlaceLayer(width) for _ in prefix.layers])
            for layer, states in zip(self._cache.layers, prefix.layers, strict=True):
                layer.update(*(state.expand(len(prompts), -1, -1, -1) for state in states))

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

    @torch.inference_mode()
    def keep(self, rows: list[int]) -> None:
        kept = torch.tensor(rows, device=self._mask.device)
        self._cache.reorder_cache(kept)
        self._mask = self._mask[kept]

    @torch.inference_mode()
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
        self._cache = _cache_of(output)
        return output.logits[:, -1].float()
