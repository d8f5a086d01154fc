"""Training each of a model's two networks from sentences."""

import re
from contextlib import ExitStack
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

import torch

from udserve.inference.batching import batches_by_length
from udserve.inference.features import FeatureHasher
from udserve.inference.subwords import Subwords
from udserve.segmentation.multiwords import Expander
from udserve.store.vocabularies import Labels, Vocabularies
from udserve.store.word_list import WordList
from udserve_trainer.data.corpus import Corpus, size
from udserve_trainer.data.distillation import Distilled
from udserve_trainer.data.lemmas import KnownLemmas, choose_rules, is_turkic, learn_lemmas
from udserve_trainer.data.multiwords import learn_expansions, multiword_tokens
from udserve_trainer.data.parser_examples import (
    Encoding,
    ParserExamples,
    collect_labels,
    find_root_label,
)
from udserve_trainer.data.pretrained import load_tokenizer
from udserve_trainer.data.segmenter_examples import SegmenterExamples
from udserve_trainer.data.vocabulary import build_vocabulary
from udserve_trainer.data.whole_words import splittable_words
from udserve_trainer.networks.int8 import wants_int8
from udserve_trainer.networks.kinds import Network
from udserve_trainer.networks.layers import to_tensors
from udserve_trainer.networks.parser import ParserNetwork
from udserve_trainer.networks.segmenter import SegmenterNetwork
from udserve_trainer.networks.transformer import AdaptedTransformer
from udserve_trainer.paper.choice import make_parser, make_schedule, make_segmenter
from udserve_trainer.recipe.networks import NetworkRecipe, ParserRecipe, SegmenterRecipe
from udserve_trainer.reporting.curve import Curve
from udserve_trainer.training.checkpoint import Checkpoint
from udserve_trainer.training.fine_tuning import Base
from udserve_trainer.training.loop import Data, Examples, fit
from udserve_trainer.training.restraint import FEW_WORDS, restrained

_ATOM = re.compile(r"[^\W\d_]+|\d+|\S")
_JOINING = (0.15, 0.0, 0.7, 0.15)  # by part of the corpus; plain text is often a sentence a line
_SPACED_SHARE = 1e-4  # fewer words with spaces than this are slips of annotation


class Run(NamedTuple):
    corpus: Corpus
    seed: int
    work: Path  # for checkpoints
    base: Base | None = None
    distilled: Distilled | None = None
    word_list: WordList | None = None

    @property
    def inherited(self) -> Vocabularies | None:
        return self.base.vocabularies if self.base and self.base.same_language else None

    def fit(self, network: Network, data: Data, recipe: NetworkRecipe, vectors: str) -> Curve:
        start = f"{vectors} {self.base and self.base.checksum()}"
        checkpoint = Checkpoint(self.work / f"{network.name}.pt", start)
        words = size(self.corpus.annotated()) + size(self.corpus.distilled)
        few = self.inherited and words <= FEW_WORDS
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        with ExitStack() as stack:
            if few:
                stack.enter_context(restrained(network, data.gold))
            encoder = network.encoder
            if isinstance(encoder, AdaptedTransformer) and wants_int8(device, encoder.width):
                _calibrate(network, data.gold)
                stack.enter_context(encoder.in_int8())
            network.to(device)
            curve = fit(network, data, make_schedule(network, recipe), self.seed, checkpoint)
        _calibrate(network, data.gold)
        return curve


class TrainedSegmenter(NamedTuple):
    network: SegmenterNetwork
    hasher: FeatureHasher
    spaces_in_words: bool
    expansions: Expander
    splittable: list[str] | None
    curve: Curve


class TrainedParser(NamedTuple):
    network: ParserNetwork
    hasher: FeatureHasher
    labels: Labels
    root_label: str
    lemmas: KnownLemmas
    curve: Curve


