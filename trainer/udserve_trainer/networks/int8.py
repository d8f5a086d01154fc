"""A frozen linear layer in int8, forwards and backwards: AVX2 does that twice as fast."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from udserve.arrays import Floats
from udserve.building.transformer import smoothing
from udserve.inference.jit import simd_kernel
from udserve_trainer.networks.layers import has_bf16

_WEIGHT_LEVELS = 63  # without VNNI, two products must add up within 16 bits
_ZERO = 128
_NARROWEST = 256  # smaller products are not worth their rounding


def wants_int8(device: torch.device, width: int) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and is_x86 and not has_bf16(device) and width >= _NARROWEST


class FrozenInt8:
    """`centre` and `spread` describe the usual input."""

    def __init__(self, layer: nn.Linear, centre: Tensor, spread: Tensor) -> None:
        weight, rows = layer.weight, layer.weight.square().mean(dim=1).sqrt()
        divisors = torch.from_numpy(smoothing(spread.numpy(), weight.numpy().T))
        self.ahead = _Product(weight, layer.bias, centre, divisors)
        self.back = _Product(weight.T, torch.zeros_like(centre), 0 * rows, 1 / rows.sqrt())

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _Frozen.apply(inputs, self)
        return outputs


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: FrozenInt8) -> Tensor:
        context.layer = layer
        return layer.ahead(inputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.layer.back(*gradients), None


class _Product:
    """With a scale for each row of the input, and one for each column of the output."""

    def __init__(self, matrix: Tensor, bias: Tensor, centre: Tensor, divisors: Tensor) -> None:
        self._centre, self._gains = centre.numpy(), (1 / divisors).numpy()
        self._bias, matrix = bias + matrix @ centre, matrix * divisors
        self._scales = matrix.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_LEVELS
        values = (matrix / self._scales[:, None]).round().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(values, None)
        self._zeros = torch.zeros(len(matrix), dtype=torch.long)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = inputs.detach().contiguous().numpy()
        values, scales = map(torch.from_numpy, _quantize(rows, self._centre, self._gains))
        weights = self._packed, self._scales, self._zeros
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, _ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, product, scales, out=product)


@simd_kernel
def _quantize(rows: Floats, centre: Floats, gains: Floats) -> tuple[NDArray[np.uint8], Floats]:
    values = np.empty(rows.shape, np.uint8)
    scales = np.empty((len(rows), 1), np.float32)
    level = np.empty(len(centre), np.float32)
    bits = level.view(np.int32)
    for at, row in enumerate(rows):
        for column in range(len(level)):
            level[column] = (row[column] - centre[column]) * gains[column]
        # Floats without their signs sort as integers do, whose maximum is vectorised.
        largest = np.int32(0)
        for column in range(len(level)):
            largest = np.int32(max(largest, np.int32(bits[column] & 0x7FFFFFFF)))
        scale = max(np.int32(largest).view(np.float32), np.float32(1e-30)) / np.float32(_ZERO - 1)
        scales[at, 0], gain = scale, np.float32(1) / scale
        for column in range(len(level)):
            values[at, column] = np.uint8(np.int32(level[column] * gain + np.float32(_ZERO + 0.5)))
    return values, scales
