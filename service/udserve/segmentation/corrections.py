"""What a caller's dictionary says of tokens and sentence ends."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import regex

from udserve.arrays import Floats, Ints
from udserve.formats.dictionary import LONGEST_ENTRY, Dictionary
from udserve.segmentation.guards import NEVER, Guards
from udserve.segmentation.layout import ENDS_TOKEN, EXPANDS
from udserve.segmentation.multiwords import Expander
from udserve.text.characters import UNSPACED_PATTERN
from udserve.text.whitespace import PARAGRAPH_BREAK

_LETTER = rf"[\w--{UNSPACED_PATTERN}]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"  # anywhere but between two letters
_AT_EDGE, _GAP = regex.compile(_EDGE, regex.VERSION1), regex.compile(r"\s+")
_ABBREVIATION, _MULTIWORD, _TOKEN = range(3)


class Corrections:
    def __init__(self, dictionary: Dictionary) -> None:
        multiwords = {
            token.lower(): words.split() for token, words in dictionary.multiwords.items()
        }
        self.expander = Expander(multiwords, {})
        self._kinds = {
            spelling: kind
            for kind, entries in enumerate((dictionary.abbreviations, dictionary.multiwords))
            for entry in entries
            for spelling in (entry, entry[0].upper() + entry[1:], entry.upper())
        }
        self._kinds |= {token: self._kinds.get(token, _TOKEN) for token in dictionary.tokens}
        self._has_spaces = any(" " in entry for entry in self._kinds)
        lengths = defaultdict(set)
        for entry in self._kinds:
            lengths[entry[0]].add(len(entry))
        self._lengths = {first: sorted(own, reverse=True) for first, own in lengths.items()}
        firsts = "".join(map(regex.escape, lengths))
        self._start = regex.compile(rf"(?=[{firsts}]){_EDGE}" if firsts else "(*FAIL)", regex.V1)

    def overrule(self, text: str, visible: Ints, scores: Floats, guards: Guards) -> Guards:
        whole = np.zeros_like(guards.required)
        for start, end, kind in self._matches(text):
            guards.required[start] = guards.required[end] = True
            guards.forbidden[start] = guards.forbidden[end] = False
            whole[start + 1 : end] = True
            if kind == _ABBREVIATION:
                guards.sentence[start + 1 : end + 1] = NEVER
                whole[[gap.start() for gap in _GAP.finditer(text, start, end)]] = False
            last = visible.searchsorted(end - 1)
            scores[last, ENDS_TOKEN], scores[last, EXPANDS] = 1, 1 if kind == _MULTIWORD else -1
        return guards._replace(whole=whole)

    def _matches(self, text: str) -> Iterator[tuple[int, int, int]]:
        """The longest at each place. A space in an entry stands for any within a paragraph."""
        done = 0
        for start in (match.start() for match in self._start.finditer(text)):
            if start < done:
                continue
            ahead = text[start : start + 2 * LONGEST_ENTRY]
            spaced = _GAP.sub(" ", ahead) if self._has_spaces else ahead
            for length in self._lengths[text[start]]:
                if (kind := self._kinds.get(entry := spaced[:length])) is None:
                    continue
                end = start + _spelt_length(ahead, entry)
                if _AT_EDGE.match(text, end) and not PARAGRAPH_BREAK.search(text, start, end):
                    done = end
                    yield start, end, kind
                    break


def _spelt_length(text: str, entry: str) -> int:
    """Of the entry, which the text begins with but for the widths of its gaps."""
    end = 0
    for part in entry.split(" "):
        end = text.index(part, end) + len(part)
    return end


@lru_cache(maxsize=8)
def corrections_of(packed: bytes) -> Corrections:
    return Corrections(Dictionary.decode(packed))
