"""Vertical text with structure, for the Corpus Workbench and Sketch Engine."""

import re
from html import escape

from udserve.formats.columns import fields_of, spelt
from udserve.formats.fragments import Fragment, Numbering, marked
from udserve.sentence import NO_HEAD, UNKNOWN, Sentence
from udserve.text.whitespace import printable

_NOT_IN_NAMES = re.compile(r"[^a-z\d_]")


class VrtWriter:
    def __init__(self) -> None:
        self._numbering, self._closing = Numbering(), b""

    def add(self, fragment: Fragment) -> bytes:
        parts, count = list[bytes](), self._numbering
        if fragment.opens_document:
            parts += self.finish(), _opening(count.open(fragment), fragment.meta)
            self._closing = b"</text>\n"
        for sentence, opens_paragraph in count.parts(fragment):
            if opens_paragraph:
                parts.append(
                    b"</p>\n" * (count.paragraphs > 1) + b'<p n="%d">\n' % count.paragraphs
                )
                self._closing = b"</p>\n</text>\n"
            parts.append(b'<s n="%d">\n%b</s>\n' % (count.sentences, sentence))
        return b"".join(parts)

    def finish(self) -> bytes:
        return self._closing


def lines(sentence: Sentence) -> str:
    """The form comes first, as both programs expect."""
    heads = [UNKNOWN if head == NO_HEAD else str(head) for head in sentence.heads]
    ids = map(str, range(1, len(sentence) + 1))
    tags = sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats
    rows = zip(sentence.forms, *tags, ids, heads, sentence.deprels, strict=True)
    text = "\n".join(map("\t".join, rows))
    if not (plain := text.replace("\t", "").replace("\n", "")).isprintable():
        text = text.translate({ord(each): printable(each) for each in set(plain)})
    return f"{marked(sentence)}{escape(text, quote=False)}\n"


def _opening(name: object, meta: bytes) -> bytes:
    attributes = {"id": name}
    for key, value in fields_of(meta).items():
        key = _NOT_IN_NAMES.sub("_", key.lower())
        while key in attributes or not key[:1].isalpha():
            key = f"meta_{key}"
        attributes[key] = "" if value is None else value
    pairs = (f' {key}="{escape(printable(spelt(value)))}"' for key, value in attributes.items())
    return f"<text{''.join(pairs)}>\n".encode()
