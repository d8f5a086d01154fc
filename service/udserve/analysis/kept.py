"""Annotation that the caller gave, and wants to keep."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from udserve.analysis.arcs import arc_scores
from udserve.analysis.mst import best_tree
from udserve.analysis.scoring import Scores
from udserve.arrays import Flags, Floats, Ints
from udserve.errors import InputError
from udserve.formats.conllu import line_of
from udserve.sentence import NO_HEAD, UNKNOWN, Sentence
from udserve.store.vocabularies import Labels

_COLUMNS = "upos", "xpos", "feats", "lemmas", "deprels"
_CERTAIN = 1_000  # a logit that no other comes near
_RULED_OUT = -1e9


def check_given_heads(sentence: Sentence) -> Sentence:
    """They must be part of some tree."""

    def fault(word: int, message: str) -> InputError:
        return InputError(f"line {line_of(sentence, word)}: {message}")

    heads = [0, *_given_heads(sentence)]
    roots = [word for word, head in enumerate(heads) if word and not head]
    if len(roots) > 1:
        raise fault(roots[1], f"word {roots[1]} is a root, and so is word {roots[0]}")
    reached_from = [0] * len(heads)
    for start, deprel in enumerate(sentence.deprels, 1):
        if deprel == "root" and heads[start]:
            raise fault(start, f"word {start} has DEPREL root, but HEAD {heads[start]}")
        word = start
        while word > 0 and not reached_from[word]:
            reached_from[word], word = start, heads[word]
        if word > 0 and reached_from[word] == start:
            raise fault(word, f"the heads that are given make a cycle through word {word}")
    if not roots and not any(_may_be_root(sentence)):
        raise fault(1, "no word can be the root: each has another HEAD or DEPREL")
    return sentence


def tree_around(scores: Floats, heads: Sequence[int], may_be_root: Sequence[bool]) -> Ints:
    """As `best_tree`, with the `heads` that are given, which count as in CoNLL-U."""
    scores, words = scores.copy(), np.arange(len(scores))
    scores[words, words] = np.where(may_be_root, scores.diagonal(), _RULED_OUT)
    for word, head in enumerate(heads):
        if head != NO_HEAD:
            scores[word] = _RULED_OUT
            scores[word, head - 1 if head else word] = 0
    return best_tree(scores)


class Kept:
    """Of a batch. What is given also steers the choice of the rest."""

    def __init__(self, scores: Scores, labels: Labels, with_trees: bool) -> None:
        self._scores, self._labels = scores, labels
        self._given = {
            name: [getattr(sentence, name) for sentence in scores.sentences] for name in _COLUMNS
        }
        self._trees: list[tuple[int, Ints]] = []
        start = 0
        for name, classes in zip(_COLUMNS[:3], labels.tag_sets(), strict=False):
            self._favour(name, classes, scores.tags[:, start:])
            start += len(classes)
        for sentence, (start, end) in zip(scores.sentences, pairwise(scores.bounds), strict=True):
            heads, may_be_root = _given_heads(sentence), _may_be_root(sentence)
            if with_trees and (max(heads) != NO_HEAD or not all(may_be_root)):
                arcs = arc_scores(scores.queries[start:end], scores.keys[start:end])
                self._trees.append((start, start + tree_around(arcs, heads, may_be_root)))

    def impose_trees(self, heads: Ints) -> Flags:
        """[S] whether each sentence has a tree that must stay as it is."""
        for start, tree in self._trees:
            heads[start : start + len(tree)] = tree
        return np.isin(self._scores.bounds[:-1], [start for start, _ in self._trees])

    def favour_relations(self, logits: Floats) -> None:
        self._favour("deprels", self._labels.deprels, logits)

    def restore(self, name: str, values: list[str]) -> list[str]:
        """A column of the whole batch, with what was given in it."""
        pairs = zip(chain(*self._given[name]), values, strict=True)
        return [value if given == UNKNOWN else given for given, value in pairs]

    def _favour(self, name: str, classes: list[str], logits: Floats) -> None:
        index = {value: at for at, value in enumerate(classes) if value != UNKNOWN}
        for word, value in enumerate(chain(*self._given[name])):
            if value in index:
                logits[word, index[value]] = _CERTAIN


def _given_heads(sentence: Sentence) -> list[int]:
    pairs = zip(sentence.heads, sentence.deprels, strict=True)
    return [0 if head == NO_HEAD and deprel == "root" else head for head, deprel in pairs]


def _may_be_root(sentence: Sentence) -> list[bool]:
    pairs = zip(sentence.heads, sentence.deprels, strict=True)
    return [head == NO_HEAD and deprel == UNKNOWN for head, deprel in pairs]
