"""Documents that come as JSON, in a request or on a line of a file.

A field stays undecoded until its size is known, and a large one is read as the pipeline asks.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Raw
from msgspec.json import Decoder

from udserve.errors import InputError
from udserve.formats.dictionary import packed_tables
from udserve.formats.documents import Document, DocumentId
from udserve.formats.json_scan import Json, array_items, string_parts
from udserve.formats.pieces import LONGEST_BLOCK
from udserve.formats.records import packed_meta
from udserve.options import LONGEST_VALUE, MEANINGS, SWITCHES, too_long

_NULL = Raw(b"null")
_LONGEST_ESCAPE = 12  # bytes for one character
LONGEST_META, LONGEST_DICTIONARY = 16_384, 262_144  # bytes, in a request
_POSITION = re.compile(r" \(byte (\d+)\)$")


class _Line(msgspec.Struct):
    """Corpora carry all sorts of other fields, so those are ignored."""

    id: Raw = _NULL
    text: Raw = _NULL
    sentences: Raw = _NULL
    meta: Raw = _NULL
    model: Raw = _NULL


class _Item(_Line, forbid_unknown_fields=True):
    pass


class _Request(_Item):
    documents: Raw = _NULL
    dictionary: Raw = _NULL


PARAMETERS = ("model", *MEANINGS)
_FIELDS = [(name, Raw, _NULL) for name in MEANINGS]
_FULL: Any = msgspec.defstruct("Request", _FIELDS, bases=(_Request,))
_REQUEST: Decoder[_Request] = Decoder(_FULL)
_ANY_OBJECT = Decoder(msgspec.defstruct("Object", [], bases=(_FULL,), forbid_unknown_fields=False))
_LINE, _ITEM = Decoder(_Line), Decoder(_Item)
_ID: Decoder[DocumentId] = Decoder(str | Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)])
_SWITCH: Decoder[str | bool] = Decoder(str | bool)
_ANY, _FIELDS_OF = Decoder(), Decoder(dict[str, Raw])
_STRING, _WORDS = Decoder(str), Decoder(list[str])


def read_line(content: bytes, origin: str, meta_fields: Sequence[str] = ()) -> Document:
    fields = _decode(_LINE, content, origin)
    others = _decode(_FIELDS_OF, content, origin) if meta_fields else {}
    more = {key: _decode(_ANY, others.get(key, _NULL), origin) for key in meta_fields}
    meta = None if fields.meta == _NULL else _decode(_ANY, fields.meta, origin)
    return _document(fields, origin, packed_meta(meta, more, origin))


def read_request(content: Json) -> tuple[dict[str, str | bool], bytes, Iterator[Document]]:
    """The parameters that it has, its dictionary, and its documents."""
    request = _decode(_REQUEST, content, "")
    if sum(getattr(request, name) != _NULL for name in ("text", "sentences", "documents")) != 1:
        raise InputError("give exactly one of text, sentences, documents")
    parameters: dict[str, str | bool] = {
        name: _short(_SWITCH, value, name) if name in SWITCHES else _short(_STRING, value, name)
        for name in PARAMETERS
        if (value := getattr(request, name)) != _NULL
    }
    tables = _object(request.dictionary, "dictionary", LONGEST_DICTIONARY)
    dictionary = packed_tables(tables) if tables else b""
    if request.documents == _NULL:
        return parameters, dictionary, iter([_in_request(request, "")._replace(model="")])
    if request.meta != _NULL:
        raise InputError("meta belongs to each of the documents")
    items = _items(request.documents, "documents")
    return parameters, dictionary, (_in_request(_decode(_ITEM, item, at), at) for item, at in items)


def looks_like_request(content: Json) -> bool:
    try:
        fields = _decode(_ANY_OBJECT, content, "")
    except InputError:
        return False
    names = "text", "sentences", "documents", *PARAMETERS
    return any(getattr(fields, name) != _NULL for name in names)


def _in_request(fields: _Line, origin: str) -> Document:
    meta = _object(fields.meta, f"{origin}meta", LONGEST_META)
    return _document(fields, origin, packed_meta(meta, {}, origin))


def _object(content: Raw, name: str, longest: int) -> dict[str, Any] | None:
    if content == _NULL:
        return None
    if len(content) > longest:
        raise InputError(f"{name} is over {longest:,} bytes long")
    if not isinstance(value := _decode(_ANY, content, f"{name}: "), dict):
        raise InputError(f"{name}: must be an object")
    return value


def _document(fields: _Line, origin: str, meta: bytes) -> Document:
    if (fields.text == _NULL) == (fields.sentences == _NULL):
        raise InputError(f"{origin}give exactly one of text, sentences")
    name = None if fields.id == _NULL else _short(_ID, fields.id, f"{origin}id")
    model = "" if fields.model == _NULL else _short(_STRING, fields.model, f"{origin}model")
    if fields.text == _NULL:
        word_lists = _word_lists(fields.sentences)
        return Document(id=name, word_lists=word_lists, origin=origin, meta=meta, model=model)
    if memoryview(fields.text)[0] != ord('"'):
        raise InputError(f"{origin}text: must be a string")
    chunks = (_decode(_STRING, part, "text: ") for part in string_parts(fields.text))
    return Document(chunks, id=name, origin=origin, meta=meta, model=model)


def _word_lists(sentences: Raw) -> Iterator[list[str]]:
    for words, place in _items(sentences, "sentences"):
        if len(words) > LONGEST_BLOCK:
            raise InputError(f"{place}the sentence is over {LONGEST_BLOCK:,} bytes long")
        yield _decode(_WORDS, words, place)


def _items(array: Raw, name: str) -> Iterator[tuple[Json, str]]:
    if memoryview(array)[0] != ord("["):
        raise InputError(f"{name}: must be an array")
    return ((item, f"{name}.{index}: ") for index, item in enumerate(array_items(array)))


def _short[Value](decoder: Decoder[Value], content: Raw, name: str) -> Value:
    if len(content) <= _LONGEST_ESCAPE * LONGEST_VALUE + 2:
        value = _decode(decoder, content, f"{name}: ")
        if len(str(value)) <= LONGEST_VALUE:
            return value
    raise too_long(name)


def _decode[Value](decoder: Decoder[Value], content: Json, place: str) -> Value:
    try:
        return decoder.decode(content)
    except RecursionError:
        raise InputError(f"{place}the JSON is nested too deeply") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{place}{str(error)[:200]}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if "utf-8" in str(error).lower():
            raise InputError(f"{place}not valid UTF-8") from None
        raise InputError(f"{place}invalid JSON {_diagnosis(str(error), content)}") from None


def _diagnosis(message: str, content: Json) -> str:
    """msgspec gives no line, and takes a lone surrogate near the end for the end itself."""
    if position := _POSITION.search(message):
        at, fault = int(position[1]), message[: position.start()].partition(": ")[2]
        fault = fault.replace("unexpected end of hex escape", "half a surrogate pair")
    else:
        at, fault = len(content), "it ends too soon, or in half a surrogate pair"
    before = bytes(memoryview(content)[:at])
    line, column = before.count(b"\n") + 1, at - before.rfind(b"\n")
    return f"at line {line} column {column}: {fault}"
