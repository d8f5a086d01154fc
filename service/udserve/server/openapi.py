"""Describes `/process`, which reads its own requests, to OpenAPI."""

from itertools import starmap
from typing import Any

from udserve.options import LONGEST_VALUE, MEANINGS, SWITCHES, Options
from udserve.server.schemas import Problem, ProcessReply, UdpipeReply
from udserve.store.catalogue import DEFAULT_MODEL

Schema = dict[str, Any]
_TEXT: Schema = {"type": "string"}
_SHORT = _TEXT | {"maxLength": LONGEST_VALUE}
_PARAMETERS: dict[str, Schema] = {
    "model": _SHORT | {"default": DEFAULT_MODEL, "description": "A name from /models, or `auto`."},
    **{name: _SHORT | {"description": meaning} for name, meaning in MEANINGS.items()},
}
for _name in SWITCHES:
    _default = str(getattr(Options(), _name)).lower()
    _PARAMETERS[_name]["description"] += f" `true` or `false`; by default `{_default}`."
_FORM = {"type": "object", "properties": {"data": _TEXT, **_PARAMETERS}}


def _json_object(fields: dict[str, Schema]) -> Schema:
    optional = {name: {"anyOf": [schema, {"type": "null"}]} for name, schema in fields.items()}
    return {"type": "object", "additionalProperties": False, "properties": optional}


_WORDS = {"type": "array", "items": _TEXT}
_BY_WORD = {"type": "object", "additionalProperties": _TEXT}
_DICTIONARY = {
    "type": "object",
    "description": "Your own corrections.",
    "properties": {
        "abbreviations": _WORDS,
        "tokens": _WORDS,
        "multiwords": _BY_WORD,
        "lemmas": {"type": "object", "additionalProperties": {"anyOf": [_TEXT, _BY_WORD]}},
    },
}


def _json_request() -> Schema:
    document = {
        "id": {"anyOf": [_SHORT, {"type": "integer"}]},
        "text": _TEXT,
        "meta": {"type": "object", "description": "It comes back with the document."},
        "model": _PARAMETERS["model"],
        "sentences": {
            "type": "array",
            "items": _WORDS,
            "description": "Your own words, by sentence.",
        },
    }
    documents: dict[str, Schema] = {"documents": {"type": "array", "items": _json_object(document)}}
    documents["dictionary"] = _DICTIONARY
    switches = {name: {"anyOf": [_PARAMETERS[name], {"type": "boolean"}]} for name in SWITCHES}
    request = _json_object(document | documents | _PARAMETERS | switches)
    return request | {"examples": [{"text": "Dogs bark."}]}


def _in_query(name: str, schema: Schema, **more: object) -> Schema:
    return {
        "name": name,
        "in": "query",
        "description": schema["description"],
        "schema": schema,
    } | more


def _as_udpipe_reads_it(name: str, schema: Schema) -> Schema:
    if name not in _UDPIPE_STEPS:
        return _in_query(name, schema)
    meaning = f"{MEANINGS[name]} The step runs if this is given, and is not `none`."
    return _in_query(name, schema | {"description": meaning}, example=_UDPIPE_STEPS[name])


_UDPIPE_STEPS = {"tokenizer": "normalized_spaces", "tagger": "true", "parser": "true"}  # examples
_DATA = _in_query("data", _TEXT | {"description": "The text."}, required=True, example="Dogs bark.")
GET_PROCESS = {
    "summary": "Process, as UDPipe does",
    "parameters": [_DATA, *starmap(_as_udpipe_reads_it, _PARAMETERS.items())],
}
POST_PROCESS = {
    "parameters": [*starmap(_in_query, _PARAMETERS.items())],
    "requestBody": {
        "content": {
            "text/plain": {"schema": _TEXT, "example": "Dogs bark."},
            "application/json": {"schema": _json_request()},
            "application/x-www-form-urlencoded": {"schema": _FORM},
            "multipart/form-data": {"schema": _FORM | {"required": ["data"]}},
        }
    },
}

_ALSO_AS_TEXT = {"content": {"text/plain": {"schema": _TEXT}}}
REPLIES: dict[int | str, dict[str, Any]] = {
    200: {
        "model": ProcessReply | UdpipeReply,
        "description": "The analysis.",
        "content": {
            media: {}
            for media in (
                "text/plain",
                "application/xml",
                "application/jsonl",
                "text/tab-separated-values",
            )
        },
    },
    **{
        status: {"model": Problem, "description": description, **_ALSO_AS_TEXT}
        for status, description in {
            400: "The input or a parameter cannot be read.",
            401: "The API key is missing or wrong.",
            404: "No model has that name.",
            408: "The body stopped arriving, or came too slowly.",
            413: "The body is over the limit.",
            415: "The Content-Encoding or the charset is not supported.",
            429: "Too much work is waiting. See Retry-After.",
            503: "The model cannot be loaded, a worker failed, or the disk is full.",
        }.items()
    },
}
