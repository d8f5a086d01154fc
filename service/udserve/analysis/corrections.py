"""The lemmas of a caller's dictionary."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from udserve.formats.dictionary import Dictionary
from udserve.text.casing import lower


def correct_lemmas(
    packed: bytes, forms: Sequence[str], upos: Sequence[str], lemmas: list[str]
) -> None:
    """An entry in small letters holds for any case, but not for a name unless it says PROPN."""
    entries = _lemmas_of(packed)
    for word, form in enumerate(forms if entries else ()):
        entry = entries.get(form) or entries.get(lower(form))
        if isinstance(entry, dict):
            lemmas[word] = entry.get(upos[word], lemmas[word])
        elif entry and (upos[word] != "PROPN" or form in entries):
            lemmas[word] = entry


@lru_cache(maxsize=8)
def _lemmas_of(packed: bytes) -> Mapping[str, str | dict[str, str]]:
    return Dictionary.decode(packed).lemmas
