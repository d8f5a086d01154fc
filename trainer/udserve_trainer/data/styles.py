"""Which treebank's conventions each sentence follows."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from udserve.arrays import Ints
from udserve.sentence import Sentence

SERVED = 0  # the row of the style that the exported model writes


def treebank_of(path: str) -> str:
    return Path(path).name.partition("-ud-")[0]


class Styles:
    """Rows of a `TreebankEmbedding`. `hidden` is the share of sentences that pass as served ones.

    A model with no main treebank learns from those a style that all its treebanks can agree to.
    """

    def __init__(self, treebanks: Mapping[str, Sequence[Sentence]], hidden: float = 0) -> None:
        self.names, self._hidden = list(treebanks), hidden
        self._rows = {
            id(each): row for row, own in enumerate(treebanks.values(), 1) for each in own
        }

    def rows(self, sentences: Sequence[Sentence], random: np.random.Generator | None) -> Ints:
        rows = np.array([self._rows.get(id(sentence), SERVED) for sentence in sentences])
        if random and self._hidden:
            rows[random.random(len(rows)) < self._hidden] = SERVED
        return rows


NO_STYLES = Styles({})
