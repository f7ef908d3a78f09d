"""Make a model faster on a CPU without changing what it computes."""

import ctypes
import os
import platform
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_ROUNDING = 1e-4  # of a product in float32, as a share of its size


def tune_for_cpu(model: Any) -> None:
    # Grouped attention reads keys and values in place, instead of repeating them for every head.
    os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")
    if model.dtype == torch.float32 and platform.machine() == "x86_64" and _fits_twice(model):
        with suppress(Exception):  # oneDNN's operations are private: a build may lack them, or have changed them
            _pack_linear_layers(model)
    if platform.libc_ver()[0] == "glibc":
        # Reuse freed memory: returning every activation to the OS costs a page fault per 4 KB.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def _fits_twice(model: Any) -> bool:
    """Packed weights are a second copy: some layers read their plain weights directly."""
    return bool(3 * model.get_memory_footprint() < os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))


def _pack_linear_layers(model: Any) -> None:
    """Lay weights out for oneDNN once, not at every multiplication. One wrong product leaves every layer plain."""
    packed = {layer: _packed_forward(layer) for layer in model.modules() if type(layer) is torch.nn.Linear}
    if all(_gives_the_same(layer, forward) for layer, forward in packed.items()):
        for layer, forward in packed.items():
            layer.forward = forward


def _packed_forward(layer: Any) -> Callable[[Any], Any]:
    operations = torch.ops.mkldnn
    weight, bias = operations._reorder_linear_weight(layer.weight.detach(), 256), layer.bias
    return lambda inputs: operations._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")


def _gives_the_same(layer: Any, forward: Callable[[Any], Any]) -> bool:
    with torch.inference_mode():
        inputs = torch.randn(2, 2, layer.in_features, generator=torch.Generator().manual_seed(0))
        tuned, plain = forward(inputs), layer(inputs)
    return bool(tuned.shape == plain.shape and (tuned - plain).norm() <= _ROUNDING * plain.norm())
