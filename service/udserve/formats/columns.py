"""The columns that a table has for its documents: their ids, and the keys of their metadata."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from udserve.errors import InputError
from udserve.formats.documents import Document, DocumentId

WORD_COLUMNS = (
    *("doc_id", "paragraph_id", "sentence_id", "id", "form", "lemma", "upos", "xpos", "feats"),
    *("head", "deprel", "start", "end"),
)
MOST_KEYS = 500
Kind = Literal["null", "bool", "int64", "double", "string"]  # as Arrow calls them


class Columns:
    def __init__(self) -> None:
        self.ids: Kind = "null"
        self.keys: dict[str, Kind] = {}

    def add(self, name: DocumentId, meta: bytes) -> None:
        self.ids = _joined(self.ids, _kind(name))
        for key, value in fields_of(meta).items():
            self.keys[key] = _joined(self.keys.get(key, "null"), _kind(value))
        if len(self.keys) > MOST_KEYS:
            raise InputError(f"the metadata would give the table over {MOST_KEYS} columns")

    def noting(self, document: Document) -> Document:
        self.add(document.id, document.meta)
        return document


def column_names(keys: Iterable[str]) -> list[str]:
    """A key that is a column's name already gets `meta_` before it."""
    names = list(WORD_COLUMNS)
    for name in keys:
        while name in names:
            name = f"meta_{name}"
        names.append(name)
    return names


def fields_of(meta: bytes) -> dict[str, Any]:
    return msgspec.json.decode(meta) if meta else {}


def spelt(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _kind(value: object) -> Kind:
    match value:
        case None:
            return "null"
        case bool():
            return "bool"
        case int() if -(2**63) <= value < 2**63:
            return "int64"
        case float():
            return "double"
    return "string"


def _joined(one: Kind, other: Kind) -> Kind:
    kinds = {one, other} - {"null"}
    if len(kinds) > 1:
        return "double" if kinds == {"int64", "double"} else "string"
    return other if one == "null" else one
