"""Breaks that the network may not make, and breaks that it must."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from udserve.arrays import Flags, Ints
from udserve.segmentation.addresses import UNSPACED_SCRIPTS, find_addresses
from udserve.text.characters import INVISIBLE, SPACE, SYMBOL, code_points
from udserve.text.graphemes import GRAPHEME

_JOINING = (
    r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{GCB=Prepend}\p{GCB=Regional_Indicator}"
    r"\p{GCB=L}\p{GCB=V}\p{GCB=T}]"
)
_CLUSTERS = regex.compile(rf"(?s){_JOINING}(?:.?{_JOINING})*+")
_STANDS_ALONE = regex.compile(
    r"[\u2013-\u2015]++|\u2026++|[«»“”„「」『』、，；■-◿★☆]|[\p{Extended_Pictographic}\p{RI}]"
)
_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_LATIN_AMONG_UNSPACED = regex.compile(
    rf"(?<=[{UNSPACED_SCRIPTS}])[A-Za-z]{{3,}}+(?![-.\d])"
    rf"|(?<![-.@\p{{Latin}}\d])[A-Za-z]{{3,}}+(?=[{UNSPACED_SCRIPTS}])"
)
_TRAILING = re.compile(r"[,;!?](?<=[^\W_].)(?=[,;!?]*+(?:[\s)\"”»]|\Z))")
_BLOB = re.compile(r"[A-Za-z0-9]{48,}")  # a hash, a key or base64
_SHORTEST_BLOB = 48
# Control characters that are not whitespace, and terminal colour codes.
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f](?:(?<=\x1b)\[[\d;]{0,20}m|\0*+)")

ALWAYS, NEVER, LATER = 1, 2, 3  # LATER: a sentence that would end here ends after the next word


class Guards(NamedTuple):
    """[characters + 1] for the position before each character."""

    required: Flags  # that a token ends
    forbidden: Flags  # that a word ends
    sentence: NDArray[np.int8]  # whether one ends; 0 leaves it to the network
    whole: Flags | None = None  # inside a token of the caller's, which not even a space ends

    def end_sentence(self, offset: int) -> None:
        self.required[offset], self.sentence[offset] = True, ALWAYS


def find_guards(text: str, kinds: Ints) -> Guards:
    required = np.zeros(len(text) + 1, np.bool_)
    forbidden = np.zeros(len(text) + 1, np.bool_)
    for start, end, is_token in _unbreakable_spans(text, kinds):
        forbidden[start + 1 : end] = True
        if is_token:
            required[start] = required[end] = True
    required[[mark.start() for mark in _TRAILING.finditer(text)]] = True
    guards = Guards(required, forbidden, np.zeros(len(text) + 1, np.int8))
    if not text.isascii():
        _guard_beyond_ascii(text, kinds, guards)
    return guards


def _guard_beyond_ascii(text: str, kinds: Ints, guards: Guards) -> None:
    required, forbidden = guards.required, guards.forbidden
    forbidden[:-1] |= kinds == INVISIBLE
    done = 0
    for offset in ((kinds == SYMBOL) & (code_points(text) > 127)).nonzero()[0].tolist():
        if offset >= done and (match := _STANDS_ALONE.match(text, offset)):
            required[offset] = required[done := match.end()] = True
    alphabet = "".join(set(text))
    for word in _LATIN_AMONG_UNSPACED.finditer(text) if _UNSPACED.search(alphabet) else ():
        forbidden[word.start() + 1 : word.end()] = True
        required[word.start()] = required[word.end()] = True
    for run in _CLUSTERS.finditer(text) if _CLUSTERS.search(alphabet) else ():
        for cluster in GRAPHEME.finditer(text, max(run.start() - 1, 0), run.end() + 1):
            forbidden[cluster.start() + 1 : cluster.end()] = True


def _unbreakable_spans(text: str, kinds: Ints) -> Iterator[tuple[int, int, bool]]:
    for control in _CONTROL.finditer(text):
        yield *control.span(), True
    spaces = np.concatenate(([-1], (kinds == SPACE).nonzero()[0], [len(text)]))
    for index in (spaces[1:] - spaces[:-1] > _SHORTEST_BLOB).nonzero()[0]:
        for blob in _BLOB.finditer(text, spaces[index] + 1, spaces[index + 1]):
            yield *blob.span(), False
    yield from find_addresses(text, spaces)
