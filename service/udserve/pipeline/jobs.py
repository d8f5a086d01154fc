"""Units of work. Nothing here needs a model, so the server's front process stays light."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from udserve.formats.documents import Document
from udserve.formats.pieces import PIECE_SIZE, Piece, cut
from udserve.options import Options

_PIECE_OVERHEAD = 16  # keeps a job of empty documents bounded too


class Job(NamedTuple):
    model: Path  # for the pieces that have none of their own
    options: Options
    pieces: list[Piece]
    size: int  # in characters
    check_only: bool = False  # read the input for its faults, and write nothing


def make_jobs(model: Path, options: Options, documents: Iterable[Document]) -> Iterator[Job]:
    return packed(model, options, cut(documents, options))


def packed(model: Path, options: Options, source: Iterable[Piece]) -> Iterator[Job]:
    """Small documents share a job, whatever their models."""
    pieces: list[Piece] = []
    size = 0
    for piece in source:
        own = piece.size()
        if pieces and size + own > PIECE_SIZE:
            yield Job(model, options, pieces, size)
            pieces, size = [], 0
        pieces.append(piece)
        size += own + _PIECE_OVERHEAD
    if pieces:
        yield Job(model, options, pieces, size)
