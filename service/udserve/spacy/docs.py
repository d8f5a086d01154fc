"""Sentences as a spaCy `Doc`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, MORPH, POS, TAG
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Span, Token
from spacy.vocab import Vocab

from udserve.sentence import UNKNOWN, Sentence, Word

_WORDS = "udserve.words"  # in `user_data`: those of each multi-word token, by its offset
_BEFORE_NOUNS = frozenset(("det", "amod", "nummod", "compound", "flat", "clf", "nmod:poss"))
_Row = tuple[int, int, str, str, str, str, str, int]  # span, lemma, tags, relation, and head's row


class _Hashes(dict[str, int]):
    def __init__(self, add: Any, known: dict[str, int]) -> None:
        super().__init__(known)
        self._add = add

    def __missing__(self, text: str) -> int:
        self[text] = number = int(self._add(text))
        return number


class DocMaker:
    def __init__(self, vocab: Vocab) -> None:
        self._vocab, add = vocab, vocab.strings.add
        self._upos = _Hashes(lambda _: IDS["X"], {name: int(tag) for name, tag in IDS.items()})
        self._labels = _Hashes(add, {UNKNOWN: 0})
        self._feats = _Hashes(vocab.morphology.add, {})

    def __reduce__(self) -> tuple[type, tuple[Vocab]]:
        return DocMaker, (self._vocab,)

    def __call__(self, text: str, sentences: Iterable[Sentence]) -> Doc:
        rows: list[_Row] = []
        multiwords: dict[tuple[str, int], Any] = {}
        for sentence in sentences:
            rows += _rows(sentence, len(rows), multiwords)
        rows, spaces = _with_whitespace(text, rows)
        doc = Doc(
            self._vocab, [text[row[0] : row[1]] for row in rows], spaces, user_data=multiwords
        )
        if rows:
            _, _, lemmas, upos, xpos, feats, relations, heads = zip(*rows, strict=True)
            columns = [
                list(map(self._vocab.strings.add, lemmas)),
                list(map(self._upos.__getitem__, upos)),
                list(map(self._labels.__getitem__, xpos)),
                list(map(self._labels.__getitem__, relations)),
                (np.array(heads) - np.arange(len(rows))).astype(np.uint64),
                list(map(self._feats.__getitem__, feats)),
            ]
            doc.from_array([LEMMA, POS, TAG, DEP, HEAD, MORPH], np.array(columns, np.uint64).T)
        return doc


def _rows(sentence: Sentence, first: int, multiwords: dict[tuple[str, int], Any]) -> list[_Row]:
    """A multi-word token that does not spell out its words has the row of its highest one."""
    starts, ends = list(sentence.starts or ()), list(sentence.ends or ())
    shown = list(range(len(sentence)))  # for each word, the one that stands for it
    for token in sentence.multiwords:
        own = range(token.first - 1, token.last)
        if starts[own[0]] is None:
            top = min(own, key=lambda word: _depth(sentence, word))
            starts[top], ends[top], shown[own.start : own.stop] = (
                token.start,
                token.end,
                [top] * len(own),
            )
            multiwords[_WORDS, token.start or 0] = list(sentence.word_rows())[own.start : own.stop]
    words = list(dict.fromkeys(shown))
    rows = {word: row for row, word in enumerate(words, first)}
    heads = [rows[shown[head - 1 if head else word]] for word, head in enumerate(sentence.heads)]
    pairs = zip(sentence.heads, sentence.deprels, strict=True)
    relations = [deprel if head else "ROOT" for head, deprel in pairs]
    tags = sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats
    every: list[Any] = list(zip(starts, ends, *tags, relations, heads, strict=True))
    return every if len(words) == len(every) else [every[word] for word in words]


def _depth(sentence: Sentence, word: int) -> int:
    depth = 0
    while (word := sentence.heads[word] - 1) >= 0:
        depth += 1
    return depth


def _with_whitespace(text: str, rows: list[_Row]) -> tuple[list[_Row], list[bool]]:
    """spaCy makes a token of any gap but a single space. It hangs on the token before it."""
    ends, starts = [0, *(row[1] for row in rows)], [*(row[0] for row in rows), len(text)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    if not gaps[0] and {"", " "}.issuperset(gaps):
        return rows, list(map(bool, gaps[1:]))
    result: list[_Row] = []
    spaces, places = [], []
    for at, (gap, end) in enumerate(zip(gaps, ends, strict=True)):
        if at:
            places.append(len(result))
            result.append(rows[at - 1])
            spaces.append(gap.startswith(" "))
        if rest := gap.removeprefix(" " if at else ""):
            span = end + len(gap) - len(rest), end + len(gap)
            relation = "dep" if rows else "ROOT"
            result.append((*span, rest, "SPACE", "_SP", UNKNOWN, relation, max(at - 1, 0)))
            spaces.append(False)
    return [(*row[:7], places[row[7]] if rows else 0) for row in result], spaces


def words_of(token: Token) -> list[Word]:
    """The ids and heads count the words of the sentence, as in CoNLL-U."""
    if rows := token.doc.user_data.get((_WORDS, token.idx)):
        return list(map(Word._make, rows))
    if token.pos_ == "SPACE":
        return []
    ids, count = {}, 0
    for each in token.sent:
        own = each.doc.user_data.get((_WORDS, each.idx), ())
        place = next((at for at, row in enumerate(own) if row[7] == each.dep_), 0)
        ids[each.i], count = count + place + 1, count + (len(own) or each.pos_ != "SPACE")
    head, deprel = (0, "root") if token.dep_ == "ROOT" else (ids[token.head.i], token.dep_)
    tags = token.lemma_, token.pos_, token.tag_ or None, token.morph.to_dict()
    return [Word(ids[token.i], token.text, *tags, head, deprel, token.idx, token.idx + len(token))]


def noun_chunks(span: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """A noun or pronoun, with the modifiers before it and the rest of its name."""
    label, done = span.doc.vocab.strings.add("NP"), 0
    for token in span:
        if token.pos_ in ("NOUN", "PROPN", "PRON") and not _modifies(token):
            edges = [child.left_edge.i for child in token.lefts if _modifies(child)]
            names = [child.i for child in token.rights if child.dep_.startswith("flat")]
            if (start := min(edges, default=token.i)) >= done:
                done = max(names, default=token.i) + 1
                yield start, done, label


def _modifies(token: Token) -> bool:
    return token.dep_ in _BEFORE_NOUNS or token.dep_.partition(":")[0] in _BEFORE_NOUNS


Token.set_extension("words", getter=words_of, force=True)
