"""Lemma rules as edit scripts, as Straka (2018) has them.

A script says where letters go, not which ones. That suits lemmas that are cut into morphemes.
"""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple, Self

from udserve.text.casing import lower, turkic_lower, turkic_upper

_DELETE, _COPY, _INSERT = "-", "=", "+"
_STEP = re.compile(r"(?s)\+.|.")
_SWITCH = re.compile(r"([UL])(-?\d+)")
LITERAL, _TURKIC = "literal", "T"
_LONGEST = 64  # a longer word is its own rule, since finding a script takes quadratic time


class EditScript(NamedTuple):
    """Edit both ends of the lower-cased form, then recase it."""

    # Where upper and lower case begin, as in "U0L1", after any `_TURKIC`; or `LITERAL`.
    casing: str
    prefix: str  # the lemma itself, if the rule is literal
    suffix: str = ""

    @classmethod
    def between(cls, form: str, lemma: str, copying: bool, turkic: bool = False) -> Self:
        source, target = map(turkic_lower if turkic else lower, (form, lemma))
        casing, literal = _TURKIC * turkic + _casing(lemma), cls(LITERAL, lemma)
        if source == target:
            script = cls(casing, "")
        elif max(len(source), len(target)) > _LONGEST:
            return literal
        else:
            start, at, size = SequenceMatcher(None, source, target, False).find_longest_match()
            prefix = _shortest(source[:start], target[:at], copying)
            suffix = _shortest(source[start + size :], target[at + size :], copying)
            script = cls(casing, prefix, suffix)
        return script if script.function()(form) == lemma else literal

    def label(self) -> str:
        return "\t".join(self)

    def function(self) -> Callable[[str], str]:
        """From a form to its lemma, or to "" if the form is too short."""
        if self.casing == LITERAL:
            return lambda _: self.prefix
        (head, before), (tail, after) = _template(self.prefix), _template(self.suffix)
        down, up = (turkic_lower, turkic_upper) if _TURKIC in self.casing else (lower, str.upper)
        switches = [(up if to == "U" else down, int(at)) for to, at in _SWITCH.findall(self.casing)]

        def apply(form: str) -> str:
            form = down(form)
            if (end := len(form) - after) <= before:
                return ""
            lemma = head.format(*form[:before]) + form[before:end] + tail.format(*form[end:])
            for recase, at in switches:
                lemma = lemma[:at] + recase(lemma[at:])
            return lemma.strip()

        return apply


def _template(script: str) -> tuple[str, int]:
    """A format string over the letters that the script reads, and how many those are."""
    parts, read = [], 0
    for step in _STEP.findall(script):
        if step[0] == _INSERT:
            parts.append(step[1] * (2 if step[1] in "{}" else 1))
        else:
            parts.append(f"{{{read}}}" * (step == _COPY))
            read += 1
    return "".join(parts), read


def _shortest(source: str, target: str, copying: bool) -> str:
    # For the source so far: the steps that make each prefix of the target.
    row = [[_INSERT + letter for letter in target[:end]] for end in range(len(target) + 1)]
    for old in source:
        above, row = row, [[*row[0], _DELETE]]
        for at, new in enumerate(target):
            ways = [[*row[at], _INSERT + new], [*above[at + 1], _DELETE]]
            row.append([*above[at], _COPY] if copying and old == new else min(ways, key=len))
    return "".join(row[-1])


def _casing(lemma: str) -> str:
    switches, upper = [], False
    for at, letter in enumerate(lemma):
        if upper != (upper := letter != letter.lower()):
            switches.append(f"{'LU'[upper]}{at if at <= len(lemma) // 2 else at - len(lemma)}")
    return "".join(switches)
