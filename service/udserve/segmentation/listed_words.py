"""What a word list says of each gap between two atoms. The network learns how far to trust it."""

import numpy as np

from udserve.arrays import Ints
from udserve.inference.jit import kernel

_SPACE = ord(" ")
_LONGEST = 4  # atoms; longer words count as this long
_KINDS = _LONGEST + 1


@kernel
def listed_places(
    folded: Ints, starts: Ints, ends: Ints, blocks: Ints, tables: tuple[Ints, ...]
) -> Ints:
    """[atoms] a number for the gap after each, or 0 if no listed word of several atoms is near.

    It tells the longest words that end at the gap, begin there and span it, and whether the reading
    with the fewest words has a break there.
    """
    first, letters, targets, values = tables
    atoms = len(starts)
    ending, beginning, spanning, uncut = np.zeros((4, atoms), np.int64)
    words, reach = np.zeros((2, atoms + 1), np.int64)  # of the best reading from each atom on
    for block in range(len(blocks) - 1):
        low, high = blocks[block], blocks[block + 1]
        words[high] = 0
        for start in range(high - 1, low - 1, -1):
            words[start], reach[start] = words[start + 1] + 1, start
            state = len(values) - 1
            for atom in range(start, high):
                if atom > start and starts[atom] > ends[atom - 1]:
                    state = _step(first, letters, targets, state, _SPACE)
                for offset in range(starts[atom], ends[atom]):
                    state = _step(first, letters, targets, state, folded[offset])
                if state < 0:
                    break
                if values[state] and atom > start:
                    length = min(atom + 1 - start, _LONGEST)
                    ending[atom] = length
                    if start > low:
                        beginning[start - 1] = length
                    for inner in range(start, atom):
                        spanning[inner] = max(spanning[inner], length)
                    if words[atom + 1] < words[start]:
                        words[start], reach[start] = words[atom + 1] + 1, atom
        while low < high:
            uncut[low : reach[low]] = 1
            low = reach[low] + 1
    places: Ints = ((ending * _KINDS + beginning) * _KINDS + spanning) * 2 + uncut
    return places


@kernel
def _step(first: Ints, letters: Ints, targets: Ints, state: int, letter: int) -> int:
    if state < 0:
        return -1
    low, end = first[state], first[state + 1]
    arc = low + np.searchsorted(letters[low:end], letter)
    return int(targets[arc]) if arc < end and letters[arc] == letter else -1
