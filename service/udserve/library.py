"""The Python interface. Importing it is quick; Numba and ONNX Runtime come with the first model."""

from __future__ import annotations  # or `help` would fail on the optional Arrow

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from io import TextIOBase
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Unpack

from udserve.errors import InputError, ModelError
from udserve.formats.columns import Columns
from udserve.formats.conllu import unless_conllu
from udserve.formats.dictionary import packed_dictionary
from udserve.formats.documents import Document, DocumentId
from udserve.formats.fragments import Fragment, Heading, write
from udserve.formats.pieces import Piece
from udserve.formats.records import read_record
from udserve.formats.table import TableWriter
from udserve.formats.writers import OUTPUTS, TABLES
from udserve.inference.devices import Device, DeviceChoice
from udserve.options import Keywords, Options, string
from udserve.pipeline.device_choice import choose_devices
from udserve.pipeline.routing import AUTO, Router
from udserve.sentence import Sentence
from udserve.store.catalogue import BUNDLED_MODEL, DEFAULT_MODEL, Catalogue
from udserve.text.decoding import CHUNK_SIZE, chunks_of, encodable

if TYPE_CHECKING:
    import pyarrow

Item = str | Mapping[str, Any]
Input = str | TextIOBase | IO[str] | Iterable[Sequence[str]] | Iterable[Mapping[str, Any]]
type _Pieces = Iterator[tuple[Piece, list[Sentence]]]
_ADVICE = 'add input="conllu", or input="text" to parse it as it stands'


class ParsedDocument(NamedTuple):
    id: DocumentId
    meta: Any  # as it was given
    model: str
    sentences: list[Sentence]


class Parser:
    """A loaded model. It may be called from several threads at once, and pickled."""

    def __init__(self, name: str, models: Path | None, device: Device) -> None:
        from udserve.workers.model_cache import ModelCache

        self._router, self._cache = Router(Catalogue(models), name), ModelCache(device)
        self.name, self._device = self._router.name, device
        manifest = None if self.name == AUTO else self._router.usual.manifest
        self.language = manifest and manifest.language
        self._digest = manifest and self._cache.get(self._router.usual.folder).digest

    def __call__(self, source: Input, **options: Unpack[Keywords]) -> Iterator[Sentence]:
        """Sentences, made as they are asked for, of a string, an open file or lists of words."""
        pieces = self._pieces(_documents(source, options), options)
        return (sentence for _, sentences in pieces for sentence in sentences)

    def pipe(self, texts: Iterable[Item], **options: Unpack[Keywords]) -> Iterator[ParsedDocument]:
        """A document for each text, in order. They are batched, and read only as needed."""
        metas: deque[object] = deque()

        def without_meta(item: Item) -> Item:  # so it may be any object
            metas.append(meta := item.get("meta") if isinstance(item, Mapping) else None)
            return item if meta is None or isinstance(item, str) else {**item, "meta": None}

        def gathered(pieces: _Pieces) -> Iterator[ParsedDocument]:
            sentences: list[Sentence] = []
            for piece, found in pieces:
                sentences += found
                if piece.closes_document:
                    model = piece.folder.name if piece.folder else self.name
                    yield ParsedDocument(piece.document_id, metas.popleft(), model, sentences)
                    sentences = []

        return gathered(self._pieces(_records(map(without_meta, _many(texts))), options))

    def table(self, texts: Iterable[Item], **options: Unpack[Keywords]) -> pyarrow.Table:
        """A row for each word of the texts, which are as for `pipe`."""
        from udserve.formats.arrow import table_of

        asked = _options({**_without_output(options), "output": "tsv"})
        columns = Columns()
        documents = map(columns.noting, _records(_many(texts)))
        fragments = list(self._fragments(documents, asked))  # only then are the columns known
        return table_of(map(TableWriter(Heading(self.name, columns)).rows, fragments), columns)

    def format(self, source: Input, **options: Unpack[Keywords]) -> Iterator[str]:
        """What `udserve parse` would print, in parts."""
        asked, columns = _options(options).as_text(), None
        if asked.output in TABLES and isinstance(source, Sequence):
            columns = Columns()
            deque(map(columns.noting, _documents(source, options)), maxlen=0)
        writer = OUTPUTS[asked.output].writer(Heading(self.name, columns))
        return map(bytes.decode, write(writer, self._fragments(_documents(source, options), asked)))

    def __reduce__(self) -> tuple[Callable[..., Parser], tuple[object, ...]]:
        folder, usual = self._router.catalogue.folder, self._router.usual.folder
        # The bundled model and the user's own are found wherever another machine has them.
        is_needed = folder.is_dir() if self.name == AUTO else usual.parent == folder
        models = folder if is_needed and folder != BUNDLED_MODEL.parent else None
        return _unpickled, (self.name, models, self._digest, self._device)

    def _pieces(self, documents: Iterable[Document], options: Keywords) -> _Pieces:
        from udserve.pipeline.steps import stream_pieces

        asked = _options(_without_output(options))
        return stream_pieces(self._cache.get, self._router.jobs(asked, documents))

    def _fragments(self, documents: Iterable[Document], options: Options) -> Iterator[Fragment]:
        from udserve.pipeline.steps import stream_fragments

        return stream_fragments(self._cache.get, self._router.jobs(options, documents))


