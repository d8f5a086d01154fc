"""Lists of word forms and their lemmas: a user's file, or one that a package brings."""

import csv
import gzip
from collections.abc import Callable, Container, Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import NamedTuple

import msgspec

from udserve.errors import InputError
from udserve.sentence import Sentence
from udserve_trainer.data.lemmas import lemmatized
from udserve_trainer.data.treebank import read_treebanks
from udserve_trainer.text_files import read_lines

_SPACY_TAGS = ("adj", "adp", "adv", "aux", "det", "noun", "num", "pron", "verb")
_OPENCORPORA_TAGS = {
    **dict.fromkeys(("Name", "Surn", "Patr", "Geox", "Orgn", "Trad"), "PROPN"),
    **dict.fromkeys(("VERB", "INFN", "PRTF", "PRTS", "GRND"), "VERB"),
    **dict.fromkeys(("ADJF", "ADJS", "COMP"), "ADJ"),
    "NOUN": "NOUN",
    "ADVB": "ADV",
    "NUMR": "NUM",
    "NPRO": "PRON",
}


class Entry(NamedTuple):
    form: str
    lemma: str
    upos: str = ""  # if the dictionary says


def read_dictionary(
    name: str, data: Path, is_allowed: Callable[[Sentence], bool]
) -> Iterator[Entry]:
    """`PACKAGE:LANGUAGE`, or the path of a list or of a treebank."""
    if ".conllu" in Path(name).suffixes:
        words = lemmatized(list(filter(is_allowed, *read_treebanks([data / name]))))
        return (Entry(form, lemma, upos) for upos, form, lemma in words if upos != "PROPN")
    package, _, language = name.partition(":")
    if package not in _PACKAGES:
        return _from_file(data / name)
    package_file(package, "")
    return _PACKAGES[package](language)


def _from_file(path: Path) -> Iterator[Entry]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        fields = [field.strip() for field in line.rstrip().split("\t")]
        if len(fields) not in (2, 3) or not all(fields) or not all(map(str.isupper, fields[2:])):
            raise InputError(
                f"{path}: line {number}: expected a form, a lemma and perhaps a UPOS, between tabs"
            )
        yield Entry(*fields)


def _from_simplemma(language: str) -> Iterator[Entry]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    try:
        pairs = DefaultDictionaryFactory().get_dictionary(language)
    except ValueError as error:
        raise InputError(f"simplemma: {error}") from None
    return (Entry(*pair) for pair in pairs.items())


def _from_spacy(language: str) -> Iterator[Entry]:
    stem = f"spacy_lookups_data/data/{language}_lemma_lookup"
    tagged = {
        tag.upper(): package_file("spacy-lookups-data", f"{stem}_{tag}.json.gz")
        for tag in _SPACY_TAGS
    }
    tables = {tag: path for tag, path in tagged.items() if path.exists()}
    for tag, path in (
        tables or {"": package_file("spacy-lookups-data", f"{stem}.json.gz")}
    ).items():
        for form, lemma in msgspec.json.decode(gzip.decompress(path.read_bytes())).items():
            yield Entry(form, lemma, tag)


def _from_lemminflect(_: str) -> Iterator[Entry]:
    path = package_file("lemminflect", "lemminflect/resources/lemma_lu.csv.gz")
    for form, tag, lemmas in csv.reader(read_lines(path)):
        for lemma in lemmas.split("/"):
            yield Entry(form, lemma, tag.upper())


def _from_pymorphy(language: str) -> Iterator[Entry]:
    from pymorphy3 import MorphAnalyzer

    @cache
    def upos_of(tag: Container[str]) -> str:
        tags = (upos for mark, upos in _OPENCORPORA_TAGS.items() if mark in tag)
        return "" if "Abbr" in tag else next(tags, "X")

    for form, tag, lemma, *_ in MorphAnalyzer(lang=language).dictionary.iter_known_words():
        if upos := upos_of(tag):
            yield Entry(form, lemma.title() if upos == "PROPN" else lemma, upos)


def package_file(package: str, name: str) -> Path:
    try:
        return Path(str(distribution(package).locate_file(name)))
    except PackageNotFoundError:
        raise InputError(f"{package} is missing; install udserve's `lexicons` extra") from None


_PACKAGES: dict[str, Callable[[str], Iterator[Entry]]] = {
    "simplemma": _from_simplemma,
    "spacy-lookups-data": _from_spacy,
    "lemminflect": _from_lemminflect,
    "pymorphy3": _from_pymorphy,
}
