"""The documents in the command line's input files."""

import codecs
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple

from udserve.cli.files import STANDARD_INPUT, Advance, File
from udserve.errors import InputError
from udserve.formats.columns import Columns
from udserve.formats.conllu import unless_conllu
from udserve.formats.documents import Document, DocumentId
from udserve.formats.json_input import read_line
from udserve.formats.records import read_record
from udserve.options import InputFormat
from udserve.store.manifest import checksum
from udserve.text.compression import decompressed, without_compression
from udserve.text.decoding import CHUNK_SIZE, decode

_Kind = InputFormat | Literal["jsonl", "parquet"]
_KINDS: dict[str, _Kind] = {".jsonl": "jsonl", ".xml": "xml", ".xhtml": "xml"}
_KINDS |= {".html": "html", ".htm": "html"}
_ADVICE = "add --input conllu, or --input text to parse it as it stands"


class Input(NamedTuple):
    """What `--out-dir` makes a file of."""

    name: DocumentId
    documents: Iterable[Document]
    origin: str
    checksum: Callable[[], str | None]  # None for a pipe, which cannot be read twice
    skip: Callable[[], None] = lambda: None
    folder: Path = Path()  # within the one that was named


class Reading(NamedTuple):
    """How the files are to be read."""

    jsonl: bool
    meta_fields: Sequence[str]
    format_named: bool
    to_folder: bool
    file_for_each_line: bool


def read_inputs(files: Sequence[File], reading: Reading, advance: Advance) -> Iterator[Input]:
    for file in files:
        path, kind = file.path, kind_of(file.path, reading)
        name = None if path == STANDARD_INPUT and not file.is_one_of_several else _spelt(path.name)
        documents: Iterable[Document]
        if kind == "jsonl" and reading.file_for_each_line:
            for line, each in _json_lines(path, reading, advance):
                yield Input(each.id, [each], each.origin, partial(_line_checksum, line))
            continue
        if kind == "jsonl":
            documents = (each for _, each in _json_lines(path, reading, advance))
        elif kind == "parquet":
            documents = _parquet_rows(path, reading, advance)
        else:
            documents = [_whole(file, kind, reading, advance)]
        actions = partial(_file_checksum, path), partial(_skip, path, advance)
        yield Input(name, documents, _origin(path), *actions, file.folder)


def kind_of(path: Path, reading: Reading) -> _Kind | None:
    suffix = without_compression(path).suffix.lower()
    if suffix == ".parquet" or reading.jsonl:
        return "parquet" if suffix == ".parquet" else "jsonl"
    return None if reading.format_named else _KINDS.get(suffix)


def table_columns(files: Sequence[File], reading: Reading) -> Columns | None:
    """From a first look at the records; None if they cannot be read twice."""
    if any(kind_of(each.path, reading) == "jsonl" and not each.path.is_file() for each in files):
        return None
    columns = Columns()
    for each in read_inputs(files, reading, lambda _: None):
        for document in each.documents:
            columns.noting(document)
    return columns


def _whole(file: File, kind: InputFormat | None, reading: Reading, advance: Advance) -> Document:
    """A document is named after its file, unless it is the only one and needs no name."""
    path = file.path
    name = _spelt((file.folder / path.name).as_posix() if reading.to_folder else path)
    named = file.is_one_of_several or (reading.to_folder and path != STANDARD_INPUT)
    chunks = decode(_read(path, advance, lambda file: iter(lambda: file.read(CHUNK_SIZE), b"")))
    chunks = chunks if reading.format_named or kind else unless_conllu(chunks, _ADVICE)
    return Document(chunks, name if named else None, origin=_origin(path), format=kind)


def _json_lines(path: Path, reading: Reading, advance: Advance) -> Iterator[tuple[bytes, Document]]:
    origin = _origin(path)
    try:
        for number, line in enumerate(_read(path, advance, iter, origin), 1):
            if content := line.removeprefix(codecs.BOM_UTF8).strip():
                place = f"{origin}line {number}: "
                yield content, _record(read_line, content, place, reading)
    except InputError as error:
        yield b"", Document(fault=error)


def _parquet_rows(path: Path, reading: Reading, advance: Advance) -> Iterator[Document]:
    from udserve.formats.arrow import read_parquet

    try:
        for number, row in enumerate(read_parquet(path, reading.meta_fields, advance), 1):
            yield _record(read_record, row, f"{_origin(path)}row {number}: ", reading)
    except InputError as error:
        yield Document(fault=InputError(f"{_origin(path)}{error}"))


def _record[Row](
    read: Callable[[Row, str, Sequence[str]], Document], row: Row, origin: str, reading: Reading
) -> Document:
    try:
        return read(row, origin, reading.meta_fields)
    except InputError as error:
        return Document(fault=error)


def _read(
    path: Path, advance: Advance, parts: Callable[[IO[bytes]], Iterable[bytes]], origin: str = ""
) -> Iterator[bytes]:
    try:
        with (
            nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file,
            decompressed(file, path, origin) as content,
        ):
            done, is_measured = 0, content is not file and file.seekable()
            for part in parts(content):
                step = file.tell() - done if is_measured else len(part)  # in the file's own bytes
                done += step
                advance(step)
                yield part
    except OSError as error:
        raise InputError(f"{origin}{error.strerror}") from None


def _file_checksum(path: Path) -> str | None:
    try:
        return checksum(path) if path != STANDARD_INPUT and path.is_file() else None
    except OSError:  # reading it will say why
        return None


def _line_checksum(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


def _skip(path: Path, advance: Advance) -> None:
    advance(path.stat().st_size)


def _origin(path: Path) -> str:
    return "" if path == STANDARD_INPUT else f"{_spelt(path)}: "


def _spelt(name: Path | str) -> str:
    """A file's name need not be UTF-8."""
    return str(name).encode(errors="replace").decode()
