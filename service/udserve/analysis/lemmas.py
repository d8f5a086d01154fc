"""Lemma rules: how to get from a form to its lemma, and back (after Straka 2018).

A rule spells out what it removes, so it applies only to forms that really have those letters.
"""

from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple, Self

from udserve.characters import PLAIN_QUOTES


def _lower(form: str) -> str:
    return form.replace("İ", "i").lower()  # `lower` alone leaves a combining dot behind


def _turkic_lower(form: str) -> str:
    return _lower(form.replace("I", "ı"))


CASINGS: dict[str, Callable[[str], str]] = {
    "lower": _lower,
    "keep": str,
    "title": lambda form: form[:1].upper() + _lower(form[1:]),
    "upper": str.upper,
    "turkic-lower": _turkic_lower,
    "turkic-title": lambda form: form[:1] + _turkic_lower(form[1:]),
}


class LemmaRule(NamedTuple):
    """Recase the form, then swap its prefix and its suffix."""

    casing: str = "keep"
    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    @classmethod
    def between(cls, form: str, lemma: str) -> Self | None:
        """The rule with the least editing, or None if it would have to touch a digit."""
        lemma = lemma.translate(PLAIN_QUOTES)
        candidates = []
        for casing, recase in CASINGS.items():
            cased = recase(form).translate(PLAIN_QUOTES)
            if cased == lemma:
                return cls(casing)
            start, at, size = SequenceMatcher(None, cased, lemma, False).find_longest_match()
            edits = cased[:start], lemma[:at], cased[start + size :], lemma[at + size :]
            candidates.append(cls(casing, *edits))
        rule = min(candidates, key=lambda rule: len("".join(rule[1:])))
        return None if any(map(str.isdigit, "".join(rule[1:]))) else rule

    @classmethod
    def parse(cls, label: str) -> Self:
        return cls(*label.split("\t"))

    def label(self) -> str:
        return "\t".join(self)

    def function(self) -> Callable[[str], str]:
        """`apply`, or something quicker that does the same."""
        return self.apply if any(self[1:]) else CASINGS[self.casing]

    def apply(self, form: str) -> str:
        """The lemma, or "" if the rule does not fit the form."""
        casing, old_prefix, new_prefix, old_suffix, new_suffix = self
        cased = CASINGS[casing](form)
        plain = cased if cased.isascii() else cased.translate(PLAIN_QUOTES)
        end = len(cased) - len(old_suffix)
        if end < len(old_prefix) or not plain.startswith(old_prefix) or plain[end:] != old_suffix:
            return ""
        return (new_prefix + cased[len(old_prefix) : end] + new_suffix).strip()
