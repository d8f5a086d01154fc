"""Output formats. Workers turn sentences into fragments, and one writer strings those together.

So the per-word work is done in parallel, and only numbering and framing are left to do in order.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import orjson
import regex

from udserve.document import Sentence
from udserve.formats import conllu
from udserve.formats.pieces import DocumentId, Piece
from udserve.segmentation.normalization import nfc
from udserve.segmentation.whitespace import code_units

_NEWDOC = regex.compile(r"#\s*newdoc(?:\s+id\s*=\s*(.*?))?\s*")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]")
_NUMBER = "\udcff"  # encodes to a byte that UTF-8 never uses, so no text can imitate it


class Fragment(NamedTuple):
    """Consecutive sentences of one document."""

    payload: bytes
    opens_document: bool
    document_id: DocumentId
    has_own_comments: bool


class Writer(Protocol):
    @property
    def media_type(self) -> str: ...

    def add(self, fragment: Fragment) -> bytes: ...

    def finish(self) -> bytes: ...


class Format(Writer, Protocol):
    def __init__(self, model: str) -> None: ...

    @staticmethod
    def render(sentences: Sequence[Sentence]) -> bytes: ...


def fragments(writer: type[Format], piece: Piece, sentences: list[Sentence]) -> Iterator[Fragment]:
    """CoNLL-U input can hold several documents; anything else makes one fragment."""
    start, opens, name = 0, piece.opens_document, piece.document_id
    given = piece.format == "conllu"
    for index, sentence in enumerate(sentences if given else ()):
        if match := _newdoc(sentence.comments or ()):
            if index:
                yield Fragment(writer.render(sentences[start:index]), opens, name, given)
            start, opens, name = index, True, match[1]
    yield Fragment(writer.render(sentences[start:]), opens, name, given)


def _newdoc(comments: Iterable[str]) -> "regex.Match[str] | None":
    return next(filter(None, (_NEWDOC.fullmatch(c) for c in comments if "newdoc" in c)), None)


class ConlluWriter:
    media_type = "text/plain; charset=utf-8"

    def __init__(self, model: str) -> None:
        self._count = 0
        self._newdoc = b""

    @staticmethod
    def render(sentences: Sequence[Sentence]) -> bytes:
        parts: list[str] = []
        for sentence in sentences:
            if sentence.comments is not None:
                parts += (comment + "\n" for comment in sentence.comments)
            else:
                if sentence.opens_paragraph:
                    parts.append("# newpar\n")
                parts.append(f"# sent_id = {_NUMBER}\n")
                if sentence.text is not None:
                    parts.append(f"# text = {sentence.text}\n")
            parts.append(conllu.word_lines(sentence))
        return "".join(parts).encode("utf-8", "surrogateescape")

    def add(self, fragment: Fragment) -> bytes:
        if fragment.has_own_comments:
            return fragment.payload
        if fragment.opens_document:
            name = "" if fragment.document_id is None else str(fragment.document_id)
            name = _UNPRINTABLE.sub(lambda match: code_units(match[0]), name)
            self._newdoc = nfc(f"# newdoc id = {name}\n" if name else "# newdoc\n").encode()
        if not fragment.payload:
            return b""
        first, *others = fragment.payload.split(b"\xff")
        numbered = [b"%d%b" % pair for pair in enumerate(others, self._count + 1)]
        newdoc, self._newdoc = self._newdoc, b""
        self._count += len(others)
        return b"".join([newdoc, first, *numbered])

    def finish(self) -> bytes:
        return b""


class JsonWriter:
    media_type = "application/json"

    def __init__(self, model: str) -> None:
        self._opening = b'{"model":%b,"documents":[' % orjson.dumps(model)
        self._closing = self._comma = b""

    @staticmethod
    def render(sentences: Sequence[Sentence]) -> bytes:
        return b",".join(orjson.dumps(_as_json(sentence)) for sentence in sentences)

    def add(self, fragment: Fragment) -> bytes:
        framing = b""
        if fragment.opens_document:
            name = orjson.dumps(fragment.document_id)
            framing = self._opening + b'{"id":%b,"sentences":[' % name
            self._opening, self._closing, self._comma = b"]},", b"]}", b""
        if fragment.payload:
            framing, self._comma = framing + self._comma, b","
        return framing + fragment.payload

    def finish(self) -> bytes:
        return (self._closing or self._opening) + b"]}\n"


def _as_json(sentence: Sentence) -> dict[str, object]:
    # Dict displays take half the time of `dict(zip(...))`, and this runs for every word.
    return {
        "text": sentence.text,
        "tokens": [
            {"form": form, "start": start, "end": end, "words": words}
            for form, start, end, words in sentence.token_rows()
        ],
        "words": [
            {
                "id": number,
                "form": form,
                "lemma": lemma,
                "upos": upos,
                "xpos": xpos,
                "feats": feats,
                "head": head,
                "deprel": deprel,
                "start": start,
                "end": end,
            }
            for number, form, lemma, upos, xpos, feats, head, deprel, start, end in (
                sentence.word_rows()
            )
        ],
    }


WRITERS: dict[str, type[Format]] = {"conllu": ConlluWriter, "json": JsonWriter}
