"""Learns the morphemes of a treebank whose lemmas and XPOS spell them out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import log
from os.path import commonprefix

from udserve.sentence import Sentence
from udserve.store.morphemes import EDGE, JOINT, Morphemes
from udserve_trainer.data.corpus import size

_LEAST_SHARE = 0.1  # of words that have several morphemes
_LONGEST_FUSION = 2  # letters
_RAREST_FUSION = 0.03  # of the times that its letters are written
_Row = tuple[str, ...]
_Counts = dict[str, Counter[str]]


def learn_morphemes(gold: Sequence[Sentence], helping: Iterable[Sentence]) -> Morphemes | None:
    own = list(_analyses(gold))
    if sum(len(parts) > 1 for _, parts, _ in own) <= _LEAST_SHARE * size(gold):
        return None
    tag_set = {tag for _, _, tags in own for tag in tags}
    words = own + [word for word in _analyses(helping) if tag_set.issuperset(word[2])]
    by_tag: _Counts = defaultdict(Counter)
    following: _Counts = defaultdict(Counter)
    fusions: _Counts = defaultdict(Counter)
    # Each distinct word counts once, since the words to be cut are the rare ones.
    for form, parts, tags in dict.fromkeys(words):
        for part, tag in zip(parts, tags, strict=True):
            by_tag[tag][part] += 1
        for tag, after in pairwise((EDGE, *tags, EDGE)):
            following[tag][after] += 1
        if fusion := _fusion(form, parts):
            fusions[fusion[0]][fusion[1]] += 1
    costs: dict[str, dict[str, int]] = defaultdict(dict)
    for tag, counts in by_tag.items():
        for part, cost in _costs(counts).items():
            costs[part][tag] = cost
    text = " ".join(dict.fromkeys(form for form, _, _ in words))
    usual = {  # the others are mostly typing errors
        written: {
            apart: _cost(count / counts.total())
            for apart, count in counts.items()
            if count >= _RAREST_FUSION * text.count(written) and (count > 1 or JOINT in apart)
        }
        for written, counts in fusions.items()
    }
    singles = {tag: list(counts.values()).count(1) for tag, counts in by_tag.items()}
    return Morphemes(
        costs,
        {tag: _cost(count / by_tag[tag].total()) for tag, count in singles.items() if count},
        {tag: _costs(counts) for tag, counts in following.items()},
        {written: own for written, own in usual.items() if own},
    )


def _analyses(sentences: Iterable[Sentence]) -> Iterator[tuple[str, _Row, _Row]]:
    for sentence in sentences:
        for form, lemma, xpos in zip(sentence.forms, sentence.lemmas, sentence.xpos, strict=True):
            parts, tags = tuple(lemma.split(JOINT)), tuple(xpos.split(JOINT))
            if len(parts) == len(tags) and all(parts + tags):
                yield form, parts, tags


def _fusion(form: str, parts: tuple[str, ...]) -> tuple[str, str] | None:
    """Where the form is not just its morphemes in a row: what it has there, and what they have."""
    plain = "".join(parts)
    if plain == form:
        return None
    start = min(len(commonprefix([form, plain])), len(form) - 1)  # noqa: RUF071 (not paths)
    kept = len(commonprefix([form[:start:-1], plain[:start:-1]]))  # noqa: RUF071
    places = [at for at, letter in enumerate(JOINT.join(parts)) if letter != JOINT]
    if start >= len(plain) or len(form) - kept - start > _LONGEST_FUSION:
        return None
    apart = JOINT.join(parts)[places[start] : places[len(plain) - kept - 1] + 1]
    return form[start : len(form) - kept], apart


def _costs(counts: Counter[str]) -> dict[str, int]:
    total = counts.total()
    return {key: _cost(count / total) for key, count in counts.items()}


def _cost(probability: float) -> int:
    return round(-10 * log(probability))
