"""The words of a language whose spaces do not show where they end."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from udserve.store.automaton import Automaton
from udserve.text.characters import fold

WORD_LIST = "words.npz"


class WordList:
    def __init__(self, automaton: Automaton) -> None:
        self._automaton, self.tables = automaton, automaton.tables()

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        return cls(Automaton.of({fold(" ".join(word.split())): 1 for word in words}))

    def write(self, folder: Path) -> None:
        np.savez_compressed(folder / WORD_LIST, allow_pickle=False, **self._automaton.arrays())

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / WORD_LIST) as arrays:
            return cls(Automaton.from_arrays(arrays))
