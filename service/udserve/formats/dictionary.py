"""A caller's own corrections, which hold whatever a model says."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import msgspec

from udserve.errors import InputError
from udserve.text.aids import plain
from udserve.text.decoding import encodable
from udserve.text.normalization import nfc
from udserve.text.whitespace import printable

LONGEST_ENTRY = 100  # characters
_UPOS = """ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X""".split()


class Dictionary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    abbreviations: list[str] = []
    tokens: list[str] = []
    multiwords: dict[str, str] = {}
    lemmas: dict[str, str | dict[str, str]] = {}  # or by UPOS

    @classmethod
    def decode(cls, packed: bytes) -> Dictionary:
        return msgspec.json.decode(packed, type=cls)


def packed_dictionary(source: object) -> bytes:
    """For `Options`, from its tables or from the path of a TOML file."""
    if not isinstance(source, str | PathLike):
        return packed_tables(source)
    try:
        return packed_tables(tomllib.loads(Path(source).read_text("utf-8-sig")), f"{source}: ")
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{source}: {reason}") from None


def packed_tables(tables: object, origin: str = "dictionary: ") -> bytes:
    try:
        given = msgspec.convert(dict(tables) if isinstance(tables, Mapping) else tables, Dictionary)
        return msgspec.json.encode(
            Dictionary(
                [each + "." * each[-1].isalnum() for each in map(_entry, given.abbreviations)],
                list(map(_entry, given.tokens)),
                dict(map(_multiword, given.multiwords.items())),
                {_entry(form): _lemmas(lemmas) for form, lemmas in given.lemmas.items()},
            )
        )
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{origin}{str(error)[:300]}") from None


def _entry(text: str) -> str:
    entry = " ".join(plain(nfc(encodable(text))).split())
    if not 0 < len(entry) <= LONGEST_ENTRY or printable(entry) != entry:
        raise InputError(f"{text[:40]!r} must have 1 to {LONGEST_ENTRY} printable characters")
    return entry


def _multiword(pair: tuple[str, str]) -> tuple[str, str]:
    token, words = map(_entry, pair)
    if " " in token or " " not in words:
        raise InputError(f"multi-word token {token!r} must have no space, and two or more words")
    return token, words


def _lemmas(lemmas: str | dict[str, str]) -> str | dict[str, str]:
    if isinstance(lemmas, str):
        return _entry(lemmas)
    if unknown := lemmas.keys() - _UPOS:
        raise InputError(f"{min(unknown)[:40]!r} is not a UPOS; use one of {', '.join(_UPOS)}")
    return {upos: _entry(lemma) for upos, lemma in lemmas.items()}
