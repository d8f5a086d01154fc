"""From the network's scores and the hard guarantees to the places where the text is cut."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from udserve.arrays import Flags, Floats, Ints
from udserve.options import Options
from udserve.segmentation.guards import ALWAYS, LATER, NEVER, Guards
from udserve.segmentation.layout import ENDS_SENTENCE, ENDS_TOKEN, ENDS_WORD, EXPANDS, Layout

_SCRAP = regex.compile(r"[\p{Quotation_Mark}\p{Ps}\p{Pe}\s]++\.?")
_LONGEST_SCRAP = 3  # words


class Breaks(NamedTuple):
    """[W] the spans of the words, and what else ends with each."""

    starts: Ints
    ends: Ints
    ends_token: Flags
    ends_sentence: Flags
    ends_paragraph: Flags
    expands: Flags


def find_breaks(
    text: str,
    layout: Layout,
    scores: Floats,
    guards: Guards,
    spaces_in_words: bool,
    options: Options,
) -> Breaks:
    after = layout.visible + 1
    ends_block, ends_paragraph = np.zeros((2, len(after)), np.bool_)
    ends_block[layout.block_ends] = ends_paragraph[layout.paragraph_ends] = True
    before_space = ends_block.copy()
    before_space[:-1] |= layout.visible[1:] != after[:-1]

    required = guards.required[after] | (ends_block if spaces_in_words else before_space)
    allowed = ~guards.forbidden[after] | before_space
    if guards.whole is not None:
        allowed &= ~guards.whole[after] | ends_block
    last = (((scores[:, ENDS_WORD] > 0) | required) & allowed).nonzero()[0]
    first = np.concatenate(([0], last[:-1] + 1))
    starts, ends = layout.visible[first], after[last]

    scores = scores[last]
    ends_token = (scores[:, ENDS_TOKEN] > 0) | required[last] | before_space[last]
    expands = scores[:, EXPANDS] > 0
    if spaces_in_words or guards.whole is not None:  # CoNLL-U allows no space in a multi-word token
        spaced = ends - starts > last + 1 - first
        ends_token |= spaced | np.append(spaced[1:], False)
        expands &= ~spaced
    expands[1:] &= ends_token[:-1]
    ends_sentence = ends_block[last]
    if not options.tokenizer.presegmented:
        found = _sentence_ends(scores[:, ENDS_SENTENCE] > 0, guards.sentence[ends])
        ends_sentence |= found & ends_token
        _join_scraps(text, starts, ends, ends_sentence, ends_block[last])
        if len(last) > (longest := options.longest_found_sentence):
            _split_long(ends_sentence, ends_token, scores[:, ENDS_SENTENCE], longest)
    return Breaks(
        starts, ends, ends_token, ends_sentence, ends_paragraph[last], expands & ends_token
    )


def expand_certain(
    text: str, breaks: Breaks, is_certain: Callable[[str], bool], guards: Guards
) -> None:
    spans = zip(breaks.starts.tolist(), breaks.ends.tolist(), strict=True)
    certain = np.array([is_certain(text[start:end]) for start, end in spans])
    if guards.whole is not None:
        certain &= ~guards.whole[breaks.ends - 1]
    certain[1:] &= breaks.ends_token[:-1]
    breaks.expands[certain & breaks.ends_token] = True


def _sentence_ends(said: Flags, rulings: NDArray[np.int8]) -> Flags:
    for word in (rulings[:-1] == LATER).nonzero()[0].tolist():
        said[word], said[word + 1] = False, said[word] or said[word + 1]
    ends: Flags = (said | (rulings == ALWAYS)) & (rulings != NEVER)
    return ends


def _join_scraps(text: str, starts: Ints, ends: Ints, ends_sentence: Flags, fixed: Flags) -> None:
    """Quotation marks and brackets make no sentence, unless they are all that a block has."""
    lasts = np.append(-1, ends_sentence.nonzero()[0])  # `fixed[-1]` holds, as for any block's start
    for at in (lasts[1:] - lasts[:-1] <= _LONGEST_SCRAP).nonzero()[0].tolist():
        before, last = map(int, lasts[at : at + 2])
        if _SCRAP.fullmatch(text, starts[before + 1], ends[last]):
            joint = last if fixed[before] else before
            ends_sentence[joint] = fixed[joint]


def _split_long(ends_sentence: Flags, ends_token: Flags, scores: Floats, longest: int) -> None:
    bounds = np.concatenate(([0], ends_sentence.nonzero()[0] + 1))
    for sentence in (np.diff(bounds) > longest).nonzero()[0]:
        start, end = bounds[sentence : sentence + 2]
        while end - start > longest:
            # Keeping clear of both ends leaves no scraps, and keeps the time linear.
            span = slice(start + longest // 10, min(start + longest, end - longest // 10))
            cut = span.start + np.lexsort((scores[span], ends_token[span]))[-1]
            ends_sentence[cut] = ends_token[cut] = True
            start = cut + 1
