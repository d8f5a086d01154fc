"""A text as the segmenter's network reads it.

The network classifies characters, but its encoder steps over atoms: runs of letters, runs of
digits, and single other characters. That takes a fifth of the steps and lets it know words.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import regex

from udserve.arrays import Ints, bounds_of, ranges
from udserve.inference.batching import grid_batches
from udserve.inference.features import FeatureHasher, hash_span, mix
from udserve.inference.jit import kernel
from udserve.inference.subwords import Subwords
from udserve.segmentation.listed_words import listed_places
from udserve.store.vocabularies import Stride
from udserve.store.word_list import WordList
from udserve.text.characters import DIGIT, LOWER, MARK, SPACE, UPPER, describe
from udserve.text.whitespace import LINE_BREAK, PARAGRAPH_BREAK

# The network's outputs for a character. Each is conditional on the first or the first two.
ENDS_WORD, ENDS_TOKEN, ENDS_SENTENCE, EXPANDS = range(4)
CHARACTER_FEATURES = 5
_APOSTROPHE = ord("'")
_MARGIN = 20  # atoms of context on each side of a window


class Layout:
    def __init__(
        self,
        text: str,
        hasher: FeatureHasher,
        character_buckets: int,
        stride: Stride,
        by_line: bool = False,
        whole_lengths: Ints | None = None,
        word_list: WordList | None = None,
    ) -> None:
        """`whole_lengths`, by vocabulary row: the length of a word that is never split, or 0."""
        characters = describe(text)
        self.kinds = characters.kinds
        self.visible = (characters.kinds != SPACE).nonzero()[0]  # [C] offsets in the text
        starts, ends, spacing = _find_atoms(self.kinds, hasher.buckets, stride.longest_atom)
        words = hasher.of_spans(characters, starts, ends)
        whole = np.zeros_like(starts) if whole_lengths is None else whole_lengths[words[:, 0]]
        # The characters that the network classifies, as indices into `visible`.
        self._classified, self._bounds, self._character_features = _describe_characters(
            *characters, starts, ends, whole, character_buckets
        )
        self._atom_features = np.concatenate((words, spacing[:, None]), axis=1)
        self._text, self._atom_spans, self._window = text, (starts, ends), stride.window
        atom_bounds = bounds_of(ends - starts)  # in visible characters
        paragraphs = _blocks(PARAGRAPH_BREAK, text, starts)
        # The network reads each block on its own, and a block's end is a sentence's end.
        self._block_bounds = _blocks(LINE_BREAK, text, starts) if by_line else paragraphs
        self.block_ends = atom_bounds[self._block_bounds[1:]] - 1
        self.paragraph_ends = atom_bounds[paragraphs[1:]] - 1
        if word_list:
            blocks = np.array(self._block_bounds, np.int64)
            places = listed_places(characters.folded, starts, ends, blocks, word_list.tables)
            # They shift a feature that tells little here, so the graph's inputs stay as they are.
            self._atom_features[:, -1] = (spacing + places) % hasher.buckets
            kinds, lasts = self._character_features[:, 0], self._bounds[1:] - 1
            kinds[lasts] = (kinds[lasts] + places) % character_buckets

    def feeds(
        self, budget: int, padding: int, subwords: Subwords | None
    ) -> Iterator[tuple[Ints, dict[str, Ints]]]:
        """Batches for the network, each with the visible characters that it classifies.

        A long block is read in overlapping windows, placed from its own start.
        """
        windows = np.array(
            [
                (
                    max(first, at - _MARGIN),
                    at,
                    min(at + self._window, end),
                    min(at + self._window + _MARGIN, end),
                )
                for first, end in pairwise(self._block_bounds)
                for at in range(first, end, self._window)
            ],
            np.int64,
        ).reshape(-1, 4)
        if subwords:
            atoms = self._spelt_atoms()
            pieces = subwords.split([atoms[start:end] for start, *_, end in windows], space="")
            batches = subwords.batches(pieces, budget, padding)
        else:
            batches = grid_batches(windows[:, 3] - windows[:, 0], budget, padding)
        for rows, encoder_feed in batches:
            starts, core_starts, core_ends, ends = windows[rows].T
            lengths, core_lengths = ends - starts, core_ends - core_starts
            core = ranges(core_starts, core_lengths)
            first_characters = self._bounds[core]
            sizes = self._bounds[core + 1] - first_characters
            characters = ranges(first_characters, sizes)
            in_batch = ranges(bounds_of(lengths)[:-1] + core_starts - starts, core_lengths)
            yield (
                self._classified[characters],
                {
                    "features": self._atom_features.take(ranges(starts, lengths), axis=0),
                    "characters": self._character_features.take(characters, axis=0),
                    "atoms": in_batch.repeat(sizes),
                    **encoder_feed,
                },
            )

    def _spelt_atoms(self) -> list[str]:
        """With one space before those that follow whitespace or open the text."""
        starts, ends = self._atom_spans
        spaced = (starts != np.append(-1, ends[:-1])).tolist()
        spans = zip(spaced, starts.tolist(), ends.tolist(), strict=True)
        return [" " * space + self._text[start:end] for space, start, end in spans]


def _blocks(separator: regex.Pattern[str], text: str, atom_starts: Ints) -> list[int]:
    breaks = [0, *(match.start() for match in separator.finditer(text)), len(text)]
    return sorted(set(atom_starts.searchsorted(breaks).tolist()))


@kernel
def _find_atoms(kinds: Ints, buckets: int, longest: int) -> tuple[Ints, Ints, Ints]:
    """Their starts, ends and spacing features."""
    size = len(kinds)
    starts, ends, spacing = np.empty((3, size), np.int64)
    atoms = start = 0
    while start < size:
        end = start + 1
        if kinds[start] != SPACE:
            while end < min(size, start + longest) and (
                SPACE < kinds[end] <= MARK or _run_together(kinds[start], kinds[end])
            ):
                end += 1
            opens, closes = (
                start == 0 or kinds[start - 1] == SPACE,
                end == size or kinds[end] == SPACE,
            )
            starts[atoms], ends[atoms] = start, end
            spacing[atoms] = mix(np.int64(opens), 2 + 2 * closes) % buckets
            atoms += 1
        start = end
    return starts[:atoms], ends[:atoms], spacing[:atoms]


@kernel
def _describe_characters(
    folded: Ints, kinds: Ints, starts: Ints, ends: Ints, whole: Ints, buckets: int
) -> tuple[Ints, Ints, Ints]:
    """Which characters to classify, each atom's bounds among those, and their features.

    Of an atom that is a `whole` word, only the last counts. No feature looks across whitespace, so
    its amount and style make no difference.
    """
    size = len(kinds)
    classified, bounds = np.empty(size, np.int64), np.zeros(len(starts) + 1, np.int64)
    features = np.empty((size, CHARACTER_FEATURES), np.int64)
    row = visible = left = right = 0
    for atom in range(len(starts)):
        start, end = starts[atom], ends[atom]
        if start >= right:  # [left, right) is the stretch between two spaces
            left = right = start
            while right < size and kinds[right] != SPACE:
                right += 1
        spelling = hash_span(np.int64(1), folded, start, min(end, start + 16))
        is_whole = whole[atom] == end - start and (end == right or folded[end] != _APOSTROPHE)
        for after in range(end if is_whole else start + 1, end + 1):
            following = kinds[after] if after < right else SPACE
            classified[row] = visible + after - start - 1
            features[row, 0] = mix(kinds[after - 1] << 8, following) % buckets
            features[row, 1] = mix(spelling, min(after - start, 17)) % buckets
            for column, (back, ahead) in enumerate(((1, 1), (3, 1), (1, 4)), 2):
                low, high = max(left, after - back), min(right, after + ahead)
                features[row, column] = (
                    hash_span(8 * column + after - low, folded, low, high) % buckets
                )
            row += 1
        bounds[atom + 1] = row
        visible += end - start
    return classified[:row], bounds, features[:row]


@kernel
def _run_together(first: int, second: int) -> bool:
    both_letters = LOWER <= first <= UPPER and LOWER <= second <= UPPER
    return both_letters or first == second == DIGIT
