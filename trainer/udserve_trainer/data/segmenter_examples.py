"""Sentences as running text, with the segmenter's targets."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from udserve.arrays import Ints, bounds_of
from udserve.inference.features import FeatureHasher
from udserve.inference.subwords import Subwords
from udserve.segmentation.layout import ENDS_SENTENCE, ENDS_TOKEN, ENDS_WORD, EXPANDS, Layout
from udserve.sentence import Sentence
from udserve.store.word_list import WordList
from udserve.text.normalization import nfc
from udserve_trainer.data.styles import NO_STYLES, Styles
from udserve_trainer.data.typesetting import vary
from udserve_trainer.data.units import Unit, spell, units
from udserve_trainer.recipe.networks import SegmenterRecipe

_PASSAGE_WORDS = 80
_UNBOUNDED = 1 << 40
# The share of sentences that get a multi-word token planted: for each such token, and at most.
_PLANTED_EACH, _PLANTED_MOST = 0.004, 0.3


class SegmenterExamples:
    """`joining` is the share of paragraph breaks that are hidden, to give more sentence ends.

    Now and then one of the `multiwords` takes a word's place, so that the rare ones are learnt too.
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        tags: Sequence[str],
        hasher: FeatureHasher,
        recipe: SegmenterRecipe,
        subwords: Subwords | None,
        joining: float,
        multiwords: Sequence[Sentence],
        styles: Styles = NO_STYLES,
        word_list: WordList | None = None,
    ) -> None:
        types = {token.multiwords[0].form.lower(): token for token in multiwords}
        self._multiwords = [(token.upos[0], units(token)) for token in types.values()]
        self._subwords, self._styles = subwords, styles
        self._passages = list(_passages(sentences, joining))
        self._tags = {tag: index for index, tag in enumerate(tags)}
        self._hasher, self._recipe, self._word_list = hasher, recipe, word_list
        self.lengths = np.array([sum(map(len, passage)) for passage in self._passages], int)
        if subwords:  # padding costs a transformer more than it costs to count the pieces
            rows = np.arange(len(self.lengths))[:, None]
            self.lengths = np.array([self.batch(row, None)["mask"].size for row in rows], int)

    def batch(self, rows: Ints, random: np.random.Generator | None) -> dict[str, Ints]:
        passages = [[units(sentence) for sentence in self._passages[row]] for row in rows]
        if random:
            for sentence in chain(*passages):
                self._plant_multiword(sentence, random)
            passages = [vary(passage, self._recipe.careless, random) for passage in passages]
        text = "\n\n".join("".join(map(spell, passage)) for passage in passages)
        sizes = self._hasher, self._recipe.character_buckets, self._recipe.stride()
        layout = Layout(text, *sizes, word_list=self._word_list)
        sentences = [sentence for passage in passages for sentence in passage]
        flat = [unit for sentence in sentences for unit in sentence]
        last = bounds_of(len("".join(nfc(unit.text).split())) for unit in flat)[1:] - 1
        ends_token = np.array([unit.ends_token for unit in flat])

        targets = np.full((len(layout.visible), 4), -1)
        targets[:, ENDS_WORD] = 0
        targets[last, ENDS_WORD] = 1
        targets[last, ENDS_TOKEN] = ends_token
        targets[last, EXPANDS] = [unit.expands for unit in flat]
        targets[last[ends_token], ENDS_SENTENCE] = 0
        targets[last[bounds_of(map(len, sentences))[1:] - 1], ENDS_SENTENCE] = 1
        targets[layout.paragraph_ends, ENDS_SENTENCE] = -1
        tags = np.full(len(targets), -1)
        tags[last] = [self._tags.get(unit.upos, -1) for unit in flat]
        ((characters, feed),) = layout.feeds(_UNBOUNDED, _UNBOUNDED, self._subwords)
        ends = last[bounds_of(sum(map(len, passage)) for passage in passages)[1:] - 1]
        own = self._styles.rows([self._passages[row][0] for row in rows], random)
        styles = np.zeros(len(feed["features"]), np.int64)
        styles[feed["atoms"]] = own[np.searchsorted(ends, np.arange(len(targets))[characters])]
        return feed | {"targets": targets[characters], "tags": tags[characters], "styles": styles}

    def _plant_multiword(self, sentence: list[Unit], random: np.random.Generator) -> None:
        if random.random() >= min(len(self._multiwords) * _PLANTED_EACH, _PLANTED_MOST):
            return
        tag, (*inner, last) = self._multiwords[random.integers(len(self._multiwords))]
        places = [
            at
            for at, unit in enumerate(sentence)
            if (unit.upos == tag or (at == 0 and tag == "VERB"))  # as in a command
            and unit.text.isalpha()
            and unit.ends_token
            and sentence[at - 1].ends_token
        ]
        if places:
            old = sentence[at := int(random.choice(places))]
            first, *others = *inner, last._replace(space_after=old.space_after)
            text = first.text.capitalize() if old.text.istitle() else first.text.lower()
            sentence[at : at + 1] = first._replace(text=text), *others


def _passages(sentences: Sequence[Sentence], joining: float) -> Iterator[list[Sentence]]:
    random = np.random.default_rng(0)
    passage: list[Sentence] = []
    for sentence in sentences:
        full = len(passage) > 1 and sum(map(len, passage)) > _PASSAGE_WORDS
        if passage and (full or (sentence.opens_paragraph and random.random() >= joining)):
            yield passage
            passage = []
        passage.append(sentence)
    if passage:
        yield passage
