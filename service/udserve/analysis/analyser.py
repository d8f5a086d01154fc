"""Fills the lemma, tag and tree columns of sentences."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import call

import numpy as np

from udserve.analysis.arcs import choose_heads
from udserve.analysis.features import Lexicon
from udserve.analysis.lemmas import LemmaRule
from udserve.analysis.subwords import Subwords
from udserve.arrays import Floats, Ints, bounds_of
from udserve.document import UNKNOWN, Sentence
from udserve.runtime.batching import batches_by_length, grid_feed
from udserve.runtime.manifest import Labels
from udserve.runtime.networks import Network
from udserve.segmentation.normalization import nfc


class Analyser:
    def __init__(
        self,
        parser: Network,
        labeller: Network,
        lexicon: Lexicon,
        labels: Labels,
        subwords: Subwords | None,
    ) -> None:
        self.parser, self.labeller = parser, labeller
        self._lexicon, self._subwords = lexicon, subwords
        self._tags = [np.array(values, object) for values in labels.tag_sets()[:3]]
        self._tag_spans = list(pairwise(bounds_of(map(len, labels.tag_sets())).tolist()))
        self._deprels = np.array([*labels.deprels, "root"], object)
        self._rules = np.array(
            [
                (lambda _: UNKNOWN) if label == UNKNOWN else LemmaRule.parse(label).function()
                for label in labels.lemma_rules
            ]
        )

    def analyse(self, sentences: Sequence[Sentence], tag: bool = True, parse: bool = True) -> None:
        for batch, feed in self._batches(sentences):
            forms = list(chain.from_iterable(sentence.forms for sentence in batch))
            if nfc(spelt := " ".join(forms)) != spelt:
                forms = list(map(nfc, forms))
            bounds = bounds_of(map(len, batch))
            spans = [slice(*span) for span in pairwise(bounds.tolist())]
            tags, *arcs = self.parser.run(feed | {"features": self._lexicon.of_words(forms)})
            if tag:
                lemmas, upos, xpos, feats = self._tag(forms, tags)
                for sentence, span in zip(batch, spans, strict=True):
                    sentence.lemmas, sentence.upos = lemmas[span], upos[span]
                    sentence.xpos, sentence.feats = xpos[span], feats[span]
            if parse:
                heads, deprels = self._parse(bounds, *arcs)
                for sentence, span in zip(batch, spans, strict=True):
                    sentence.heads, sentence.deprels = heads[span], deprels[span]

    def _batches(
        self, sentences: Sequence[Sentence]
    ) -> Iterator[tuple[list[Sentence], dict[str, Ints]]]:
        budget, padding = self.parser.budget, self.parser.padding
        if self._subwords is None:
            lengths = np.array(list(map(len, sentences)), np.int64)
            for rows in batches_by_length(lengths, budget, padding):
                yield [sentences[row] for row in rows.tolist()], grid_feed(lengths[rows])
            return
        pieces = self._subwords.split([list(map(nfc, sentence.forms)) for sentence in sentences])
        lengths = np.array([len(ids) for ids, _ in pieces], np.int64)
        # Padding would change the order of the sums in attention, and so their rounding.
        for rows in batches_by_length(lengths, budget, padding if self.parser.on_gpu else 0):
            yield (
                [sentences[row] for row in rows],
                self._subwords.feed([pieces[row] for row in rows]),
            )

    def _tag(self, forms: list[str], scores: Floats) -> list[list[str]]:
        *tag_scores, rule_scores = (scores[:, start:end] for start, end in self._tag_spans)
        columns = [
            values[logits.argmax(axis=1)].tolist()
            for values, logits in zip(self._tags, tag_scores, strict=True)
        ]
        lemmas = list(map(call, self._rules[rule_scores.argmax(axis=1)].tolist(), forms))
        for word in [word for word, lemma in enumerate(lemmas) if not lemma]:
            ranked = self._rules[np.argsort(-rule_scores[word], kind="stable")]
            lemmas[word] = next(filter(None, (rule(forms[word]) for rule in ranked)), forms[word])
        if nfc(spelt := " ".join(lemmas)) != spelt:
            lemmas = list(map(nfc, lemmas))
        return [lemmas, *columns]

    def _parse(
        self, bounds: Ints, queries: Floats, keys: Floats, dependents: Floats, governors: Floats
    ) -> tuple[list[int], list[str]]:
        heads = choose_heads(queries, keys, bounds)
        (scores,) = self.labeller.run({"dependents": dependents, "governors": governors[heads]})
        labels = scores.argmax(axis=1)
        roots = heads == np.arange(len(heads))
        heads += 1 - bounds[:-1].repeat(bounds[1:] - bounds[:-1])
        heads[roots], labels[roots] = 0, -1
        return heads.tolist(), self._deprels[labels].tolist()
