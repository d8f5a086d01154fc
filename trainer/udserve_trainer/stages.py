"""Training each of a model's two networks from sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import torch

from udserve.analysis.features import Lexicon
from udserve.analysis.subwords import Subwords
from udserve.document import Sentence
from udserve.runtime.batching import batches_by_length
from udserve.runtime.manifest import Labels
from udserve.segmentation.multiwords import Expansions
from udserve_trainer.loop import Data, Examples, Network, fit, to_tensors
from udserve_trainer.networks.parser import Parser
from udserve_trainer.networks.segmenter import Segmenter
from udserve_trainer.networks.transformer import AdaptedTransformer
from udserve_trainer.parser_data import ParserExamples, collect_labels, learn_lemmas
from udserve_trainer.pretrained import load_tokenizer
from udserve_trainer.recipe import NetworkRecipe, ParserRecipe, SegmenterRecipe
from udserve_trainer.segmenter_data import SegmenterExamples, learn_expansions
from udserve_trainer.vocabulary import build_vocabulary

_ATOM = re.compile(r"[^\W\d_]+|\d+|\S")
_JOINING = (0.15, 0.0, 0.7)  # for gold, dev and distilled text, much of which is a sentence a line
_SPACED_SHARE = 1e-4  # fewer words with spaces than this are slips of annotation


class Corpus(NamedTuple):
    gold: Sequence[Sentence]
    dev: Sequence[Sentence]
    distilled: Sequence[Sentence] = ()

    def training_forms(self) -> Iterator[str]:
        return chain.from_iterable(sentence.forms for sentence in chain(self.gold, self.distilled))


class TrainedSegmenter(NamedTuple):
    network: Segmenter
    lexicon: Lexicon
    spaces_in_words: bool
    expansions: Expansions


class TrainedParser(NamedTuple):
    network: Parser
    lexicon: Lexicon
    labels: Labels
    lemmas: dict[str, dict[str, str]]


def train_segmenter(
    corpus: Corpus, recipe: SegmenterRecipe, seed: int, checkpoint: Path
) -> TrainedSegmenter:
    recipe = recipe.scaled_to(sum(map(len, corpus.gold)))
    atoms = chain.from_iterable(map(_ATOM.findall, corpus.training_forms()))
    lexicon, pretrained = build_vocabulary(atoms, recipe)
    tags = sorted({tag for sentence in corpus.gold for tag in sentence.upos})
    subwords = _subwords(recipe)
    examples = [
        SegmenterExamples(part, tags, lexicon, recipe.character_buckets, subwords, joining)
        for part, joining in zip(corpus, _JOINING, strict=True)
        if part
    ]
    torch.manual_seed(seed)
    network = Segmenter(recipe, len(tags), len(lexicon.vocabulary), pretrained)
    fit(network, Data(*examples), recipe, seed, checkpoint)
    _calibrate(network, examples[0])
    spaced = [" " in form for sentence in corpus.gold for form in sentence.forms]
    spaces_in_words = sum(spaced) > _SPACED_SHARE * len(spaced)
    return TrainedSegmenter(network, lexicon, spaces_in_words, learn_expansions(corpus.gold))


def train_parser(
    corpus: Corpus, recipe: ParserRecipe, seed: int, checkpoint: Path
) -> TrainedParser:
    recipe = recipe.scaled_to(sum(map(len, corpus.gold)))
    labels = collect_labels(corpus.gold)
    lexicon, pretrained = build_vocabulary(corpus.training_forms(), recipe)
    subwords = _subwords(recipe)
    data = Data(*(ParserExamples(part, labels, lexicon, subwords) for part in corpus if part))
    torch.manual_seed(seed)
    network = Parser(recipe, labels, len(lexicon.vocabulary), pretrained)
    fit(network, data, recipe, seed, checkpoint)
    _calibrate(network, data.gold)
    return TrainedParser(network, lexicon, labels, learn_lemmas(corpus.gold))


def _subwords(recipe: NetworkRecipe) -> Subwords | None:
    return Subwords(load_tokenizer(recipe.transformer)) if recipe.transformer else None


def _calibrate(network: Network, examples: Examples) -> None:
    if isinstance(network.encoder, AdaptedTransformer):
        batches = list(batches_by_length(examples.lengths, 300, 0))
        sample = islice(batches, 0, None, len(batches) // 16 + 1)
        network.encoder.calibrate(to_tensors(examples.batch(rows, None)) for rows in sample)
