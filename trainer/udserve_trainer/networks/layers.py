"""Parts that the segmenter and the parser share.

Every activation that feeds a large matrix product is bounded by construction, so int8 inference
can use fixed scales and needs no calibration.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Batch = dict[str, Tensor]


def to_tensors(arrays: Mapping[str, NDArray[Any]], device: torch.device | None = None) -> Batch:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def has_bf16(device: torch.device) -> bool:
    """In hardware: emulating it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def trained_weights(network: torch.nn.Module) -> dict[str, Tensor]:
    parameters = network.named_parameters()
    return {name: weight.detach() for name, weight in parameters if weight.requires_grad}


def small_table(rows: int, width: int, scale: float = 0.05) -> nn.Parameter:
    return nn.Parameter(torch.randn(rows, width) * scale)


def sum_rows(table: Tensor, rows: Tensor, weights: Tensor | None = None) -> Tensor:
    """[items, features] rows to [items, width]."""
    return nn.functional.embedding_bag(rows, table, mode="sum", per_sample_weights=weights)


class Dropout(nn.Module):
    """PyTorch's own spends a tenth of a CPU step on random numbers. This one draws an offset."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        size = 2 << values.numel().bit_length()
        start = int(torch.randint(size // 2, ()))
        noise = _noise(self.rate, size, values.dtype, values.device)
        return values * noise[start : start + values.numel()].view(values.shape)


@cache
def _noise(rate: float, size: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return ((draws >= rate) / (1 - rate)).to(device, dtype)


class TreebankEmbedding(nn.Module):
    """Marks other treebanks' sentences, so that their annotation styles stay out of the served one.

    After Stymne et al. (2018). The served style's vector is zero, so export leaves this out.
    """

    def __init__(self, treebanks: int, width: int) -> None:
        super().__init__()
        self.others = nn.Parameter(torch.zeros(treebanks, width))

    def forward(self, rows: Tensor) -> Tensor:
        return nn.functional.embedding(rows, nn.functional.pad(self.others, (0, 0, 1, 0)))
