"""A passage in the other ways that people might have typed it."""

from itertools import chain, pairwise

import numpy as np
import regex

from udserve.text.characters import UNSPACED_PATTERN
from udserve_trainer.data.units import Unit

Passage = list[list[Unit]]  # its sentences
# Shares of passages.
_LOWER, _UPPER, _TITLE = 0.04, 0.015, 0.015
_QUOTED, _DASHED, _NUMBERED = 0.05, 0.02, 0.03
_OTHER_MARKS = 0.06
_TYPESET = 0.7  # of the passages that have a space after every token
_CLOSING = regex.compile(
    r"[\p{Pe}\p{Pf}\p{Terminal_Punctuation}%\u2026]+|n['\u2019]t|['\u2019]\p{Ll}{1,2}"
)
_UNSPACED = regex.compile(UNSPACED_PATTERN)
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}\xa1\xbf]|\p{L}{1,7}['\u2019]")
_QUOTES = '""', "“”", "“”", "„“", "„”", "«»", "«»", "»«", "‘’", "()"
_UNSPACED_QUOTES = "“”", "「」"
_MARKS = {".": ("!", "?", "...", "…", "?!"), "。": ("！", "？", "……")}


def vary(passage: Passage, careless: float, random: np.random.Generator) -> Passage:
    """Hide the easy cues now and then, so that the network has to learn the others."""
    typing, casing, spacing, marks, framing = random.random(5)
    if spacing < _TYPESET and all(unit.space_after for unit in chain(*passage) if unit.ends_token):
        passage = list(map(typeset, passage))
    if marks < _OTHER_MARKS:
        for sentence in passage:
            if others := _MARKS.get(sentence[-1].text):
                sentence[-1] = sentence[-1]._replace(text=others[random.integers(len(others))])
    if framing < _QUOTED:
        passage = [_quoted(each, random) if random.random() < 0.6 else each for each in passage]
    elif framing < _QUOTED + _DASHED:
        dash = _mark("—–-•"[random.integers(4)], True)
        passage = [[dash, *sentence] for sentence in passage]
    elif framing < _QUOTED + _DASHED + _NUMBERED:
        passage = _numbered(passage, random)
    if typing < careless:
        for sentence in passage:
            if len(sentence) > 1 and sentence[-1].text == "." and random.random() < 0.6:
                stop = sentence.pop()
                sentence[-1] = sentence[-1]._replace(space_after=stop.space_after, ends_token=True)
            if random.random() < 0.3:
                sentence[0] = sentence[0]._replace(text=sentence[0].text.lower())
    if casing < _LOWER + _UPPER:
        recase = str.lower if casing < _LOWER else str.upper
        return [[unit._replace(text=recase(unit.text)) for unit in part] for part in passage]
    if casing < _LOWER + _UPPER + _TITLE:
        return list(map(_titled, passage))
    return passage


def typeset(sentence: list[Unit]) -> list[Unit]:
    """Close up punctuation as writers do, for treebanks that have lost the original spacing."""
    result, quoted = [], False
    for unit, following in pairwise(sentence):
        quoted ^= unit.text == '"'
        quote = quoted and '"' in (unit.text, following.text)
        unspaced = _UNSPACED.search(unit.text[-1:] + following.text[:1])
        if quote or unspaced or _OPENING.fullmatch(unit.text) or _CLOSING.fullmatch(following.text):
            unit = unit._replace(space_after=False)
        result.append(unit)
    return [*result, sentence[-1]]


def _mark(text: str, space_after: bool, upos: str = "PUNCT") -> Unit:
    return Unit(text, space_after, True, False, upos)


def _quoted(sentence: list[Unit], random: np.random.Generator) -> list[Unit]:
    *inner, last = sentence
    if last.text not in ".!?。！？":
        return sentence
    styles = _QUOTES if last.text.isascii() else _UNSPACED_QUOTES
    opener, closer = tuple(styles[random.integers(len(styles))])
    spaced = opener == "«" and random.random() < 0.4  # as in French
    last, after = last._replace(space_after=spaced), last.space_after
    return [_mark(opener, spaced), *inner, last, _mark(closer, after)]


def _numbered(passage: Passage, random: np.random.Generator) -> Passage:
    first, mark = int(random.integers(1, 6)), _mark(".)"[random.integers(2)], True)
    return [[_mark(str(at), False, "NUM"), mark, *each] for at, each in enumerate(passage, first)]


def _titled(sentence: list[Unit]) -> list[Unit]:
    spaced = [True, *(unit.space_after for unit in sentence)]
    return [
        unit._replace(text=unit.text[0].upper() + unit.text[1:]) if after_space else unit
        for unit, after_space in zip(sentence, spaced, strict=False)
    ]
