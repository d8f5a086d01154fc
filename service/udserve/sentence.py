"""The data model. A sentence is its CoNLL-U columns; words and tokens are views made on demand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

from conllu.parser import parse_dict_value

UNKNOWN = "_"
NO_HEAD = -1


class Word(NamedTuple):
    """A syntactic word. What is not known is None; offsets count code points of the input."""

    id: int
    form: str
    lemma: str | None
    upos: str | None
    xpos: str | None
    feats: dict[str, str] | None
    head: int | None
    deprel: str | None
    start: int | None
    end: int | None


class Token(NamedTuple):
    """A surface token and the ids of its words."""

    form: str
    start: int | None
    end: int | None
    words: list[int]


class Multiword(NamedTuple):
    """The range line of a token that has several words."""

    first: int
    last: int
    form: str
    misc: str = UNKNOWN
    annotation: str = "\t".join(UNKNOWN * 7)  # LEMMA to DEPS, as the caller gave them
    start: int | None = None
    end: int | None = None


class EmptyNode(NamedTuple):
    after: int  # id of the word that it follows
    line: str


@dataclass(slots=True)
class Sentence:
    """Parallel lists, one item a word, holding `UNKNOWN` or `NO_HEAD` where nothing is known."""

    forms: list[str]
    lemmas: list[str]
    upos: list[str]
    xpos: list[str]
    feats: list[str]
    heads: list[int]
    deprels: list[str]
    deps: list[str]
    misc: list[str]
    multiwords: list[Multiword] = field(default_factory=list)
    empty_nodes: list[EmptyNode] = field(default_factory=list)
    # None for a sentence that we found ourselves: the writer then makes up its comments.
    comments: list[str] | None = None
    text: str | None = None
    starts: Sequence[int | None] | None = None
    ends: Sequence[int | None] | None = None
    confidence: dict[str, list[float]] | None = None  # on request: for "upos" and for "head"
    opens_paragraph: bool = False
    line: int = 0  # where a sentence that the caller marked began, for messages

    @classmethod
    def of_forms(cls, forms: list[str]) -> Self:
        blank = [UNKNOWN] * len(forms)
        heads = [NO_HEAD] * len(forms)
        return cls(
            forms, blank[:], blank[:], blank[:], blank[:], heads, blank[:], blank[:], blank[:]
        )

    def __len__(self) -> int:
        return len(self.forms)

    @property
    def words(self) -> list[Word]:
        return [
            word if word.feats is None else word._replace(feats=dict(word.feats))
            for word in map(Word._make, self.word_rows())
        ]

    @property
    def tokens(self) -> list[Token]:
        return list(map(Token._make, self.token_rows()))

    def word_rows(self) -> Iterator[tuple[Any, ...]]:
        """The fields of each `Word` as a plain tuple. Equal features share one dict."""
        # In a tagged word, `_` says that there are no features, and `_` can be a lemma of itself.
        tagged = [upos != UNKNOWN for upos in self.upos]
        return zip(
            range(1, len(self) + 1),
            self.forms,
            [
                lemma if lemma != UNKNOWN or (known and form == lemma) else None
                for lemma, form, known in zip(self.lemmas, self.forms, tagged, strict=True)
            ],
            _known(self.upos),
            _known(self.xpos),
            [
                shared_attributes(feats) if known or feats != UNKNOWN else None
                for feats, known in zip(self.feats, tagged, strict=True)
            ],
            [None if head == NO_HEAD else head for head in self.heads],
            _known(self.deprels),
            *self._offsets(),
            strict=True,
        )

    def token_rows(self) -> list[tuple[str, int | None, int | None, list[int]]]:
        """The fields of each `Token` as a plain tuple."""
        starts, ends = self._offsets()
        ids = [[word] for word in range(1, len(self) + 1)]
        rows = list(zip(self.forms, starts, ends, ids, strict=True))
        for first, last, form, _, _, start, end in reversed(self.multiwords):
            rows[first - 1 : last] = [(form, start, end, list(range(first, last + 1)))]
        return rows

    def token_misc(self) -> list[tuple[str, dict[str, str]]]:
        """Each token's form and MISC attributes."""
        rows = list(zip(self.forms, self.misc, strict=True))
        for token in reversed(self.multiwords):
            rows[token.first - 1 : token.last] = [(token.form, token.misc)]
        return [(form, attributes(misc)) for form, misc in rows]

    def comment(self, key: str) -> str | None:
        """The value of the comment `# key = value`."""
        for line in self.comments or ():
            name, equals, value = line[1:].partition("=")
            if equals and name.strip() == key:
                return value.strip()
        return None

    def _offsets(self) -> tuple[Sequence[int | None], Sequence[int | None]]:
        if self.starts is None or self.ends is None:
            return [None] * len(self), [None] * len(self)
        return self.starts, self.ends


def _known(column: list[str]) -> list[str | None]:
    return [None if value == UNKNOWN else value for value in column]


def attributes(column: str) -> dict[str, str]:
    """FEATS or MISC."""
    if column == UNKNOWN:
        return {}
    return {name: value or "" for name, value in (parse_dict_value(column) or {}).items()}


shared_attributes = lru_cache(maxsize=4096)(attributes)
