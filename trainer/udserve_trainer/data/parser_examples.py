"""Sentences as the parser's inputs and targets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from udserve.analysis.lemma_rules import LemmaRule
from udserve.arrays import Ints, bounds_of, ranges
from udserve.inference.batching import grid_feed
from udserve.inference.features import FeatureHasher
from udserve.inference.letters import letters_feed
from udserve.inference.subwords import Subwords
from udserve.sentence import NO_HEAD, UNKNOWN, Sentence
from udserve.store.vocabularies import Labels
from udserve_trainer.data.headlines import as_headline
from udserve_trainer.data.labelling import Shortlists
from udserve_trainer.data.lemmas import RuleMaker, given_lemmas
from udserve_trainer.data.styles import NO_STYLES, Styles
from udserve_trainer.recipe.networks import ParserRecipe

IGNORED = -100  # a target that adds no loss
SHORTLISTED = (0, 1, 2, 4, 5)  # the targets that `Shortlists` cover: all but the lemma rule
Column = list[str | None]  # None where the treebank does not say


def collect_labels(
    sentences: Sequence[Sentence],
    make_rule: RuleMaker,
    recipe: ParserRecipe,
    inherited: Labels | None = None,
) -> Labels:
    """A column that the treebank leaves empty gets `_` as its only class."""
    counts: list[Counter[str | None]] = [Counter() for _ in Labels._fields]
    for sentence in sentences:
        for count, column in zip(counts, _label_columns(sentence, make_rule), strict=True):
            count.update(column)
    rarest = (1, recipe.rarest_tag, recipe.rarest_tag, recipe.rarest_rule, 1)
    upos, xpos, feats, rules, deprels = (
        {value for value, times in count.items() if value is not None and times >= least} | {*old}
        for count, least, old in zip(counts, rarest, inherited or [()] * 5, strict=True)
    )
    upos, xpos, rules = (values - {UNKNOWN} for values in (upos, xpos, rules))
    if rules or any(counts[3]):
        rules.add(LemmaRule().label())
    tag_sets = (sorted(values) or [UNKNOWN] for values in (upos, xpos, feats, rules))
    return Labels._make([*tag_sets, sorted(deprels) or ["dep"]])


def find_root_label(sentences: Sequence[Sentence]) -> str | None:
    roots = Counter(each.deprels[each.heads.index(0)] for each in sentences if 0 in each.heads)
    del roots[UNKNOWN]
    return max(roots, key=roots.__getitem__, default=None)


class Encoding(NamedTuple):
    labels: Labels
    make_rule: RuleMaker
    hasher: FeatureHasher
    subwords: Subwords | None
    recipe: ParserRecipe
    turkic: bool = False
    styles: Styles = NO_STYLES


class ParserExamples:
    """`shortlists` are a teacher's, by the student's classes."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        encoding: Encoding,
        shortlists: Shortlists | None = None,
    ) -> None:
        self._sentences, self._encoding, self._shortlists = sentences, encoding, shortlists
        forms = [sentence.forms for sentence in sentences]
        self._bounds = bounds_of(map(len, forms))
        self._features = encoding.hasher.of_words(list(chain.from_iterable(forms)))
        self._classes = [{value: at for at, value in enumerate(own)} for own in encoding.labels]
        self._targets = np.empty((self._bounds[-1], 6), np.int64)
        for sentence, start in zip(sentences, self._bounds, strict=False):
            own = _targets(sentence, self._classes, encoding.make_rule)
            self._targets[start : start + len(sentence)] = own
        self.lengths = np.diff(self._bounds)
        if encoding.subwords:
            self.lengths = np.array([len(p.ids) + 2 for p in encoding.subwords.split(forms)], int)

    def batch(self, rows: Ints, random: np.random.Generator | None) -> dict[str, NDArray[Any]]:
        _, make_rule, hasher, subwords, recipe, turkic, styles = self._encoding
        lengths = self._bounds[rows + 1] - self._bounds[rows]
        words, bounds = ranges(self._bounds[rows], lengths), bounds_of(lengths)
        batch: dict[str, NDArray[Any]] = grid_feed(lengths)
        batch |= {"features": self._features[words], "targets": self._targets[words]}
        sentences = [self._sentences[row] for row in rows]
        batch["styles"] = styles.rows(sentences, random).repeat(lengths)
        for at, sentence in enumerate(sentences):
            if random and random.random() < recipe.headlines:
                sentences[at] = shown = replace(
                    sentence, forms=as_headline(sentence, turkic, random)
                )
                span = slice(*bounds[at : at + 2])
                batch["features"][span] = hasher.of_words(shown.forms)
                batch["targets"][span] = _targets(shown, self._classes, make_rule)
        forms = [sentence.forms for sentence in sentences]
        if subwords:
            batch |= subwords.feed(subwords.split(forms))
        if recipe.reads_letters():
            batch |= letters_feed(list(chain.from_iterable(forms)), hasher.buckets)
        if self._shortlists:
            batch["choices"], batch["logits"] = (column[words] for column in self._shortlists)
            batch["choices"][batch["targets"][:, -1] == IGNORED, -1] = -1  # a root has no relation
        return batch


def _targets(sentence: Sentence, classes: list[dict[str, int]], make_rule: RuleMaker) -> Ints:
    *tags, deprels = (
        [IGNORED if value is None else index.get(value, IGNORED) for value in column]
        for column, index in zip(_label_columns(sentence, make_rule), classes, strict=True)
    )
    heads = [
        IGNORED if head == NO_HEAD else head - 1 if head else word
        for word, head in enumerate(sentence.heads)
    ]
    return np.array([*tags, heads, deprels]).T


def _label_columns(sentence: Sentence, make_rule: RuleMaker) -> tuple[Column, ...]:
    arcs = zip(sentence.heads, sentence.deprels, strict=True)
    words = zip(sentence.forms, given_lemmas(sentence), strict=True)
    return (
        _given(sentence.upos),
        _given(sentence.xpos),
        [
            None if feats == upos == UNKNOWN else feats
            for feats, upos in zip(sentence.feats, sentence.upos, strict=True)
        ],
        [None if lemma is None else make_rule(form, lemma) for form, lemma in words],
        _given(deprel if head > 0 and deprel != "root" else UNKNOWN for head, deprel in arcs),
    )


def _given(values: Iterable[str]) -> Column:
    return [None if value == UNKNOWN else value for value in values]
