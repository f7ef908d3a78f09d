"""A prefix that is computed once for many rows. It relies on how transformers lays out a cache, which may change.

Only torch_trial.py imports this, and only what has passed its trial is used.
"""

from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

from tcmqa.inference.engines.torch_batch import cache_of

_SPARE_COLUMNS = 32


def attends_to_everything(model: Any) -> bool:
    """Sliding windows and recurrent layers would count the padding that follows a prefix."""
    layers = DynamicCache(config=model.config).layers
    return bool(layers) and all(type(layer) is DynamicLayer for layer in layers)


class CachedPrefix:
    def __init__(self, model: Any, tokens: list[int]) -> None:
        self.length = len(tokens)
        with torch.inference_mode():
            output = model(input_ids=torch.tensor([tokens], device=model.device), use_cache=True, logits_to_keep=1)
        self._layers = [(layer.keys, layer.values) for layer in cache_of(output).layers]

    def cache(self, rows: int, columns: int) -> Any:
        cache = Cache(layers=[_InPlaceLayer(columns) for _ in self._layers])
        for layer, states in zip(cache.layers, self._layers, strict=True):
            layer.update(*(state.expand(rows, -1, -1, -1) for state in states))
        return cache


class _InPlaceLayer(DynamicLayer):  # type: ignore[misc]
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
