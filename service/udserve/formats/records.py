"""Documents that come as Python's mappings: the items of `pipe`, or the rows of a table."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import msgspec

from udserve.errors import InputError
from udserve.formats.documents import Document
from udserve.options import string
from udserve.text.decoding import chunks_of, encodable

FIELDS = "id", "text", "sentences", "meta", "model"


def read_record(item: object, origin: str, meta_fields: Sequence[str] = ()) -> Document:
    if isinstance(item, str):
        return Document(map(encodable, chunks_of(item)), origin=origin)
    fields = item if isinstance(item, Mapping) else {}
    name, text, sentences, meta, model = map(fields.get, FIELDS)
    if not isinstance(name, str | Integral | None):
        raise InputError(f"{origin}id must be a string or an integer, not {type(name).__name__}")
    document = Document(
        id=int(name) if isinstance(name, Integral) else name and encodable(name),
        origin=origin,
        meta=packed_meta(meta, {key: fields.get(key) for key in meta_fields}, origin),
        model="" if model is None else string(f"{origin}model", model),
    )
    if isinstance(text, str) and sentences is None:
        return document._replace(chunks=map(encodable, chunks_of(text)))
    if text is None and isinstance(sentences, Iterable) and not isinstance(sentences, str):
        return document._replace(word_lists=sentences)
    raise InputError(
        f"{origin}cannot parse {reprlib.repr(item)}; give a string, "
        "or a mapping with either a string as text or lists of words as sentences"
    )


def packed_meta(meta: object, more: Mapping[str, object], origin: str) -> bytes:
    """Metadata that is no mapping goes under the key `meta`."""
    if meta is None and not more:
        return b""
    own = meta if isinstance(meta, Mapping) else {} if meta is None else {"meta": meta}
    try:
        return _ENCODER.encode({str(key): value for key, value in (*own.items(), *more.items())})
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{origin}meta cannot be written as JSON: {error}") from None


def _plain(value: Any) -> object:
    """NumPy's numbers and arrays have `tolist`."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)
