"""Array types, and the axis names used in shape comments.

C characters, A atoms, W words, S sentences or rows, T the longest row of a batch.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def bounds_of(lengths: Iterable[int] | Ints) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    if not isinstance(lengths, np.ndarray):
        lengths = np.fromiter(lengths, np.int64)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    return bounds


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, laid end to end."""
    bounds = bounds_of(lengths)
    shifts: Ints = (starts - bounds[:-1]).repeat(lengths)
    return np.arange(len(shifts)) + shifts
