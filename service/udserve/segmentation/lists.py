"""The items of a list are sentences, and their numbers are not."""

import re
from itertools import pairwise

from udserve.segmentation.guards import NEVER, Guards

_MARKER = r"[^\S\n]*+((?:\d\d?(?:\.\d\d?)*+\.|\(?\w\d?\)|[-*•])) +(?=[^\W\d])"
_ITEM, _FIRST_ITEM = re.compile(rf"\n{_MARKER}"), re.compile(_MARKER)
_RUN_IN_END = re.compile(r"[.)](?:(?<=(?<!\S)[a-z].)|(?<=\d.))\)? +(?=[^\W\d])")
_RUN_IN = re.compile(r"(?<!\S)(?:[•⁃] ?)?(\d\d?|[a-z])(\.\)?|\)) +\Z")
_LONGEST_MARKER, _LONGEST_RUN_IN_ITEM = 12, 400  # characters


def mark_lists(text: str, guards: Guards) -> None:
    """A line may also begin with a number by chance, but not after a colon or another item."""
    lines = text.replace("\r\n", " \n")  # the length is kept
    for line_break in "\r\x85\u2028\u2029":
        lines = lines.replace(line_break, "\n")
    previous = -1  # where the last item's line began
    if first := _FIRST_ITEM.match(lines):
        guards.sentence[first.start(1) + 1 : first.end(1) + 1], previous = NEVER, 0
    for item in _ITEM.finditer(lines):
        line = lines.rfind("\n", 0, item.start()) + 1
        above = lines[line : item.start()].rstrip()
        if line == previous or not above or above[-1] in ":." or text[item.start()] == "\u2029":
            guards.end_sentence(line + len(above))
            guards.sentence[item.start(1) + 1 : item.end(1) + 1] = NEVER
            previous = item.start() + 1


def mark_run_in_lists(text: str, guards: Guards, has_ordinals: bool) -> None:
    """As in `1) Unplug it 2) Wait`. Where `2.` may be an ordinal, it must follow punctuation."""
    ends = (match.end() for match in _RUN_IN_END.finditer(text))
    found = (_RUN_IN.search(text, max(end - _LONGEST_MARKER, 0), end) for end in ends)
    listed = None  # the last marker that is known to be an item's
    for one, other in pairwise(filter(None, found)):
        before, between = _text_before(text, one.start()), _text_before(text, other.start())
        if (
            one[2] == other[2]
            and _number(other[1]) == _number(one[1]) + 1
            and other.start() - one.end() < _LONGEST_RUN_IN_ITEM
            and (one is listed or before[-1:] in ".:!?")
            and not (has_ordinals and one[2] == "." and between[-1:].isalnum())
        ):
            listed = other
            for marker in (one, other):
                guards.sentence[marker.start() + 1 : marker.end()] = NEVER
            if text[other.end()].isupper() and between[-1:] not in ",;":
                guards.end_sentence(other.start() - _spaces_before(text, other.start()))
            if before[-1:] == ":" and text[one.start() - 1] == " " and text[one.end()].islower():
                guards.sentence[one.start() - _spaces_before(text, one.start())] = NEVER


def _number(label: str) -> int:
    return int(label) if label.isdigit() else -100 + ord(label) - ord("a")


def _text_before(text: str, offset: int) -> str:
    return text[max(offset - _LONGEST_MARKER, 0) : offset].rstrip()


def _spaces_before(text: str, offset: int) -> int:
    return min(offset, _LONGEST_MARKER) - len(_text_before(text, offset))
