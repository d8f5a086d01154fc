"""Sentences as the parser's inputs and targets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from udserve.analysis.features import Lexicon
from udserve.analysis.lemmas import LemmaRule
from udserve.analysis.subwords import Subwords
from udserve.arrays import Ints, bounds_of, ranges
from udserve.document import NO_HEAD, UNKNOWN, Sentence
from udserve.runtime.batching import grid_feed
from udserve.runtime.manifest import Labels
from udserve_trainer.networks.parser import IGNORED

Column = list[str | None]  # None where the treebank does not say


def collect_labels(sentences: Sequence[Sentence]) -> Labels:
    """A column that the treebank leaves empty gets `_` as its only class."""
    upos, xpos, feats, rules, deprels = (
        Counter(value for value in chain(*column) if value is not None)
        for column in zip(*map(_label_columns, sentences), strict=True)
    )
    # A rule that is seen once is a typo more often than a pattern.
    common_rules = [rule for rule, count in rules.items() if count > 1]
    return Labels(
        sorted(upos) or [UNKNOWN],
        sorted(xpos) or [UNKNOWN],
        sorted(feats) or [UNKNOWN],
        sorted({*common_rules, LemmaRule().label()}) if rules else [UNKNOWN],
        sorted(deprels) or ["dep"],
    )


def learn_lemmas(sentences: Sequence[Sentence]) -> dict[str, dict[str, str]]:
    """By UPOS and form, the lemmas that differ from the form and on which the treebank agrees."""
    seen = defaultdict(set)
    for sentence in sentences:
        rules = _label_columns(sentence)[3]
        for *word, lemma, rule in zip(
            sentence.upos, sentence.forms, sentence.lemmas, rules, strict=True
        ):
            if rule:
                seen[tuple(word)].add(lemma)
    known: dict[str, dict[str, str]] = defaultdict(dict)
    for (upos, form), (lemma, *others) in sorted(seen.items()):
        if lemma != form and not others:
            known[upos][form] = lemma
    return dict(known)


class ParserExamples:
    def __init__(
        self,
        sentences: Sequence[Sentence],
        labels: Labels,
        lexicon: Lexicon,
        subwords: Subwords | None,
    ) -> None:
        forms = [sentence.forms for sentence in sentences]
        self._bounds = bounds_of(map(len, forms))
        self._features = lexicon.of_words(list(chain.from_iterable(forms)))
        classes = [{value: index for index, value in enumerate(values)} for values in labels]
        self._targets = np.concatenate([_targets(sentence, classes) for sentence in sentences])
        self._subwords = subwords
        self._pieces = subwords.split(forms) if subwords else []
        self.lengths = (
            np.array([len(pieces.ids) + 2 for pieces in self._pieces])
            if subwords
            else np.diff(self._bounds)
        )

    def batch(self, rows: Ints, _random: np.random.Generator | None) -> dict[str, Ints]:
        lengths = self._bounds[rows + 1] - self._bounds[rows]
        words = ranges(self._bounds[rows], lengths)
        batch = {"features": self._features[words], "targets": self._targets[words]}
        if self._subwords:
            batch |= self._subwords.feed([self._pieces[row] for row in rows])
        return batch | grid_feed(lengths)


def _targets(sentence: Sentence, classes: list[dict[str, int]]) -> Ints:
    *tags, deprels = (
        [IGNORED if value is None else index.get(value, IGNORED) for value in column]
        for column, index in zip(_label_columns(sentence), classes, strict=True)
    )
    heads = [
        IGNORED if head == NO_HEAD else head - 1 if head else word
        for word, head in enumerate(sentence.heads)
    ]
    return np.array([*tags, heads, deprels]).T


def _label_columns(sentence: Sentence) -> tuple[Column, ...]:
    # The head of `goeswith` carries the lemma of the whole misspelt word, not of its own form.
    arcs = list(zip(sentence.heads, sentence.deprels, strict=True))
    broken = {head for head, deprel in arcs if deprel == "goeswith"}
    words = enumerate(zip(sentence.forms, sentence.lemmas, strict=True), 1)
    return (
        _given(sentence.upos),
        _given(sentence.xpos),
        [
            None if feats == upos == UNKNOWN else feats
            for feats, upos in zip(sentence.feats, sentence.upos, strict=True)
        ],
        [
            None if lemma == UNKNOWN or word in broken else _rule_label(form, lemma)
            for word, (form, lemma) in words
        ],
        _given(deprel if head > 0 and deprel != "root" else UNKNOWN for head, deprel in arcs),
    )


def _given(values: Iterable[str]) -> Column:
    return [None if value == UNKNOWN else value for value in values]


@cache
def _rule_label(form: str, lemma: str) -> str | None:
    rule = LemmaRule.between(form, lemma)
    return rule.label() if rule else None
