"""Multi-word tokens whose words do not spell them out, such as `im` = `in dem`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from os.path import commonprefix
from typing import Self

from udserve.store.vocabularies import Expansions

_LONGEST_SUFFIX = 16
_CLITIC_CONTEXT = 7  # letters
_MOST_CLITICS = 3
_SHORTEST_HOST = 2  # letters; `ao` = `a o` teaches no clitic
_ACUTE = "\u0301"


class Expander(Expansions):
    """Learns those tables, and applies them."""

    @classmethod
    def learn(cls, examples: Iterable[tuple[str, list[str]]]) -> Self:
        seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        suffixes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        clitics: dict[str, Counter[str]] = defaultdict(Counter)
        for form, words in examples:
            seen[form.lower()][tuple(word.lower() for word in words)] += 1
        forms = {form: list(words) for form, words in _commonest(seen).items()}
        for form, (first, *others) in forms.items():
            halves = [_unaccented(form[: len(first)]), form[len(first) :]]
            if len(first) >= _SHORTEST_HOST and halves == [first, "".join(others)]:
                rest = form
                for clitic in [*reversed(others), ""]:
                    for ending in _endings(rest):
                        if len(ending) >= len(clitic):
                            clitics[ending][clitic] += 1
                    rest = rest.removesuffix(clitic)
            elif (stem := len(commonprefix([form, first]))) > 1:  # noqa: RUF071 (not paths)
                suffixes[form[stem:]][first[stem:], *others] += 1
        by_suffix = {suffix: list(words) for suffix, words in _commonest(suffixes).items()}
        return cls(forms, by_suffix, _commonest(clitics))

    def expand(self, form: str) -> list[str]:
        """The words of the token: only the form itself if nothing is known of it."""
        if words := self.forms.get(form.lower()):
            words = [words[0].capitalize() if form[0].isupper() else words[0], *words[1:]]
        else:
            words = self._by_clitics(form) or self._by_suffix(form)
        return [word.upper() for word in words] if len(form) > 1 and form.isupper() else words

    def host_of(self, form: str) -> str | None:
        """If the form could be a word that took an accent with its clitics: that word."""
        words = self._by_clitics(form := form.lower())
        return words[0] if words and not form.startswith(words[0]) else None

    def certainty(self) -> Callable[[str], bool] | None:
        """A quick test of whether a token has to be expanded; None if none has to."""
        listed = {*self.certain, *map(str.capitalize, self.certain), *map(str.upper, self.certain)}
        hosts, clitics = set(self.hosts), tuple(filter(None, set(self.clitics.values())))

        def is_certain(form: str) -> bool:
            return form in listed or (
                not form.isascii() and form.endswith(clitics) and self.host_of(form) in hosts
            )

        return is_certain if hosts else listed.__contains__ if listed else None

    def _by_clitics(self, form: str) -> list[str]:
        host, clitics = form, list[str]()
        while len(clitics) < _MOST_CLITICS:
            known = (self.clitics[end] for end in _endings(host.lower()) if end in self.clitics)
            clitic = next(known, "")
            _, hyphen, last = host.rpartition("-")  # a short part after one is a clitic itself
            if not clitic or len(last) - len(clitic) < _SHORTEST_HOST + len(hyphen):
                break
            host, clitics = host[: -len(clitic)], [clitic, *clitics]
        return [_unaccented(host), *clitics] if clitics else []

    def _by_suffix(self, form: str) -> list[str]:
        for stem in range(max(2, len(form) - _LONGEST_SUFFIX), len(form)):
            if words := self.suffixes.get(form[stem:].lower()):
                return [form[:stem] + words[0], *words[1:]]
        return [form]


def _endings(word: str) -> list[str]:
    """Longest first."""
    return [word[-length:] for length in range(min(len(word), _CLITIC_CONTEXT), 0, -1)]


def _unaccented(word: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace(_ACUTE, ""))


def _commonest[Choice](choices: Mapping[str, Counter[Choice]]) -> dict[str, Choice]:
    return {key: counts.most_common(1)[0][0] for key, counts in sorted(choices.items())}
