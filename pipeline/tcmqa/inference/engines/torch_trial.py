"""Try sharing a prefix on this model and these libraries. If it fails or changes the logits, prompts are run whole."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from tcmqa.inference.engines.torch_batch import Batch, Prefix

MakePrefix = Callable[[list[int]], Prefix]

# Tokens that any vocabulary has. The rows differ in length, so that some are padded.
_SHARED = [71, 40, 93]
_PROMPTS = [[*_SHARED, *own] for own in ([55, 82, 67], [48], [90, 61])]
# How far rounding alone may move logits, as a share of their spread.
_ROUNDING_IN_FLOAT32, _ROUNDING_IN_FEWER_BITS = 1e-3, 0.1


def prefix_maker(model: Any) -> MakePrefix | None:
    try:
        from tcmqa.inference.engines.torch_prefix import CachedPrefix, attends_to_everything

        if not attends_to_everything(model):
            return None
        rounding = _ROUNDING_IN_FLOAT32 if model.dtype == torch.float32 else _ROUNDING_IN_FEWER_BITS
        if _agree(_logits(model, CachedPrefix(model, _SHARED)), _logits(model, None), rounding):
            return partial(CachedPrefix, model)
    except Exception:  # a changed interface may raise anything; a fault of the model's shows on the plain path too
        return None
    return None


def _agree(tuned: Any, plain: Any, rounding: float) -> bool:
    """In every row. A value that is not a number agrees with nothing."""
    if tuned.shape != plain.shape:
        return False
    spread = (plain - plain.mean(-1, keepdim=True)).norm(dim=-1)
    return bool(((tuned - plain).norm(dim=-1) <= rounding * spread).all())


def _logits(model: Any, prefix: Prefix | None) -> Any:
    """Of all that is done to a batch: the prefill, dropping a row, and steps."""
    batch = Batch(model, _PROMPTS, prefix)
    first = batch.prefill()
    batch.keep([1, 2])
    return torch.cat([first, batch.step([52, 77]), batch.step([86, 44])])
