"""Make a model faster on a CPU without changing what it computes."""

import ctypes
import os
import platform
from contextlib import suppress
from typing import Any

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def tune_for_cpu(model: Any) -> None:
    # Grouped attention reads keys and values in place, instead of repeating them for every head.
    os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")
    if model.dtype == torch.float32 and platform.machine() == "x86_64" and _fits_twice(model):
        with suppress(AttributeError, RuntimeError):  # a build without oneDNN keeps the plain layers
            _pack_linear_layers(model)
    if platform.libc_ver()[0] == "glibc":
        # Reuse freed memory: returning every activation to the OS costs a page fault per 4 KB.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def _fits_twice(model: Any) -> bool:
    """Packed weights are a second copy: some layers read their plain weights directly."""
    return 3 * model.get_memory_footprint() < os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def _pack_linear_layers(model: Any) -> None:
    """Lay weights out for oneDNN once, not at every multiplication."""
    operations = torch.ops.mkldnn
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            packed = operations._reorder_linear_weight(layer.weight.detach(), 256)

            def forward(inputs: Any, weight: Any = packed, bias: Any = layer.bias) -> Any:
                return operations._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")

            forward(torch.zeros(1, layer.in_features))  # fail here, while the plain layer is still whole
            layer.forward = forward
