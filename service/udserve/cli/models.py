"""Listing and installing models."""

import sys
from contextlib import suppress
from pathlib import Path

from udserve.errors import ModelError
from udserve.store.catalogue import Catalogue, user_models
from udserve.store.index import language_name, shipped, shipped_by_name
from udserve.store.install import install
from udserve.store.manifest import Manifest, verify
from udserve.store.names import look_up, unknown_model
from udserve.store.sources import package_origin


def print_models(models: Path | None) -> None:
    rows = {
        each.name: (each.language, each.licence, "available", each.aliases) for each in shipped()
    }
    for entry in Catalogue(models).scan():
        if manifest := entry.manifest:
            rows[entry.name] = manifest.language, manifest.licence, entry.state, entry.aliases
        else:
            rows[entry.name] = None, None, entry.state, [str(entry.problem)]
    for name, (code, licence, state, aliases) in sorted(rows.items()):
        language, terms = language_name(code) or code or "", licence or "licence not stated"
        print(f"{name:20} {language:13} {state:10} {terms:28} {', '.join(aliases)}".rstrip())


def install_model(name: str, source: str | None, models: Path | None) -> None:
    listed = look_up(shipped_by_name(), name)
    name = listed.name if listed and not (source and Path(source, name).is_dir()) else name
    digest = listed.digest if listed and not source else None
    folder = None if source else _at_hand(name, models, digest)
    if folder is None:
        if not (source or listed):
            raise unknown_model(name, [each.name for each in shipped()])
        print(f"fetching {name}", file=sys.stderr)
        folder = (models or user_models()) / name
        install(name, source or package_origin(), folder.parent, digest)
    if Manifest.read(folder).built_files(folder) is None:
        from udserve.building.large import build

        print(f"building {name}", file=sys.stderr)
        build(folder)
    print(f"installed {folder}")


def _at_hand(name: str, models: Path | None, digest: str | None) -> Path | None:
    """Its folder, if a sound copy is where it would be used."""
    for entry in Catalogue(models).scan() if not models or models.is_dir() else ():
        is_there = not models or entry.folder.parent == models.absolute()
        if entry.name == name and is_there and entry.manifest:
            if digest not in (None, entry.manifest.digest()):
                return None
            with suppress(ModelError):
                verify(entry.folder, entry.manifest.checksums)
                return entry.folder
    return None
