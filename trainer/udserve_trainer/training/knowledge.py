"""What a model knows of its language outside its networks."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from udserve.sentence import Sentence
from udserve.store.abbreviations import ABBREVIATIONS, Abbreviations
from udserve.store.clitics import CLITICS, Clitics
from udserve.store.grammar import GRAMMAR, Grammar
from udserve.store.lexicon import LEXICON, Lexicon
from udserve.store.morphemes import MORPHEMES, Morphemes
from udserve.store.vocabularies import Labels
from udserve.store.word_list import WORD_LIST, WordList
from udserve_trainer.data.abbreviations import learn_abbreviations
from udserve_trainer.data.clitics import learn_clitics
from udserve_trainer.data.corpus import Corpus, overlap_test, read_portions
from udserve_trainer.data.dictionaries import read_dictionary
from udserve_trainer.data.grammar import find_grammar
from udserve_trainer.data.lexicon import build_lexicon, extend_lexicon
from udserve_trainer.data.morphemes import learn_morphemes
from udserve_trainer.data.word_lists import read_word_list
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.text_files import read_lines


class Knowledge(NamedTuple):
    lexicon: Lexicon | None
    grammar: Grammar | None
    abbreviations: Abbreviations | None
    clitics: Clitics | None
    word_list: WordList | None
    morphemes: Morphemes | None

    def write(self, folder: Path) -> None:
        for part in self:
            if part is not None:
                part.write(folder)


def make_lexicon(recipe: Recipe, data: Path, corpus: Corpus, base: Path | None) -> Lexicon | None:
    """`base` is the folder of a model of this language that is being fine-tuned."""
    old = Lexicon.read(base) if base and (base / LEXICON).exists() else None
    is_allowed = overlap_test(recipe, data)
    treebanks, new = (corpus.gold, corpus.helping), None
    if recipe.lexicon:
        lists = [read_dictionary(each.path, data, is_allowed) for each in recipe.lexicon]
        new = build_lexicon(chain(*lists), treebanks)
    return extend_lexicon(old, new or build_lexicon((), treebanks)) if old else new


def make_grammar(
    recipe: Recipe, labels: Labels, root_label: str, corpus: Corpus, base: Path | None
) -> Grammar | None:
    if base and not (base / GRAMMAR).exists():
        return None
    return find_grammar(
        recipe.language, labels, root_label, corpus.gold, Grammar.read(base) if base else None
    )


def make_abbreviations(
    recipe: Recipe, data: Path, corpus: Corpus, base: Path | None
) -> Abbreviations | None:
    texts = recipe.distillation.text if recipe.distillation else []
    paragraphs = (line.strip() for text in texts for line in read_lines(data / text.path))
    listed = chain(*(read_word_list(each.path, data) for each in recipe.abbreviations))
    new = learn_abbreviations(corpus.gold, paragraphs, listed)
    if base is None or new is None:
        return new
    if not (base / ABBREVIATIONS).exists():  # a few sentences cannot speak for all the base's words
        return None
    lists = zip(astuple(Abbreviations.read(base)), astuple(new), strict=True)
    return Abbreviations(*(sorted({*old, *own}) for old, own in lists))


def make_clitics(corpus: Corpus, lexicon: Lexicon, base: Path | None) -> Clitics | None:
    if base and (base / CLITICS).exists():
        return Clitics.read(base)
    return learn_clitics(corpus.gold, corpus.helping, lexicon)


def make_word_list(recipe: Recipe, data: Path, base: Path | None) -> WordList | None:
    if recipe.word_lists:
        return WordList.of(chain(*(read_word_list(each.path, data) for each in recipe.word_lists)))
    return WordList.read(base) if base and (base / WORD_LIST).exists() else None


def make_morphemes(
    recipe: Recipe, data: Path, corpus: Corpus, base: Path | None
) -> Morphemes | None:
    if base:  # a few sentences cannot speak for all the base's words
        return Morphemes.read(base) if (base / MORPHEMES).exists() else None

    def helping() -> Iterator[Sentence]:  # the corpus has dropped their XPOS
        yield from filter(overlap_test(recipe, data), chain(*read_portions(recipe.helpers, data)))

    return learn_morphemes(corpus.gold, helping())
