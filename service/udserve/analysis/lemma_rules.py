"""Lemma rules: how to get from a form to its lemma, and back (after Straka 2018).

A rule spells out what it removes, so it applies only to forms that really have those letters.
"""

from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple, Self

from udserve.analysis.edit_scripts import LITERAL, EditScript
from udserve.sentence import UNKNOWN
from udserve.text.casing import lower, turkic_lower
from udserve.text.characters import PLAIN_QUOTES

CASINGS: dict[str, Callable[[str], str]] = {
    "lower": lower,
    "keep": str,
    "title": lambda form: form[:1].upper() + lower(form[1:]),
    "upper": str.upper,
    "turkic-lower": turkic_lower,
    "turkic-title": lambda form: form[:1] + turkic_lower(form[1:]),
}


def rule_function(label: str) -> Callable[[str], str]:
    """From a form to its lemma, or to "" if the rule does not fit. Either kind of rule will do."""
    if label == UNKNOWN:
        return lambda _: UNKNOWN
    fields = label.split("\t")
    return (EditScript(*fields) if is_script(label) else LemmaRule(*fields)).function()


def is_script(label: str) -> bool:
    return len(label.split("\t")) == len(EditScript._fields)


def is_literal(label: str) -> bool:
    """Whether the rule gives one lemma, whatever the form."""
    return label.startswith(f"{LITERAL}\t")


class LemmaRule(NamedTuple):
    """Recase the form, then swap its prefix and its suffix."""

    casing: str = "keep"
    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    @classmethod
    def between(cls, form: str, lemma: str, turkic: bool = False) -> Self | None:
        """The rule with the least editing, or None if it would have to touch a digit."""
        lemma = lemma.translate(PLAIN_QUOTES)
        candidates = []
        for casing in ["turkic-lower", "keep", "turkic-title", "upper"] if turkic else CASINGS:
            cased = CASINGS[casing](form).translate(PLAIN_QUOTES)
            if cased == lemma:
                return cls(casing)
            start, at, size = SequenceMatcher(None, cased, lemma, False).find_longest_match()
            edits = cased[:start], lemma[:at], cased[start + size :], lemma[at + size :]
            candidates.append(cls(casing, *edits))
        rule = min(candidates, key=lambda rule: len("".join(rule[1:])))
        return None if any(map(str.isdigit, "".join(rule[1:]))) else rule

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
