"""The models that this release comes with, installed or not. `make index` writes their list."""

from functools import cache
from pathlib import Path

import msgspec

from udserve.store.manifest import Manifest

INDEX = Path(__file__).with_name("index.json")


class Listed(msgspec.Struct, frozen=True):
    name: str
    aliases: list[str]
    language: str | None
    language_name: str
    licence: str | None
    digest: str

    @classmethod
    def of(cls, folder: Path) -> Listed:
        """A fast model's last two aliases are its language's name and its treebank's."""
        own, fast = map(
            Manifest.read, (folder, folder.with_name(folder.name.removesuffix("-large")))
        )
        title = fast.aliases[-2:][0].replace("_", " ").title()
        return cls(folder.name, own.aliases, own.language, title, own.licence, own.digest())


@cache
def shipped() -> list[Listed]:
    return msgspec.json.decode(INDEX.read_bytes(), type=list[Listed])


def shipped_by_name() -> dict[str, Listed]:
    return {name: each for each in shipped() for name in (*each.aliases, each.name)}


def language_name(code: str | None) -> str | None:
    return next((each.language_name for each in shipped() if each.language == code), None)


def spell_index(models: Path) -> bytes:
    lines = (msgspec.json.encode(Listed.of(folder)) for folder in sorted(models.glob("[!.]*/")))
    return b"[\n%b\n]\n" % b",\n".join(lines)
