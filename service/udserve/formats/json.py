"""Structured JSON."""

from collections.abc import Sequence
from typing import Any

import msgspec

from udserve.formats.fragments import Fragment, Heading, Numbering, marked
from udserve.sentence import UNKNOWN, Sentence, shared_attributes

_NO_ID = b'"id":null'


class JsonLinesWriter:
    """A document a line. A sentence has the id that it has in CoNLL-U output."""

    _between = b"\n"

    def __init__(self, heading: Heading) -> None:
        self._model, self._numbering, self._sentences = heading.model, Numbering(), 0
        self._opening = self._closing = b""

    def add(self, fragment: Fragment) -> bytes:
        parts, count = list[bytes](), self._numbering
        if fragment.opens_document:
            count.open(fragment)
            name, model = map(
                msgspec.json.encode, (fragment.document_id, fragment.model or self._model)
            )
            fields = name, fragment.meta or b"null", model
            parts += self._opening, b'{"id":%b,"meta":%b,"model":%b,"sentences":[' % fields
            self._opening, self._closing = b"]}" + self._between, b"]}"
        for sentence, _ in count.parts(fragment):
            self._sentences += 1
            if not fragment.has_own_comments:
                sentence = b'"id":"%d"%b' % (self._sentences, sentence[len(_NO_ID) :])
            comma = b"," * (count.sentences > 1)
            parts.append(b'%b{"paragraph_id":%d,%b' % (comma, count.paragraphs, sentence))
        return b"".join(parts)

    def finish(self) -> bytes:
        return self._opening


class JsonWriter(JsonLinesWriter):
    """The same documents, in one object."""

    _between = b","

    def __init__(self, heading: Heading) -> None:
        super().__init__(heading)
        self._opening = b'{"model":%b,"documents":[' % msgspec.json.encode(heading.model)

    def finish(self) -> bytes:
        return (self._closing or self._opening) + b"]}\n"


def render(sentences: Sequence[Sentence]) -> bytes:
    """Each without its first brace."""
    return b"".join(
        marked(each).encode(errors="surrogateescape") + msgspec.json.encode(_as_json(each))[1:]
        for each in sentences
    )


def _as_json(sentence: Sentence) -> dict[str, Any]:
    # Dict displays take half the time of `dict(zip(...))`, and this runs for every word.
    fields: dict[str, Any] = {
        "id": sentence.comment("sent_id"),
        "text": sentence.text,
        "comments": [line[1:].strip() for line in sentence.comments or ()],
        "tokens": [
            {"form": form, "start": start, "end": end, "words": words}
            for form, start, end, words in sentence.token_rows()
        ],
        "words": [
            {
                "id": number,
                "form": form,
                "lemma": lemma,
                "upos": upos,
                "xpos": xpos,
                "feats": feats,
                "head": head,
                "deprel": deprel,
                "start": start,
                "end": end,
                "misc": None if misc == UNKNOWN else shared_attributes(misc),
            }
            for (number, form, lemma, upos, xpos, feats, head, deprel, start, end), misc in zip(
                sentence.word_rows(), sentence.misc, strict=True
            )
        ],
    }
    if spacing := {each.first: each.misc for each in sentence.multiwords if each.misc != UNKNOWN}:
        for token in fields["tokens"]:
            if misc := spacing.get(token["words"][0]):
                token["misc"] = shared_attributes(misc)
    if sentence.confidence:
        for index, word in enumerate(fields["words"]):
            word["confidence"] = {key: values[index] for key, values in sentence.confidence.items()}
    return fields
