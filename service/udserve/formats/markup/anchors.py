"""From places in extracted text to places in its source."""

from typing import NamedTuple

import numpy as np

from udserve.arrays import Ints


class Anchors(NamedTuple):
    """[runs] A run is either the source letter for letter, or one reference such as `&amp;`."""

    starts: Ints  # in the text
    ends: Ints
    source_starts: Ints
    source_ends: Ints

    def in_source(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        first = self.starts.searchsorted(starts, "right") - 1
        last = self.starts.searchsorted(ends, "left") - 1
        literal = self.ends - self.starts == self.source_ends - self.source_starts
        return (
            self.source_starts[first] + np.where(literal[first], starts - self.starts[first], 0),
            self.source_ends[last] - np.where(literal[last], self.ends[last] - ends, 0),
        )
