"""Multi-word tokens whose words do not spell them out, such as `im` = `in dem`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from os.path import commonprefix
from typing import NamedTuple, Self

_LONGEST_SUFFIX = 16


class Expansions(NamedTuple):
    """Lower-case forms and suffixes, with the words that take their place."""

    forms: dict[str, list[str]]
    suffixes: dict[str, list[str]]  # the first word is appended to the stem

    @classmethod
    def learn(cls, examples: Iterable[tuple[str, list[str]]]) -> Self:
        forms: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        suffixes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for form, words in examples:
            forms[form.lower()][tuple(word.lower() for word in words)] += 1
        for form, (first, *others) in _commonest(forms).items():
            stem = len(commonprefix([form, first]))  # noqa: RUF071 (these are not paths)
            if stem > 1:
                suffixes[form[stem:]][first[stem:], *others] += 1
        return cls(_commonest(forms), _commonest(suffixes))

    def expand(self, form: str) -> list[str]:
        """The words of the token: only the form itself if nothing is known of it."""
        if words := self.forms.get(form.lower()):
            words = [words[0].capitalize() if form[0].isupper() else words[0], *words[1:]]
        else:
            words = self._by_suffix(form)
        return [word.upper() for word in words] if len(form) > 1 and form.isupper() else words

    def _by_suffix(self, form: str) -> list[str]:
        for stem in range(max(2, len(form) - _LONGEST_SUFFIX), len(form)):
            if words := self.suffixes.get(form[stem:].lower()):
                return [form[:stem] + words[0], *words[1:]]
        return [form]


def _commonest(choices: Mapping[str, Counter[tuple[str, ...]]]) -> dict[str, list[str]]:
    return {key: list(counts.most_common(1)[0][0]) for key, counts in sorted(choices.items())}
