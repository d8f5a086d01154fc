"""Tells the three kinds of request apart, and reads each into parameters and documents."""

import codecs
import io
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import IO, Literal, NamedTuple

from udserve.errors import InputError
from udserve.formats.conllu import looks_like_conllu
from udserve.formats.documents import Document
from udserve.formats.json_input import PARAMETERS, looks_like_request, read_request
from udserve.options import string
from udserve.server.forms import Fields, read_multipart, read_urlencoded
from udserve.server.headers import charset_of, read_content_type
from udserve.text.decoding import CHUNK_SIZE, decode, decode_file

_FORM_LABELS = (b"application/x-www-form-urlencoded", b"")
_FORM_START = re.compile(rb"[\w.%\[\]-]+[=&]")
_OUR_FIELD = re.compile(rb"(?:text|%b)=" % "|".join(PARAMETERS).encode())
_JSON_START = re.compile(rb'\s*\{\s*"')
_AS_TEXT = "To parse the body as it stands, add the header 'Content-Type: text/plain'"


class Submission(NamedTuple):
    style: Literal["raw", "json", "udpipe", "weblicht"]
    parameters: Mapping[str, str | bool]
    documents: Iterable[Document]
    dictionary: bytes = b""


def read_submission(query: bytes, content_type: str, body: IO[bytes]) -> Submission:
    fields = read_urlencoded(query)
    media_type, label = read_content_type(content_type)
    if media_type == b"application/json" or media_type.endswith(b"+json"):
        parameters, dictionary, documents = read_request(_as_utf8(body, label) or b'{"text": ""}')
        return Submission("json", _parameters(fields) | parameters, documents, dictionary)
    if media_type == b"multipart/form-data":
        fields |= read_multipart(content_type, body)
        if "data" not in fields:
            raise InputError("a multipart request needs its text in a part named 'data'")
    elif media_type in _FORM_LABELS:
        fields |= _read_if_form(fields, body)
    if "data" not in fields:
        return Submission("raw", _parameters(fields), [_document(body, label)])
    if body.read(1):
        raise InputError("there is text both in the body and in the 'data' parameter")
    return Submission("udpipe", _parameters(fields), [Document(decode(fields["data"]))])


def read_weblicht(step: str, query: bytes, content_type: str, body: IO[bytes]) -> Submission:
    parameters = {"model": _parameters(read_urlencoded(query)).get("model", ""), step: ""}
    return Submission("weblicht", parameters, [_document(body, read_content_type(content_type)[1])])


def _read_if_form(query: Fields, body: IO[bytes]) -> Fields:
    """curl labels every body as a form, so the label alone proves nothing."""
    head = _from_start(body, CHUNK_SIZE)
    if _FORM_START.match(head):
        fields = read_urlencoded(_from_start(body))
        if "data" in fields or "data" in query:
            return fields
    if _OUR_FIELD.match(head):
        raise InputError(f"this looks like a form, but it has no 'data' field. {_AS_TEXT}")
    if _JSON_START.match(head) and looks_like_request(_from_start(body)):
        raise InputError(
            f"this looks like JSON; add the header 'Content-Type: application/json'. {_AS_TEXT}"
        )
    if not {"input", "keep"} & query.keys() and looks_like_conllu(head.decode(errors="replace")):
        raise InputError(f"this looks like CoNLL-U; add the parameter input=conllu. {_AS_TEXT}")
    body.seek(0)
    return {}


def _from_start(body: IO[bytes], size: int = -1) -> bytes:
    body.seek(0)
    if body.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        body.seek(0)
    return body.read(size)


def _as_utf8(body: IO[bytes], label: str) -> bytes:
    recoded = io.BytesIO()
    for chunk in decode_file(body, charset_of(label)):
        recoded.write((chunk if recoded.tell() else chunk.removeprefix("\ufeff")).encode())
    return recoded.getvalue()


def _document(body: IO[bytes], label: str) -> Document:
    return Document(decode_file(body, charset_of(label)))


def _parameters(fields: Fields) -> dict[str, str | bool]:
    """The first part of a value is enough to tell that it is too long."""
    return {
        name: string(name, b"".join(islice(fields[name], 1)).decode(errors="replace"))
        for name in PARAMETERS
        if name in fields
    }
