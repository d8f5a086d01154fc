"""A map from strings to small numbers, as a minimal acyclic automaton (Daciuk et al. 2000).

Words that inflect alike share their endings, so a million forms take about a megabyte, and there is
nothing to unpack but a few arrays.
"""

from collections.abc import Iterable, Mapping
from os.path import commonprefix
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from udserve.arrays import Ints, bounds_of

Arrays = Mapping[str, NDArray[Any]]
_State = tuple[int, tuple[tuple[str, int], ...]]  # its value, and its arcs' letters and targets


class Automaton:
    """The last state is the start. A state's arcs lie together."""

    def __init__(self, arcs: Ints, letters: str, targets: Ints, values: Ints) -> None:
        self._arcs, self._letters = arcs.astype(np.int32), letters
        self._first = bounds_of(arcs).astype(np.int32).data
        self._targets, self._values = targets.astype(np.int32).data, values.astype(np.int32).data

    def get(self, key: str) -> int:
        """0 for a key that is not there."""
        find, first, targets = self._letters.find, self._first, self._targets
        state = len(self._values) - 1
        for letter in key:
            if (arc := find(letter, first[state], first[state + 1])) < 0:
                return 0
            state = targets[arc]
        return self._values[state]

    def tables(self) -> tuple[NDArray[Any], ...]:
        """For a kernel: each state's first arc, the arcs' letters and targets, and the values."""
        letters = np.frombuffer(self._letters.encode("utf-32-le"), np.int32)
        return np.asarray(self._first), letters, np.asarray(self._targets), np.asarray(self._values)

    def items(self) -> Iterable[tuple[str, int]]:
        stack = [("", len(self._values) - 1)]
        while stack:
            key, state = stack.pop()
            if self._values[state]:
                yield key, self._values[state]
            arcs = range(self._first[state], self._first[state + 1])
            stack += [(key + self._letters[arc], self._targets[arc]) for arc in arcs]

    @classmethod
    def of(cls, values: Mapping[str, int]) -> Self:
        numbers: dict[_State, int] = {}
        path: list[tuple[int, list[tuple[str, int]]]] = [(values.get("", 0), [])]
        last = ""

        def close_path(depth: int) -> None:
            while len(path) > depth + 1:
                value, arcs = path.pop()
                number = numbers.setdefault((value, tuple(arcs)), len(numbers))
                path[-1][1].append((last[len(path) - 1], number))

        for key in sorted(filter(None, values)):
            close_path(shared := len(commonprefix([last, key])))  # noqa: RUF071 (not paths)
            path += [(0, []) for _ in key[shared + 1 :]]
            path.append((values[key], []))
            last = key
        close_path(0)
        states = [*numbers, (path[0][0], tuple(path[0][1]))]
        return cls(
            np.array([len(arcs) for _, arcs in states], np.int64),
            "".join(letter for _, arcs in states for letter, _ in arcs),
            np.array([target for _, arcs in states for _, target in arcs], np.int64),
            np.array([value for value, _ in states], np.int64),
        )

    def arrays(self) -> Arrays:
        """In the shape that compresses best: byte by byte, and a near target as its distance."""
        targets = np.asarray(self._targets)
        distances = np.arange(len(self._arcs)).repeat(self._arcs) - targets
        columns = {
            "arcs": self._arcs,
            "letters": np.frombuffer(self._letters.encode("utf-32-le"), np.int32),
            "targets": np.where(distances < 256, distances, targets + 256),
            "values": np.asarray(self._values),
        }
        return {
            name: column.astype("<i4").view(np.uint8).reshape(-1, 4).T.copy()
            for name, column in columns.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        arcs, letters, coded, values = (
            arrays[name].T.copy().view("<i4")[:, 0]
            for name in ("arcs", "letters", "targets", "values")
        )
        sources = np.arange(len(arcs), dtype=np.int32).repeat(arcs)
        targets = np.where(coded < 256, sources - coded, coded - 256)
        return cls(arcs, letters.tobytes().decode("utf-32-le"), targets, values)
