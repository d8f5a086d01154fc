"""Where punctuation leaves no doubt that a sentence ends, or that it goes on."""

import re
from collections.abc import Iterable

from udserve.segmentation.guards import LATER, NEVER, Guards
from udserve.segmentation.lists import mark_lists, mark_run_in_lists
from udserve.store.abbreviations import Abbreviations, spelling_of
from udserve.text.whitespace import PARAGRAPH_BREAK

OPENERS = "([\"'“‘„‚«»‹›¿¡「『（"
_UNAMBIGUOUS = "。！？｡।॥؟۔።։"  # these scripts have other signs for abbreviations
# Some quotation marks open in one language and close in another; an opening one touches its word.
_CLOSER = r"""[)\]”’」』）》】〉]|["'“‘«»‹›](?!\w)|[ \xa0\u202f][»›”)\]](?!\w)"""
# The marks, their closers, the space after those, and the next word.
STOP = re.compile(
    rf"([.!?…{_UNAMBIGUOUS}][.!?…{_UNAMBIGUOUS}]*+)((?:{_CLOSER})*+)"
    rf"(?=(\s*+)(?:[{re.escape(OPENERS)}]\s?)?+(\w{{1,40}}+|[,;:]|))"
)
_INITIAL = re.compile(r"\. ?[^\W\d]\.")
_ELIDED = re.compile(r"^[^\W\d]{1,5}['’](?=[^\W\d]{3})")  # as in `dell'art.`
_FIGURE = re.compile(r"\d(?:\d{4}|[.,]\d{3}[.,\d]*+)\Z")  # too long for an ordinal or a heading
_CONSONANTS = re.compile(r"[B-DF-HJ-NP-TV-XZ]{2,4}")
_WORK_TITLE = re.compile(r"《[^《》\n]{1,40}》")
_LONGEST_WORD = 40
_LONGEST_UNLISTED = 4  # letters; a longer word is no abbreviation unless it is listed


def word_before(text: str, offset: int) -> str:
    if not (before := text[max(offset - _LONGEST_WORD, 0) : offset]) or before[-1].isspace():
        return ""
    return _ELIDED.sub("", before.rsplit(None, 1)[-1].lstrip(OPENERS))


def _is_lone_title(text: str, stop: int, word: str) -> bool:
    """As in `PGS. Trần`: capitals that nobody could pronounce make no sentence by themselves."""
    if not _CONSONANTS.fullmatch(word):
        return False
    before = text[max(stop - _LONGEST_WORD, 0) : stop - len(word)]
    return PARAGRAPH_BREAK.split(before)[-1].rstrip()[-1:] in ".!?"


class Stops:
    """`words` are those that the model has met, in lower case."""

    def __init__(self, abbreviations: Abbreviations | None, words: Iterable[str]) -> None:
        self._decisive = abbreviations is not None
        lists = abbreviations or Abbreviations(possible=[], certain=[], starters=[], attached=[])
        self._possible, self._certain = set(lists.possible), set(lists.certain)
        self._starters, self._attached = set(lists.starters), set(lists.attached)
        self._attaches = 2 * len(self._attached) > len(self._certain)
        self._words = set(words) if abbreviations else set()

    def mark(self, text: str, guards: Guards) -> None:
        for stop in STOP.finditer(text):
            marks, closers, space, following = stop.groups()
            start, end = stop.span()
            if guards.forbidden[start]:  # in an address
                continue
            if closers:
                guards.sentence[end - len(closers) : end] = LATER
            if marks[-1] in _UNAMBIGUOUS:
                guards.required[start] = guards.required[end - len(closers)] = True
                if following.isalnum() and (not closers or marks == "。"):
                    guards.end_sentence(end)
            elif closers and following and (not space or following.islower()):
                guards.sentence[end] = NEVER
            elif self._decisive:
                self._mark_plain(text, stop, guards)
        for title in _WORK_TITLE.finditer(text):
            guards.sentence[title.start() + 1 : title.end()] = NEVER
        if self._decisive:
            mark_lists(text, guards)
            mark_run_in_lists(text, guards, has_ordinals="0" in self._possible)

    def _mark_plain(self, text: str, stop: re.Match[str], guards: Guards) -> None:
        marks, closers, space, following = stop.groups()
        start, end = stop.span()
        word = word_before(text, start)
        opens = following[:1].isalpha() and not following[0].islower()
        if marks != ".":
            is_clear = following in self._starters or (not closers and word.islower())
            is_clear |= text.startswith(("¿", "¡"), end + len(space))
            if opens and space and marks[-1] in "!?" and is_clear:
                guards.end_sentence(end)
        elif len(word) == 1 and word.isupper() and opens and _INITIAL.match(text, start):
            guards.sentence[end] = NEVER
            guards.forbidden[start] = self._attaches and not PARAGRAPH_BREAK.search(space)
        elif (spelling := spelling_of(word)) in self._certain:
            if following.isalnum() and not closers and following not in self._starters:
                guards.sentence[end] = NEVER
                if spelling in self._attached and space and not PARAGRAPH_BREAK.search(space):
                    guards.forbidden[start] = True
        elif not closers and self._is_unlisted_abbreviation(text, start, word, following):
            guards.sentence[end] = NEVER
        elif word.isdigit():
            before = text[max(start - len(word) - 2, 0) : start - len(word)]
            is_inner = before[:1].isalpha() or guards.sentence[start - len(word) - 1] == NEVER
            if following in self._starters and space and before[1:] == " " and is_inner:
                guards.end_sentence(end)
        elif _FIGURE.search(word):
            if opens and space:
                guards.end_sentence(end)
        elif self._is_ordinary(word):
            if space or end == len(text):
                guards.required[start] = guards.required[start + 1] = True
                if opens:
                    guards.end_sentence(end)
            elif word.islower() and self._opens_unspaced(text, following, end):
                guards.required[start] = True
                guards.end_sentence(end)

    def _is_unlisted_abbreviation(self, text: str, stop: int, word: str, following: str) -> bool:
        if not following[:1].isdigit():
            is_name = following[:1].isupper() and following not in self._starters
            return is_name and _is_lone_title(text, stop, word)
        if len(small := word.lower()) > _LONGEST_UNLISTED and small not in self._words:
            small = small[-3:]  # it may be a compound, such as `Hauptstr. 5`
        return len(small) <= _LONGEST_UNLISTED and word.isalpha() and small in self._possible

    def _is_ordinary(self, word: str) -> bool:
        small = word.lower()
        if len(word) < 2 or not word.isalpha() or word[1:] != small[1:] or small in self._possible:
            return False
        return small in self._words or len(word) > _LONGEST_UNLISTED

    def _opens_unspaced(self, text: str, word: str, offset: int) -> bool:
        """As in `home.Then we`, and not in `file.Close()`."""
        spaced = text[offset + len(word) : offset + len(word) + 1] in (" ", ",")
        return spaced and word.istitle() and word.lower() in self._words
