"""Gives each document its model: the one that it names, that of its language, or the usual one."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from udserve.errors import UdserveError
from udserve.formats.documents import Document
from udserve.formats.pieces import Piece, cut
from udserve.options import Options
from udserve.pipeline.jobs import Job, packed
from udserve.pipeline.languages import detect
from udserve.store.catalogue import DEFAULT_MODEL, Catalogue

AUTO = "auto"


class Router:
    def __init__(self, catalogue: Catalogue, name: str) -> None:
        self.catalogue, self._detects = catalogue, self._is_auto(catalogue, name)
        self.usual = catalogue.servable(DEFAULT_MODEL if self._detects else name)
        self.name = AUTO if self._detects else self.usual.name
        self.used = {self.usual.folder: self.usual}

    def jobs(self, options: Options, documents: Iterable[Document]) -> Iterator[Job]:
        return packed(self.usual.folder, options, self._routed(cut(documents, options)))

    def _routed(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        folder, failed = None, False
        for piece in pieces:
            if piece.opens_document:
                try:
                    folder, failed = None if piece.fault else self._folder(piece), False
                except UdserveError as error:
                    failed = True
                    yield piece.failing(piece.located(error))
            if not failed:
                yield piece._replace(folder=folder) if folder else piece

    def _folder(self, piece: Piece) -> Path | None:
        if not piece.model and not self._detects:
            return None
        if piece.model and not self._is_auto(self.catalogue, piece.model):
            entry = self.catalogue.servable(piece.model)
        elif (language := detect(piece, self.catalogue.has_language)) is None:
            entry = self.usual
        else:
            entry = self.catalogue.of_language(language)
        self.used[entry.folder] = entry
        return entry.folder

    @staticmethod
    def _is_auto(catalogue: Catalogue, name: str) -> bool:
        return name == AUTO and not catalogue.has(name)
