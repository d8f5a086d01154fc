"""Matrices at four bits a weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
LEVELS = 7
MOST_STEPS = 127 // LEVELS  # so that a nibble times its row's step fits in int8
ZERO = 8


def pack(matrix: Array) -> tuple[Array, Array, Array]:
    """Two values a byte, each row's step, and each column's scale. `unpack` reverses it.

    The high nibbles hold the first half of a row, and the low ones the second.
    """
    spreads = np.sqrt(np.square(matrix).mean(axis=0)) + 1e-12
    level = matrix / spreads
    reach = abs(level).max(axis=1, keepdims=True)
    unit = max(reach.max(), 1e-12) / (LEVELS * MOST_STEPS)
    # Clipping a row's largest values may cost less than a coarse step does.
    tried = [np.ceil(share * reach / unit / LEVELS).clip(1, MOST_STEPS) for share in (1, 0.8, 0.65)]
    errors = [
        np.square(_rounded(level / unit, each) * each - level / unit).sum(1) for each in tried
    ]
    steps = np.choose(np.argmin(errors, axis=0)[:, None], tried)
    nibbles = np.pad(_rounded(level / unit, steps), [(0, 0), (0, matrix.shape[1] % 2)]) + ZERO
    high, low = np.hsplit(nibbles, 2)
    packed = (16 * high + low).astype(np.uint8)
    return packed, steps.astype(np.uint8), (spreads * unit).astype(np.float32)


def unpack(packed: Array, steps: Array, scales: Array) -> Array:
    nibbles = np.hstack(np.divmod(packed, 16)).astype(np.int8) - ZERO
    values: Array = nibbles[:, : len(scales)] * steps * scales
    return values


def _rounded(values: Array, steps: Array) -> Array:
    rounded: Array = np.rint(values / steps).clip(-LEVELS, LEVELS)
    return rounded
