"""Markup as a stream of text."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from udserve.errors import InputError
from udserve.formats.markup.anchors import Anchors
from udserve.formats.markup.prose import Prose
from udserve.text.decoding import chunks_of

_LONGEST_TAG = 16_000_000  # a page may have its pictures in it


class Extraction:
    def __init__(self, chunks: Iterable[str], is_html: bool) -> None:
        self._chunks, self._is_html, self._prose = chunks, is_html, Prose()

    def __iter__(self) -> Iterator[str]:
        from udserve.formats.markup.html import HtmlReader
        from udserve.formats.markup.xml import XmlReader

        reader = HtmlReader(self._prose) if self._is_html else XmlReader(self._prose)
        is_empty = True
        for chunk in chain(filter(None, chain.from_iterable(map(chunks_of, self._chunks))), [""]):
            is_empty &= not chunk.strip("\ufeff \t\r\n")
            if (chunk or not is_empty) and reader.read(chunk, is_last=not chunk) > _LONGEST_TAG:
                raise InputError(f"a tag, script or comment is over {_LONGEST_TAG:,} characters")
            yield "".join(self._prose.parts)
            self._prose.parts.clear()

    def take_anchors(self, end: int) -> Anchors:
        """From where the last ones ended."""
        runs, taken = self._prose.runs, []
        while runs and runs[0][0] < end:
            taken.append(runs.popleft())
        if taken and taken[-1][1] > end:
            runs.appendleft(taken[-1])
        return Anchors._make(np.array(taken, np.int64).reshape(-1, 4).T)
