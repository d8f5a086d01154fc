"""Cuts a stream of any size into bounded pieces that can be processed on their own."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, Self

import regex

from udserve.errors import InputError, UdserveError
from udserve.formats import word_lists
from udserve.formats.documents import Document, DocumentId
from udserve.formats.markup.anchors import Anchors
from udserve.formats.markup.extraction import Extraction
from udserve.options import RAW_FORMATS, InputFormat, Options, TokenizerOptions
from udserve.text.characters import UNSPACED_PATTERN
from udserve.text.decoding import chunks_of
from udserve.text.graphemes import GRAPHEME
from udserve.text.whitespace import GAP, LINE_BREAK, PARAGRAPH_BREAK, SPACE_PATTERN

PIECE_SIZE = 32_768  # characters
LONGEST_RUN = 262_144  # of one token, or of whitespace
LONGEST_BLOCK = 1_048_576  # of one sentence that the caller marked

# Where to cut a paragraph that is longer than a piece, from the surest sentence end down.
_SENTENCE_ENDS = [
    regex.compile(pattern)
    for pattern in (
        r"(?r)\s\p{Ll}{5,30}[.!?](?=\s+\p{Lu})|[\u3002\uff01\uff1f](?=\p{L})",
        r"(?r)\w{4}\p{Sentence_Terminal}[\"')\p{Pf}]?(?=\s+\P{Ll})",
        r"(?r)\p{Sentence_Terminal}[\"')\p{Pf}]?(?=\s)",
        r"(?r)\n",
        f"(?r){SPACE_PATTERN}",
    )
]
_SPACE = regex.compile(SPACE_PATTERN)
_SYMBOL = regex.compile(rf"(?r)[\p{{P}}\p{{S}}]|{UNSPACED_PATTERN}")
_URL = re.compile(r"://|www\.|\.[a-z]{2,4}/")
_LINE_END = re.compile(r"(?:\r\n?+|\n)(?=.)", re.DOTALL)
_BLANK_LINE = re.compile(rf"(?:\r\n?+|\n)[^\S\r\n]*+{_LINE_END.pattern}", re.DOTALL)


class Piece(NamedTuple):
    text: str = ""
    format: InputFormat | Literal["words"] = "text"
    document_id: DocumentId = None
    offset: int = 0  # of its first character in the document
    line: int = 1
    opens_document: bool = True
    opens_paragraph: bool = True
    closes_document: bool = False
    precedes_document: bool = False
    word_lists: Sequence[list[str]] = ()
    origin: str = ""
    ends_output: bool = False  # its document does
    meta: bytes = b""  # only in a document's first piece
    model: str = ""  # the document's own, as it was asked for
    folder: Path | None = None  # and as it was found
    anchors: Anchors | None = None  # if the text was taken out of markup
    fault: UdserveError | None = None  # why the document ends here

    def failing(self, fault: UdserveError) -> Self:
        return self._replace(text="", word_lists=(), closes_document=True, fault=fault)

    def located(self, error: UdserveError) -> UdserveError:
        """The error, with the document that it is in."""
        name = "" if self.document_id is None else f"{self.document_id}: "
        return type(error)(f"{self.origin}{'' if self.origin.endswith(name) else name}{error}")

    def size(self) -> int:
        """In characters."""
        return len(self.text) + len(self.meta) + sum(map(_size, self.word_lists))


def cut(documents: Iterable[Document], options: Options) -> Iterator[Piece]:
    """At least one piece for each document.

    A fault is a piece too, so that it reaches the output only after all that came before it.
    """
    last = None
    for piece in _pieces(documents, options):
        if last is not None:
            joined = piece.opens_document and not last.ends_output and not piece.fault
            yield last._replace(precedes_document=True) if joined else last
        last = piece
        if piece.fault and not options.skips_faults:
            break
    yield from [last] if last else ()


def _pieces(documents: Iterable[Document], options: Options) -> Iterator[Piece]:
    try:
        for document in documents:
            piece = first = Piece(
                format=document.format or options.input,
                document_id=document.id,
                origin=document.origin,
                ends_output=document.ends_output,
                meta=document.meta,
                model=document.model,
            )
            try:
                for piece in _cut_document(document, first, options):
                    yield piece
            except InputError as error:
                failed = piece if piece is first else _following(piece)
                yield failed.failing(InputError(f"{document.origin}{error}"))
    except InputError as error:
        yield Piece(fault=error)


def _following(piece: Piece) -> Piece:
    return piece._replace(opens_document=False, meta=b"", word_lists=())


def _cut_document(document: Document, first: Piece, options: Options) -> Iterable[Piece]:
    if document.fault:
        return [first.failing(document.fault)]
    if document.word_lists is not None:
        return _group_word_lists(document.word_lists, first._replace(format="words"))
    if first.format in RAW_FORMATS and not options.tokenizes:
        raise InputError("raw text needs the tokenizer; name another input format")
    if first.format not in ("html", "xml"):
        return _cut_chunks(document.chunks, first, options.tokenizer)
    text = Extraction(document.chunks, is_html=first.format == "html")
    return (
        piece._replace(anchors=text.take_anchors(piece.offset + len(piece.text)))
        for piece in _cut_chunks(text, first._replace(format="text"), options.tokenizer)
    )


def _group_word_lists(sentences: Iterable[object], piece: Piece) -> Iterator[Piece]:
    group: list[list[str]] = []
    size = 0
    for number, words in enumerate(sentences, 1):
        if size >= PIECE_SIZE // 2:
            yield piece._replace(word_lists=group)
            piece, group, size = _following(piece)._replace(opens_paragraph=False), [], 0
        group.append(word_lists.checked(words, number))
        size += _size(group[-1])
    yield piece._replace(word_lists=group, closes_document=True)


def _size(words: list[str]) -> int:
    return len(words) + sum(map(len, words))


def _cut_chunks(chunks: Iterable[str], rest: Piece, tokenizer: TokenizerOptions) -> Iterator[Piece]:
    for chunk in chain.from_iterable(map(chunks_of, chunks)):
        if not rest.text and not rest.offset and chunk.startswith("\ufeff"):
            chunk, rest = chunk[1:], rest._replace(offset=1)
        rest = rest._replace(text=rest.text + chunk)
        while len(rest.text) > PIECE_SIZE and (found := _find_cut(rest, tokenizer)):
            at, opens_paragraph = found
            text = rest.text[:at]
            yield rest._replace(text=text)
            rest = _following(rest)._replace(
                text=rest.text[at:],
                offset=rest.offset + at,
                line=rest.line + text.count("\n") + text.count("\r") - text.count("\r\n"),
                opens_paragraph=opens_paragraph or (rest.opens_paragraph and text.isspace()),
            )
    yield rest._replace(closes_document=True)


def _find_cut(rest: Piece, tokenizer: TokenizerOptions) -> tuple[int, bool] | None:
    """Where the first piece ends and whether a paragraph starts there; None until that is sure."""
    if rest.format == "text":
        return _cut_text(rest, tokenizer)
    boundary = _LINE_END if rest.format == "horizontal" else _BLANK_LINE
    if match := boundary.search(rest.text, PIECE_SIZE):
        return match.end(), False
    if len(rest.text) > PIECE_SIZE + LONGEST_BLOCK:
        line = rest.line + rest.text.count("\n", 0, PIECE_SIZE)
        raise InputError(
            f"line {line}: the sentence here is over {LONGEST_BLOCK:,} characters long"
        )
    return None


def _cut_text(rest: Piece, tokenizer: TokenizerOptions) -> tuple[int, bool] | None:
    """Measures from the paragraph's first character, so its cuts do not depend on its place."""
    text = rest.text
    start = _gap_end(text, 0)
    if start >= LONGEST_RUN:
        return LONGEST_RUN, bool(PARAGRAPH_BREAK.search(text, 0, LONGEST_RUN))
    limit = start + PIECE_SIZE
    if (reach := _gap_end(text, limit)) >= len(text):
        return None
    if breaks := [match.end() for match in PARAGRAPH_BREAK.finditer(text, start, reach)]:
        return _gap_end(text, breaks[-1]), True
    if tokenizer.by_line and (breaks := [m.end() for m in LINE_BREAK.finditer(text, start, reach)]):
        return _gap_end(text, breaks[-1]), False
    if tokenizer.presegmented:
        line = rest.line + text.count("\n", 0, start)
        raise InputError(f"line {line}: a presegmented line is over {PIECE_SIZE:,} characters long")
    for pattern in _SENTENCE_ENDS:
        if match := pattern.search(text, limit - PIECE_SIZE // 2, limit):
            return _gap_end(text, match.end()), False
    # So long a run of many tokens would be a costly job. Only what may be one token is kept whole.
    symbol = _SYMBOL.search(text, limit - PIECE_SIZE // 2, limit)
    if symbol and not _URL.search(text, start, limit):
        return _grapheme_start(text, start, symbol.start()), False
    if match := _SPACE.search(text, limit, start + LONGEST_RUN):
        end = _gap_end(text, match.start())
        opens_paragraph = bool(PARAGRAPH_BREAK.search(text, match.start(), end))
        return (end, opens_paragraph) if end < len(text) else None
    if len(text) < (end := start + LONGEST_RUN) + 1:
        return None
    return _grapheme_start(text, start, end), False


def _grapheme_start(text: str, start: int, at: int) -> int:
    """Of the cluster that holds `at`, unless that one begins at `start`."""
    (last,) = deque(GRAPHEME.finditer(text, start, at + 1), maxlen=1)
    return last.start() if last.start() > start else at


def _gap_end(text: str, position: int) -> int:
    match = GAP.match(text, position, position + LONGEST_RUN)
    return match.end() if match else position