@lru_cache(maxsize=8)  # a pool sends the parser again with every task
def _unpickled(name: str, models: Path | None, digest: str | None, device: Device) -> Parser:
    parser = Parser(name, models, device)
    if parser._digest != digest:
        raise ModelError(f"model {name} here is not the one that the parser was pickled with")
    return parser


def load(
    model: str = DEFAULT_MODEL,
    models: str | PathLike[str] | None = None,
    device: DeviceChoice = "cpu",
) -> Parser:
    if not isinstance(models, str | PathLike | None):
        raise InputError(f"models must be the path of a folder, not {type(models).__name__}")
    folder = None if models is None else Path(models)
    return Parser(string("model", model), folder, choose_devices(device, workers=1)[0])


def _without_output(keywords: Keywords) -> Keywords:
    if "output" in keywords:
        raise InputError("output is an option of `format`")
    return keywords


def _options(keywords: Keywords) -> Options:
    given = dict(keywords)
    dictionary, options = given.pop("dictionary", None), Options.of(given)
    if dictionary is None:
        return options
    return options._replace(dictionary=packed_dictionary(dictionary))


def _documents(source: object, options: Keywords) -> Iterable[Document]:
    if isinstance(source, str):
        return [Document(map(encodable, chunks_of(source)))]
    if hasattr(source, "read"):
        chunks, is_named = _read(source.read), "input" in options or options.get("keep")
        return [Document(chunks if is_named else unless_conllu(chunks, _ADVICE))]
    if not isinstance(source, Iterable) or isinstance(source, bytes | bytearray | Mapping):
        raise InputError(
            f"cannot parse {type(source).__name__}; "
            "give a string, a file opened as text, lists of words, or a list of documents"
        )
    return _words_or_records(iter(source))


def _words_or_records(items: Iterator[object]) -> Iterator[Document]:
    first = list(islice(items, 1))
    if first and isinstance(first[0], Mapping):
        yield from _records(chain(first, items))
    else:
        yield Document(word_lists=chain(first, items))


def _many(texts: Iterable[Item]) -> Iterable[Item]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"give many texts, such as a list, not {type(texts).__name__}")
    if hasattr(texts, "columns"):  # a data frame iterates over its columns
        raise InputError("give a data frame's column of texts, or its rows as mappings")
    return texts


def _records(items: Iterable[object]) -> Iterator[Document]:
    return (read_record(item, f"item {index}: ") for index, item in enumerate(items))


def _read(read: Callable[[int], object]) -> Iterator[str]:
    while True:
        try:
            chunk = read(CHUNK_SIZE)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read the file: {error}") from error
        if not isinstance(chunk, str):
            raise InputError('the file gives bytes; open it as text, with encoding="utf-8"')
        if not chunk:
            return
        yield encodable(chunk)
