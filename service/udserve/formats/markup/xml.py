"""The text of an XML document, with what TEI and XHTML say of their elements."""

from html.entities import html5
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from udserve.errors import InputError
from udserve.formats.markup import html
from udserve.formats.markup.prose import PARAGRAPH, SPACE, Prose

_BLOCKS = html.BLOCKS - {"title", "address"} | frozenset(
    """ab argument bibl byline cell closer dateline desc epigraph figDesc item l label lg list
    note opener row s salute signed sp speaker stage text trailer u""".split()
)
_INLINE = frozenset(
    """a abbr add am b c choice code corr damage date em emph ex expan foreign forename g
    geogName hi i m measure mentioned name num orgName orig pc persName phr placeName q
    ref reg roleName rs said seg sic soCalled span strong sub subst sup supplied surname
    term time unclear w""".split()
)
_BREAKS = frozenset(("br", "lb", "cb", "pb"))
_SKIPPED = html.SKIPPED | {"teiHeader", "fw", "del", "facsimile", "standOff", "rdg"}
_NOT_CHOSEN = frozenset(("sic", "orig", "abbr"))  # within a `choice`
_DEEPEST = 1_000
_MOST_GROWTH, _FREE_GROWTH = 10, 100_000


class _Element(NamedTuple):
    name: str
    is_block: bool
    is_skipped: bool


class XmlReader:
    """An element that neither knows is inline if its parent has text of its own before it."""

    def __init__(self, prose: Prose) -> None:
        self._prose, self._open = prose, [_Element("", True, False)]
        self._has_text = [False]
        self._source = b""  # what has not been counted yet, and where it begins
        self._byte = self._character = self._used = 0
        self._in_cdata = False
        self._parser = parser = expat.ParserCreate("UTF-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.SkippedEntityHandler = self._data, self._undeclared
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._toggle_cdata
        parser.ExternalEntityRefHandler = self._external

    def read(self, chunk: str, is_last: bool) -> int:
        """How many bytes are waiting for the end of a tag or a comment."""
        self._source, self._used = self._source[self._used :] + (encoded := chunk.encode()), 0
        try:
            self._parser.Parse(encoded, is_last)
        except expat.ExpatError as error:
            fault = expat.ErrorString(error.code)
            raise InputError(f"line {error.lineno}: not well-formed XML: {fault}") from None
        self._offset()
        return len(self._source) - self._used

    def _offset(self) -> int:
        """Of the parser's place, in characters."""
        step = max(self._parser.CurrentByteIndex - self._byte, 0)
        self._character += len(self._source[self._used : self._used + step].decode())
        self._byte, self._used = self._byte + step, self._used + step
        return self._character

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > _DEEPEST:
            self._refuse(f"elements are nested over {_DEEPEST:,} deep")
        name, parent = name.rpartition(":")[2], self._open[-1]
        is_skipped = name in _SKIPPED or (name in _NOT_CHOSEN and parent.name == "choice")
        is_inline = name in _INLINE or name in _BREAKS or is_skipped or self._has_text[-1]
        is_skipped |= parent.is_skipped
        is_block = not is_skipped and (name in _BLOCKS or not is_inline)
        if is_block:
            self._prose.separate(PARAGRAPH)
        elif name in _BREAKS and attributes.get("break") == "no":
            self._prose.join()
        elif name in _BREAKS and not is_skipped:
            self._prose.separate(SPACE)
        self._has_text[-1] |= name in _INLINE
        self._open.append(_Element(name, is_block, is_skipped))
        self._has_text.append(False)

    def _end(self, _name: str) -> None:
        self._has_text.pop()
        if self._open.pop().is_block:
            self._prose.separate(PARAGRAPH)

    def _data(self, text: str) -> None:
        if self._open[-1].is_skipped:
            return
        self._has_text[-1] |= not text.isspace()
        offset = self._offset()
        if self._in_cdata or not self._source.startswith(b"&", self._used):
            self._prose.add(text, offset)
            return
        reference = self._source[self._used : self._source.index(b";", self._used) + 1]
        self._prose.add_reference(text, offset, offset + len(reference.decode()))
        if self._prose.length > _MOST_GROWTH * offset + _FREE_GROWTH:
            self._refuse(f"its entities make the text over {_MOST_GROWTH} times as long")

    def _toggle_cdata(self) -> None:
        self._in_cdata = not self._in_cdata

    def _undeclared(self, name: str, is_parameter: bool) -> None:
        """One of an external DTD, which is never loaded. Those mostly copy HTML's."""
        if not is_parameter:
            self._data(html5.get(f"{name};") or self._refuse(f"entity {name[:40]!r} is undeclared"))

    def _external(self, *_: str | None) -> NoReturn:
        self._refuse("external entities are not loaded; put their text in the document")

    def _refuse(self, fault: str) -> NoReturn:
        raise InputError(f"line {self._parser.CurrentLineNumber}: {fault}")
