"""Finds abbreviations by what follows their full stops, after Kiss and Strunk (2006)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from udserve.arrays import bounds_of
from udserve.segmentation.guards import ALWAYS, find_guards
from udserve.segmentation.stops import OPENERS, STOP, Stops, word_before
from udserve.sentence import Sentence
from udserve.store.abbreviations import Abbreviations, spelling_of
from udserve.text.characters import describe
from udserve_trainer.data.units import spell, units

_WORD = re.compile(r"\w[\w.]*\w|\w")
_LONGEST = 7  # letters
_STARTERS = 300
_MOSTLY = 0.6  # of an abbreviation's occurrences have a full stop
_MOST_MISTAKES = 0.1  # of the sentence ends that punctuation would force on the treebank


@dataclass
class _Usage:
    """How often a word has a full stop, and then how often each thing follows."""

    stops: int = 0
    continued: int = 0  # a small letter, a digit or a comma
    ended: int = 0  # a starter, or the end of the paragraph


def learn_abbreviations(
    gold: Sequence[Sentence], paragraphs: Iterable[str], listed: Iterable[str] = ()
) -> Abbreviations | None:
    """None if the treebank's sentences run on across full stops.

    The `listed` ones are believed unless the text has them as words, or at the ends of sentences.
    """
    sentences = [spell(units(sentence)) for sentence in gold]
    lines = [*sentences, *paragraphs]
    counts = Counter(word for line in lines for word in _WORD.findall(line))
    starters = _starters(lines, counts)
    usage = _usage(lines, starters)
    totals = Counter[str]()
    for word, count in counts.items():
        totals[spelling_of(word)] += count

    possible, certain = set(), set()
    for word, own in usage.items():
        usual = own.stops >= 0.5 * totals[word]
        if own.continued > 0.2 * own.stops or (usual and own.ended < 0.5 * own.stops):
            possible.add(word.lower())
        if _is_certain(word, own, totals[word]):
            certain.add(word)
    for spellings in _in_both_cases(listed):
        seen = [usage.get(word, _Usage()) for word in spellings]
        stops = sum(own.stops for own in seen)
        if stops >= _MOSTLY * sum(totals[word] for word in spellings):
            possible.update(map(str.lower, spellings))
            if sum(own.ended for own in seen) <= 0.3 * stops:
                certain |= spellings
    learnt = Abbreviations(
        possible=sorted(possible),
        certain=sorted(certain),
        starters=sorted(starters),
        attached=_attached(gold, certain),
    )
    return learnt if _suits(Stops(learnt, map(str.lower, counts)), sentences) else None


def _in_both_cases(listed: Iterable[str]) -> Iterator[set[str]]:
    for word in (each.strip().removesuffix(".") for each in listed):
        if _WORD.fullmatch(word) and word[0].isalpha():
            yield {word, word[0].upper() + word[1:]}


def _starters(lines: list[str], counts: Counter[str]) -> set[str]:
    firsts = Counter(word[0] for line in lines if (word := _WORD.match(line.lstrip(OPENERS))))
    small = (word for word, _ in firsts.most_common() if counts[word.lower()] > counts[word] / 2)
    return set([word for word in small if word[0].isupper()][:_STARTERS])


def _usage(lines: list[str], starters: set[str]) -> dict[str, _Usage]:
    usage: dict[str, _Usage] = defaultdict(_Usage)
    for line in lines:
        for stop in STOP.finditer(line):
            marks, _, space, following = stop.groups()
            word = word_before(line, stop.start())
            inside = following.isalnum() and not space
            if marks == "." and not inside and len(word) <= _LONGEST and _WORD.fullmatch(word):
                own = usage[spelling_of(word)]
                own.stops += 1
                own.ended += stop.end() + len(space) == len(line) or following in starters
                own.continued += bool(following) and (
                    following[0].islower() or not following[0].isalpha()
                )
    return usage


def _is_certain(word: str, own: _Usage, total: int) -> bool:
    if word[0].isdigit():  # an ordinal
        return own.stops >= 20 and own.ended < 0.15 * own.stops
    if own.stops < _MOSTLY * total or own.ended > 0.1 * own.stops:
        return False
    has_case = word.lower() != word.upper()
    return has_case and (own.continued + own.stops >= 4 or (own.continued > 0 and len(word) <= 4))


def _attached(gold: Sequence[Sentence], certain: set[str]) -> list[str]:
    """As the treebank has each, or else most of its kind."""
    votes = Counter[str | bool]()
    for sentence in gold:
        for form, following in zip(sentence.forms[:-1], sentence.forms[1:-1], strict=False):
            word = spelling_of(form.removesuffix("."))
            if word in certain and (form[-1] == "." or following == "."):
                for key in (word, word[0].isdigit()):
                    votes[key] += 1 if form[-1] == "." else -1
    return sorted(word for word in certain if (votes[word] or votes[word[0].isdigit()]) > 0)


def _suits(stops: Stops, sentences: list[str]) -> bool:
    text = "".join(sentences)
    guards = find_guards(text, describe(text).kinds)
    stops.mark(text, guards)
    ends = bounds_of(map(len, sentences))[:-1] + [len(each.rstrip()) for each in sentences]
    forced = np.flatnonzero(guards.sentence == ALWAYS)
    return bool(len(np.setdiff1d(forced, ends)) <= _MOST_MISTAKES * len(forced))
