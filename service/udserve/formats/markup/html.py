"""The text of an HTML page."""

import re
from html import unescape
from html.parser import HTMLParser

from udserve.formats.markup.prose import LINE, PARAGRAPH, Prose

BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog dir div dl
    dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html
    legend li main menu nav noscript ol optgroup option p pre section select summary table
    tbody td textarea tfoot th thead title tr ul""".split()
)
SKIPPED = frozenset(("script", "style", "template", "svg", "iframe", "noembed", "noframes"))
_REFERENCE = re.compile(r"&(?:#\d{1,20};?|#[xX][\da-fA-F]{1,20};?|[a-zA-Z][a-zA-Z\d]{0,31};?)")
_LONGEST_REFERENCE = 34
# The parser counts by line and column, and resolves references without saying where they were. So
# it gets a form feed for each line feed, and half a surrogate pair for `&`.
_HIDDEN, _SHOWN = str.maketrans("\n&", "\f\udfff"), str.maketrans("\f\udfff", "\n&")


class HtmlReader(HTMLParser):
    def __init__(self, prose: Prose) -> None:
        super().__init__()
        self._prose, self._held, self._fed = prose, "", 0
        self._skipped: list[str] = []
        self._preformatted = 0

    def read(self, chunk: str, is_last: bool) -> int:
        """How many characters are waiting for the end of a tag or a comment."""
        text = self._held + chunk
        cut = -1 if is_last else text.rfind("&", max(len(text) - _LONGEST_REFERENCE, 0))
        text, self._held = (text, "") if cut < 0 else (text[:cut], text[cut:])
        if not self._fed and text.startswith("\ufeff"):
            text = " " + text[1:]
        self.feed(text.translate(_HIDDEN))
        self._fed += len(text)
        if is_last:
            self.close()
        return self._fed - self.getpos()[1]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in SKIPPED:
            self._skipped.append(tag)
        self._preformatted += tag == "pre"
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._skipped and tag == self._skipped[-1]:
            self._skipped.pop()
        self._preformatted = max(self._preformatted - (tag == "pre"), 0)
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._skipped:
            return
        text, offset, done = data.translate(_SHOWN), self.getpos()[1], 0
        for match in _REFERENCE.finditer(text):
            if (resolved := unescape(match[0])) != match[0]:
                self._prose.add(text[done : match.start()], offset + done, self._preformatted > 0)
                self._prose.add_reference(resolved, offset + match.start(), offset + match.end())
                done = match.end()
        self._prose.add(text[done:], offset + done, self._preformatted > 0)

    def _separate(self, tag: str) -> None:
        if not self._skipped and (tag in BLOCKS or tag == "br"):
            self._prose.separate(LINE if tag == "br" else PARAGRAPH)
