"""Gathers what a markup parser finds into running text."""

import re
from collections import deque

_SPACING = re.compile(r"[ \t\r\n\f]+")
_RUN = re.compile(r"[^ \t\r\n\f]+(?: [^ \t\r\n\f]+)*|[ \t\r\n\f]+")
SPACE, LINE, PARAGRAPH = " ", "\n", "\n\n"
_STRENGTH = ["", SPACE, LINE, PARAGRAPH].index


class Prose:
    """Whitespace is collapsed, as a browser does it: only elements make paragraphs."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.runs: deque[tuple[int, int, int, int]] = deque()  # as `Anchors` has them
        self.length, self._gap, self._joining = 0, "", False

    def add(self, text: str, offset: int, preformatted: bool = False) -> None:
        """Text that stands in the source as it is."""
        if preformatted:
            self._append(text, offset, offset + len(text))
            return
        for run in _RUN.finditer(text):
            self.add_reference(run[0], offset + run.start(), offset + run.end())

    def add_reference(self, text: str, start: int, end: int) -> None:
        if _SPACING.fullmatch(text):
            self.separate(SPACE)
        elif text:
            self._append(text, start, end)

    def separate(self, gap: str) -> None:
        if self.length and not (self._joining and gap == SPACE):
            self._gap = max(self._gap, gap, key=_STRENGTH)

    def join(self) -> None:
        """The word goes on, whatever spaces are around this place."""
        self._gap, self._joining = "" if self._gap == SPACE else self._gap, True

    def _append(self, text: str, start: int, end: int) -> None:
        self.parts += self._gap, text
        self.length += len(self._gap) + len(text)
        self.runs.append((self.length - len(text), self.length, start, end))
        self._gap, self._joining = "", False
