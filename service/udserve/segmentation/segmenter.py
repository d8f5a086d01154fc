"""Raw text to sentences."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from udserve.arrays import Floats, Ints, bounds_of
from udserve.formats.pieces import Piece
from udserve.inference.features import FeatureHasher
from udserve.inference.sessions import Session
from udserve.inference.subwords import Subwords
from udserve.options import Options
from udserve.segmentation.breaks import Breaks, expand_certain, find_breaks
from udserve.segmentation.clitics import CliticSplitter
from udserve.segmentation.corrections import corrections_of
from udserve.segmentation.guards import find_guards
from udserve.segmentation.layout import Layout
from udserve.segmentation.multiwords import Expander
from udserve.segmentation.sentences import build_sentences
from udserve.segmentation.stops import Stops
from udserve.sentence import Sentence
from udserve.store.vocabularies import Stride
from udserve.store.word_list import WordList
from udserve.text.aids import remove_aids
from udserve.text.normalization import normalize
from udserve.text.whitespace import blank_invisible_gaps


@dataclass(frozen=True)
class Segmenter:
    network: Session
    hasher: FeatureHasher
    character_buckets: int
    stride: Stride
    spaces_in_words: bool
    expander: Expander
    subwords: Subwords | None
    splittable: Collection[str] | None
    stops: Stops
    clitics: CliticSplitter | None
    word_list: WordList | None

    def segment(self, pieces: Sequence[Piece], options: Options) -> list[list[Sentence]]:
        """The sentences of each piece. The pieces are read together, as paragraphs of one text."""
        normalized = [normalize(piece.text) for piece in pieces]
        texts = (text if text.isascii() else blank_invisible_gaps(text) for text, _ in normalized)
        text = "\n\n\n".join(texts)  # three, in case a piece ends in CR
        if (breaks := self._breaks(text, options)) is None:
            return [[] for _ in pieces]

        offsets = bounds_of(len(normal) + 3 for normal, _ in normalized)
        words = breaks.starts.searchsorted(offsets).tolist()
        results, expand = [], partial(self._expand, options.dictionary)
        for index, (piece, (_, origin)) in enumerate(zip(pieces, normalized, strict=True)):
            own = Breaks._make(column[words[index] : words[index + 1]] for column in breaks)
            spans = own.starts - offsets[index], own.ends - offsets[index]
            if origin is not None:
                spans = origin[spans[0]], origin[spans[1]]
            results.append(build_sentences(piece, text, own, spans, expand, options.tokenizer))
        return results

    def _breaks(self, text: str, options: Options) -> Breaks | None:
        text, origin = remove_aids(text)
        sizes = self.hasher, self.character_buckets, self.stride
        layout = Layout(
            text, *sizes, options.tokenizer.by_line, self._whole_lengths, self.word_list
        )
        if not len(layout.visible):
            return None
        guards = find_guards(text, layout.kinds)
        self.stops.mark(text, guards)
        scores = self._scores(layout)
        if self.clitics:
            self.clitics.overrule(text, layout.visible, scores)
        if options.dictionary:
            guards = corrections_of(options.dictionary).overrule(
                text, layout.visible, scores, guards
            )
        breaks = find_breaks(text, layout, scores, guards, self.spaces_in_words, options)
        if self._is_certain:
            expand_certain(text, breaks, self._is_certain, guards)
        if origin is None:
            return breaks
        return breaks._replace(starts=origin[breaks.starts], ends=origin[breaks.ends])

    def _expand(self, dictionary: bytes, token: str) -> list[str]:
        if dictionary and len(words := corrections_of(dictionary).expander.expand(token)) > 1:
            return words
        if self.clitics and "-" in token and (words := self.clitics.words(token)):
            return words
        return self.expander.expand(token)

    @cached_property
    def _whole_lengths(self) -> Ints | None:
        if self.splittable is None:
            return None
        splittable = set(self.splittable)
        return np.array(
            [0, *(len(word) * (word not in splittable) for word in self.hasher.vocabulary)]
        )

    @cached_property
    def _is_certain(self) -> Callable[[str], bool] | None:
        return self.expander.certainty()

    def _scores(self, layout: Layout) -> Floats:
        scores = np.zeros((len(layout.visible), 4), np.float32)
        budget, padding = 2 * self.network.budget, 2 * self.network.padding
        for characters, feed in layout.feeds(budget, padding, self.subwords):
            (scores[characters],) = self.network.run(feed)
        return scores
