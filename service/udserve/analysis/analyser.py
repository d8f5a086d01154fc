"""Fills the lemma, tag and tree columns of sentences."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from udserve.analysis.arcs import choose_heads, head_probabilities
from udserve.analysis.choices import best_classes
from udserve.analysis.confidence import add_confidence, probability
from udserve.analysis.constraints import constraints_of
from udserve.analysis.corrections import correct_lemmas
from udserve.analysis.kept import Kept
from udserve.analysis.lemmatizer import Lemmatizer
from udserve.analysis.mending import (
    FEATS,
    HEAD,
    MAY_BE_AUXILIARY,
    MAY_BE_COPULA,
    RELATION,
    ROLES,
    RULE,
    UPOS,
    XPOS,
    mend,
)
from udserve.analysis.morphemes import MorphemeCutter
from udserve.analysis.scoring import Scorer, Scores
from udserve.arrays import Ints, bounds_of
from udserve.options import Options
from udserve.sentence import Sentence
from udserve.store.grammar import Grammar
from udserve.store.lexicon import Lexicon
from udserve.store.morphemes import Morphemes
from udserve.store.vocabularies import Vocabularies

_AUXILIARY_MARGIN = 4.0  # a word whose logit for AUX is further from the best is never made one
_REMEMBERED = 30_000  # words that were cut into morphemes


class _PermittedFeats(dict[int, str]):
    """By FEATS times the number of tags, plus UPOS."""

    def __init__(self, upos: list[str], feats: list[str], grammar: Grammar) -> None:
        self._upos, self._feats, self._grammar = upos, feats, grammar

    def __missing__(self, classes: int) -> str:
        feats, upos = divmod(classes, len(self._upos))
        self[classes] = self._grammar.permitted_feats(self._upos[upos], self._feats[feats])
        return self[classes]


class Analyser:
    def __init__(
        self,
        scorer: Scorer,
        vocabularies: Vocabularies,
        lexicon: Lexicon | None,
        grammar: Grammar | None,
        morphemes: Morphemes | None = None,
    ) -> None:
        labels = vocabularies.labels
        self.scorer, self._labels = scorer, labels
        self._constraints = constraints_of(labels, grammar) if grammar else None
        self._grammar = grammar = grammar or Grammar()
        self._tag_bounds = bounds_of(map(len, labels.tag_sets()))
        self._upos, self._xpos = np.array(labels.upos, object), np.array(labels.xpos, object)
        self._feats = _PermittedFeats(labels.upos, labels.feats, grammar)
        relations = [*map(grammar.permitted_relation, labels.deprels), vocabularies.root_label]
        self._relations = np.array(relations, object)
        self._auxiliary = labels.upos.index("AUX") if "AUX" in labels.upos else None
        auxiliaries, copulas = set(grammar.auxiliaries or ()), set(grammar.copulas or ())
        self._roles = {
            lemma: MAY_BE_AUXILIARY * (lemma in auxiliaries) + MAY_BE_COPULA * (lemma in copulas)
            for lemma in auxiliaries | copulas
        }
        self.lemmatizer = Lemmatizer(labels, vocabularies.lemmas, lexicon, auxiliaries)
        self._cut = lru_cache(_REMEMBERED)(MorphemeCutter(morphemes).lemma) if morphemes else None

    def analyse(self, sentences: Sequence[Sentence], options: Options) -> None:
        for scores in self.scorer.score(sentences):
            self.decode(scores, options)

    def decode(self, scores: Scores, options: Options) -> None:
        """The tags and the tree are chosen together, so that neither depends on the options."""
        kept = Kept(scores, self._labels, options.parser) if options.keep else None
        chosen = best_classes(scores.tags, self._tag_bounds, ROLES + 1)
        if options.parser or self._constraints:
            self._choose_trees(scores, chosen, kept)
        spans = [slice(*span) for span in pairwise(scores.bounds.tolist())]
        if options.tagger:
            self._write_tags(scores, chosen, spans, kept, options.dictionary)
        if options.parser:
            self._write_trees(scores, chosen, spans, kept)
        if options.confidence and options.tagger:
            tags = probability(scores.tags[:, : len(self._upos)], chosen[:, UPOS])
            add_confidence(scores.sentences, spans, "upos", tags)
        if options.confidence and options.parser:
            arcs = scores.queries, scores.keys, scores.bounds, chosen[:, HEAD].copy()
            add_confidence(scores.sentences, spans, "head", head_probabilities(*arcs))

    def _choose_trees(self, scores: Scores, chosen: Ints, kept: Kept | None) -> None:
        arcs = scores.queries, scores.keys, scores.bounds
        heads = choose_heads(*arcs)
        pinned = kept.impose_trees(heads) if kept else np.zeros(len(scores.sentences), np.bool_)
        chosen[:, HEAD], labels = heads, self.scorer.label(scores, slice(None), heads)
        if kept:
            kept.favour_relations(labels)
        if self._constraints is None:
            chosen[:, RELATION] = np.where(
                heads == np.arange(len(heads)), -1, labels.argmax(axis=1)
            )
            return
        self._find_roles(scores, chosen)
        rules = self._constraints
        moved = mend(rules, chosen, scores.tags, labels, *arcs, pinned, True).nonzero()[0]
        if len(moved):
            labels[moved] = self.scorer.label(scores, moved, chosen[moved, HEAD])
            # Only the sentences that changed: any other must come out as it would on its own.
            for sentence in set(scores.bounds.searchsorted(moved, "right").tolist()):
                own = scores.bounds[sentence - 1 : sentence + 1], pinned[sentence - 1 :]
                mend(rules, chosen, scores.tags, labels, *arcs[:2], *own, False)

    def _find_roles(self, scores: Scores, chosen: Ints) -> None:
        """Only the lemmas that the validator lists may be auxiliaries and copulas."""
        free = MAY_BE_AUXILIARY * (self._grammar.auxiliaries is None)
        chosen[:, ROLES] = free + MAY_BE_COPULA * (self._grammar.copulas is None)
        if self._auxiliary is None or not self._roles:
            return
        best = scores.tags[np.arange(len(chosen)), chosen[:, UPOS]]
        words = (best - scores.tags[:, self._auxiliary] < _AUXILIARY_MARGIN).nonzero()[0]
        lemmas = self.lemmatizer.lemmas(
            [scores.forms[word] for word in words.tolist()],
            np.full(len(words), self._auxiliary),
            chosen[words, RULE],
            scores.tags[words, self._tag_bounds[RULE] :],
        )
        chosen[words, ROLES] |= np.array([self._roles.get(lemma, 0) for lemma in lemmas], np.int64)

    def _write_tags(
        self, scores: Scores, chosen: Ints, spans: list[slice], kept: Kept | None, dictionary: bytes
    ) -> None:
        rules = scores.tags[:, self._tag_bounds[RULE] :]
        lemmas = self.lemmatizer.lemmas(scores.forms, chosen[:, UPOS], chosen[:, RULE], rules)
        upos, xpos = self._upos[chosen[:, UPOS]].tolist(), self._xpos[chosen[:, XPOS]].tolist()
        if self._cut:
            lemmas = list(map(self._cut, scores.forms, lemmas, upos, xpos, strict=True))
        classes = chosen[:, FEATS] * len(self._upos) + chosen[:, UPOS]
        feats = list(map(self._feats.__getitem__, classes.tolist()))
        if kept:
            upos, xpos = kept.restore("upos", upos), kept.restore("xpos", xpos)
            feats = kept.restore("feats", feats)
        if dictionary:
            correct_lemmas(dictionary, scores.forms, upos, lemmas)
        lemmas = kept.restore("lemmas", lemmas) if kept else lemmas
        for sentence, span in zip(scores.sentences, spans, strict=True):
            sentence.lemmas, sentence.upos = lemmas[span], upos[span]
            sentence.xpos, sentence.feats = xpos[span], feats[span]

    def _write_trees(
        self, scores: Scores, chosen: Ints, spans: list[slice], kept: Kept | None
    ) -> None:
        bounds, own = scores.bounds, chosen[:, HEAD]
        positions = own + 1 - bounds[:-1].repeat(bounds[1:] - bounds[:-1])
        positions[own == np.arange(len(own))] = 0
        heads, relations = positions.tolist(), self._relations[chosen[:, RELATION]].tolist()
        relations = kept.restore("deprels", relations) if kept else relations
        for sentence, span in zip(scores.sentences, spans, strict=True):
            sentence.heads, sentence.deprels = heads[span], relations[span]
