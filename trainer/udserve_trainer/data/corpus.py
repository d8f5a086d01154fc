"""The sentences that a recipe trains on, and those that it is scored on."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from udtools.udeval import UNIVERSAL_FEATURES

from udserve.errors import InputError
from udserve.sentence import NO_HEAD, UNKNOWN, Sentence
from udserve_trainer.data.styles import NO_STYLES, Styles, treebank_of
from udserve_trainer.data.treebank import read_treebanks
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import NetworkRecipe

_HELD_OUT = 10  # with no dev set, one part in this many
_MOST_HELD_OUT = 25_000  # words that are scored
_SLIPS = 0.01  # a file with XPOS on fewer of its words does not have that column
_SHORTEST_OVERLAP = 20  # bytes; shorter sentences, such as "Thank you.", recur by chance
_NO_LETTER = re.compile(r"\W+")
_PORTION = re.compile(r"(.*?)(?:\[(?:(\d+)%)?:(?:(\d+)%)?\])?", re.DOTALL)
_HIDDEN_STYLES = 0.4


class Corpus(NamedTuple):
    gold: Sequence[Sentence]
    dev: Sequence[Sentence]
    distilled: Sequence[Sentence] = ()
    helping: Sequence[Sentence] = ()  # gold, but in another treebank's style
    styles: Styles = NO_STYLES

    def parts(self) -> tuple[Sequence[Sentence], ...]:
        return self.gold, self.dev, self.distilled, self.helping

    def annotated(self) -> list[Sentence]:
        return [*self.gold, *self.helping]

    def words_an_epoch(self, recipe: NetworkRecipe) -> int:
        return size(self.gold) + int(recipe.helper_share * size(self.helping))

    def training_forms(self) -> Iterator[str]:
        sentences = chain(self.annotated(), self.distilled)
        return chain.from_iterable(sentence.forms for sentence in sentences)


def read_portions(paths: Iterable[str], data: Path) -> list[list[Sentence]]:
    """A path may end as `[:80%]` or `[80%:]` does, for so much of the file's sentences."""
    names = [match.groups() for match in map(_PORTION.fullmatch, paths) if match]
    files = read_treebanks(data / path for path, _, _ in names)
    return [
        own[len(own) * int(start or 0) // 100 : len(own) * int(end or 100) // 100]
        for own, (_, start, end) in zip(files, names, strict=True)
    ]


def overlap_test(recipe: Recipe, data: Path) -> Callable[[Sentence], bool]:
    """Says whether a sentence may be trained on, which it may not if a test set has it too."""
    tests = chain(*read_portions(recipe.held_out, data))
    banned = {key for key in map(_letters, tests) if len(key.encode()) >= _SHORTEST_OVERLAP}
    return lambda sentence: not banned or _letters(sentence) not in banned


def _letters(sentence: Sentence) -> str:
    forms = (row[0] for row in sentence.token_rows()) if sentence.multiwords else sentence.forms
    return _NO_LETTER.sub("", "".join(forms).lower())


def load_corpus(recipe: Recipe, data: Path) -> Corpus:
    is_allowed = overlap_test(recipe, data)
    files = iter(read_portions((*recipe.train, *recipe.dev, *recipe.helpers), data))
    gold: list[Sentence] = []
    held_out: list[Sentence] = []
    styled: dict[str, list[Sentence]] = defaultdict(list)
    for path, sentences in zip(recipe.train, files, strict=False):
        with_xpos = sum(len(each) - each.xpos.count(UNKNOWN) for each in sentences)
        if with_xpos < _SLIPS * size(sentences):
            _drop_xpos(sentences)
        kept = len(sentences) - (0 if recipe.dev else len(sentences) // _HELD_OUT)
        own = _limited(list(filter(is_allowed, sentences[:kept])), recipe.words_each)
        gold += own
        if recipe.universal:
            styled[treebank_of(path)] += own
        held_out += sentences[kept:]
    dev = [*chain(*islice(files, len(recipe.dev)))] or _limited(held_out, _MOST_HELD_OUT)
    if not gold:
        raise InputError("there are no training sentences; give --train FILE")
    if not recipe.start_from and all(max(sentence.heads) == NO_HEAD for sentence in gold):
        raise InputError("no word of the training data has a HEAD, so there are no trees to learn")
    helping: list[Sentence] = []
    for path, sentences in zip(recipe.helpers, files, strict=True):
        own = _limited(list(filter(is_allowed, sentences)), recipe.helper_words)
        helping += own
        styled[treebank_of(path)] += own
    _drop_xpos(helping)  # each treebank has tags of its own
    corpus = Corpus(gold, dev, (), helping, Styles(styled, _HIDDEN_STYLES * recipe.universal))
    if recipe.universal:
        for sentence in chain(*corpus.parts()):
            _keep_universal(sentence)
    return corpus


def size(sentences: Sequence[Sentence]) -> int:
    return sum(map(len, sentences))


def sample[Item](items: Sequence[Item], share: float) -> list[Item]:
    """The same ones every time, in their order."""
    return list(compress(items, np.random.default_rng(0).random(len(items)) < share))


def _limited(sentences: list[Sentence], words: int | None) -> list[Sentence]:
    if words is None or (total := size(sentences)) <= words:
        return sentences
    return sample(sentences, words / total)


def _drop_xpos(sentences: list[Sentence]) -> None:
    for sentence in sentences:
        sentence.xpos = [UNKNOWN] * len(sentence)


def _keep_universal(sentence: Sentence) -> None:
    sentence.lemmas = sentence.xpos = [UNKNOWN] * len(sentence)
    sentence.deprels = [deprel.partition(":")[0] for deprel in sentence.deprels]
    sentence.feats = [
        "|".join(f for f in feats.split("|") if f.partition("=")[0] in UNIVERSAL_FEATURES)
        or UNKNOWN
        for feats in sentence.feats
    ]