def train_segmenter(run: Run, recipe: SegmenterRecipe) -> TrainedSegmenter:
    corpus, base = run.corpus, run.base
    recipe = recipe.scaled_to(corpus.words_an_epoch(recipe))
    forms = corpus.training_forms()
    atoms = chain.from_iterable(
        forms if recipe.stride().longest_atom == 1 else map(_ATOM.findall, forms)
    )
    hasher, pretrained, vectors = build_vocabulary(
        atoms, recipe, base.vocabularies.segmenter_words if base else None
    )
    tags = sorted({tag for sentence in corpus.gold for tag in sentence.upos})
    multiwords = multiword_tokens(corpus.annotated(), recipe.multiwords)
    encoding = hasher, recipe, _subwords(recipe)
    gold, dev, *others = (
        SegmenterExamples(part, tags, *encoding, joining, multiwords, corpus.styles, run.word_list)
        for part, joining in zip(corpus.parts(), _JOINING, strict=True)
    )
    torch.manual_seed(run.seed)
    network = make_segmenter(recipe, len(tags), len(hasher.vocabulary), pretrained)
    if base:
        base.start_segmenter(network, recipe)
    curve = run.fit(network, Data(gold, dev, *others), recipe, vectors)

    spaced = [" " in form for sentence in corpus.gold for form in sentence.forms]
    spaces_in_words = sum(spaced) > _SPACED_SHARE * len(spaced)
    old = run.inherited
    spaces_in_words |= bool(old and old.spaces_in_words)
    expansions = learn_expansions(multiwords, corpus, Expander(*old.expansions) if old else None)
    if not recipe.certain_multiwords:
        expansions = expansions._replace(certain=(), hosts=())
    sentences = chain(corpus.annotated(), corpus.distilled)
    splittable = splittable_words(sentences, hasher.vocabulary, old)
    return TrainedSegmenter(network, hasher, spaces_in_words, expansions, splittable, curve)


def train_parser(run: Run, recipe: ParserRecipe) -> TrainedParser:
    corpus, base, old = run.corpus, run.base, run.inherited
    annotated = corpus.annotated()
    recipe = recipe.scaled_to(corpus.words_an_epoch(recipe))
    make_rule = choose_rules(annotated, recipe.lemma_rules, old.labels.lemma_rules if old else ())
    labels = collect_labels(annotated, make_rule, recipe, old.labels if old else None)
    forms = corpus.training_forms()
    hasher, pretrained, vectors = build_vocabulary(
        forms, recipe, base.vocabularies.parser_words if base else None
    )
    encoding = Encoding(
        labels, make_rule, hasher, _subwords(recipe), recipe, is_turkic(annotated), corpus.styles
    )
    taught = run.distilled and run.distilled.shortlists.renumbered(run.distilled.labels, labels)
    data = Data(*map(ParserExamples, corpus.parts(), repeat(encoding), (None, None, taught, None)))
    torch.manual_seed(run.seed)
    network = make_parser(recipe, labels, len(hasher.vocabulary), pretrained)
    if base:
        base.start_parser(network, labels, recipe)
    curve = run.fit(network, data, recipe, vectors)
    lemmas = learn_lemmas(corpus.helping, make_rule, old.lemmas if old else {})
    lemmas = learn_lemmas(corpus.gold, make_rule, lemmas) if recipe.remember_lemmas else {}
    root_label = find_root_label(corpus.gold) or (old.root_label if old else "root")
    return TrainedParser(network, hasher, labels, root_label, lemmas, curve)


def _subwords(recipe: NetworkRecipe) -> Subwords | None:
    name = recipe.transformer
    return Subwords(load_tokenizer(name, recipe.transformer_revision)) if name else None


def _calibrate(network: Network, examples: Examples) -> None:
    if isinstance(network.encoder, AdaptedTransformer):
        batches = list(batches_by_length(examples.lengths, 300, 0))
        sample = islice(batches, 0, None, len(batches) // 16 + 1)
        network.encoder.calibrate(to_tensors(examples.batch(rows, None)) for rows in sample)
