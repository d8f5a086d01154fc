"""How a segmenter's network steps through a text."""

from typing import NamedTuple


class Stride(NamedTuple):
    window: int = 192  # atoms that are classified together
    longest_atom: int = 64  # characters; it bounds the memory of a batch
