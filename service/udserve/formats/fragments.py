"""Workers turn sentences into fragments of output, and one writer strings those together.

So the work per word is done in parallel, and only numbering and framing are left to do in order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self

import regex

from udserve.errors import UdserveError
from udserve.formats.columns import Columns
from udserve.formats.documents import DocumentId
from udserve.formats.pieces import Piece
from udserve.sentence import Sentence

# Stands for a sentence's number. It encodes to a byte that UTF-8 never uses, so no text has it.
NUMBER, _PARAGRAPH = "\udcff", "\udcfe"
PLAIN_TEXT = "text/plain; charset=utf-8"
_NEWDOC = regex.compile(r"#\s*+newdoc(?:\s++id\s*+=(.*))?\s*+")


class Fragment(NamedTuple):
    """Consecutive sentences of one document."""

    payload: bytes = b""
    opens_document: bool = False
    document_id: DocumentId = None
    has_own_comments: bool = False
    ends_output: bool = False  # its document does
    closes_document: bool = False  # as the caller gave it; CoNLL-U may have others inside
    meta: bytes = b""
    model: str = ""  # the document's own
    fault: UdserveError | None = None  # why there are none, and the document ends here
    skipped: Sequence[UdserveError] = ()  # the faults of sentences that were left out

    @classmethod
    def of(cls, piece: Piece, fault: UdserveError | None = None) -> Self:
        model = piece.folder.name if piece.folder else ""
        own = piece.opens_document, piece.document_id, piece.format.startswith("conllu")
        return cls(b"", *own, piece.ends_output, piece.closes_document, piece.meta, model, fault)


class Heading(NamedTuple):
    """What a writer has to know before the first fragment."""

    model: str
    columns: Columns | None = None  # without them, a table has those of its first document


class Writer(Protocol):
    def add(self, fragment: Fragment) -> bytes: ...

    def finish(self) -> bytes: ...


def write(writer: Writer, fragments: Iterable[Fragment], last: bool = True) -> Iterator[bytes]:
    """The output, up to the first fault. `last` says that no more fragments will follow."""
    for fragment in fragments:
        if fragment.fault:
            raise fragment.fault
        yield writer.add(fragment)
    if last:
        yield writer.finish()


class Format(NamedTuple):
    render: Callable[[Sequence[Sentence]], bytes]
    writer: Callable[[Heading], Writer]
    media_type: str = PLAIN_TEXT
    suffix: str = ".txt"

    def fragments(self, piece: Piece, sentences: list[Sentence]) -> Iterator[Fragment]:
        """CoNLL-U input can hold several documents; anything else makes one fragment."""
        start, fragment = 0, Fragment.of(piece)
        for index, sentence in enumerate(sentences if fragment.has_own_comments else ()):
            comments = sentence.comments if sentence.opens_paragraph else None
            if match := next(filter(None, map(_NEWDOC.fullmatch, comments or ())), None):
                if index:
                    payload = self.render(sentences[start:index])
                    yield fragment._replace(payload=payload, closes_document=False)
                start, name = index, match[1] and match[1].strip()
                fragment = fragment._replace(opens_document=True, document_id=name)
        yield fragment._replace(payload=self.render(sentences[start:]))


def marked(sentence: Sentence) -> str:
    """It opens a sentence's part of a payload, for `Numbering` to find."""
    return NUMBER + _PARAGRAPH * sentence.opens_paragraph


class Numbering:
    """Counts from 1: the documents, and in each its paragraphs and its sentences."""

    def __init__(self) -> None:
        self.documents = self.paragraphs = self.sentences = 0

    def open(self, fragment: Fragment) -> DocumentId:
        """The new document's id, or else its number."""
        self.documents, self.paragraphs, self.sentences = self.documents + 1, 0, 0
        return self.documents if fragment.document_id is None else fragment.document_id

    def parts(self, fragment: Fragment) -> Iterator[tuple[bytes, bool]]:
        """Each sentence once it is counted, and whether it opens a paragraph."""
        for part in fragment.payload.split(b"\xff")[1:]:
            opens_paragraph = part.startswith(b"\xfe") or not self.paragraphs
            self.paragraphs, self.sentences = self.paragraphs + opens_paragraph, self.sentences + 1
            yield part.removeprefix(b"\xfe"), opens_paragraph


def each_sentence(spell: Callable[[Sentence], str]) -> Callable[[Sequence[Sentence]], bytes]:
    return lambda sentences: "".join(map(spell, sentences)).encode("utf-8", "surrogateescape")


class TextWriter:
    """Fills in the sentences' numbers."""

    def __init__(self, opening: bytes = b"", closing: bytes = b"", trim: bytes = b"") -> None:
        """`trim` is a separator that the very first sentence does without."""
        self._opening, self._closing, self._trim = opening, closing, trim
        self._count = 0

    def add(self, fragment: Fragment) -> bytes:
        if not fragment.payload:
            return b""
        first, *others = fragment.payload.split(b"\xff")
        parts = [self._opening, first.removeprefix(self._trim)]
        parts += [b"%d%b" % pair for pair in enumerate(others, self._count + 1)]
        self._opening = self._trim = b""
        self._count += len(others)
        return b"".join(parts)

    def finish(self) -> bytes:
        return self._opening + self._closing
