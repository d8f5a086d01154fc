"""Recipe files, and how one adds to another."""

import tomllib
from functools import reduce
from pathlib import Path
from typing import Any

from udserve.errors import InputError
from udserve_trainer.text_files import read_text

PRESETS = {
    f"preset:{name}": Path(__file__).parent / f"presets/{name}.toml" for name in ("fast", "large")
}


def read_settings(path: Path, heirs: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in heirs:
        raise InputError(f"{path} is its own base")
    return with_bases(read_toml(path), path, heirs)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None


def with_bases(own: dict[str, Any], path: Path, heirs: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The key `base` names a file or a preset that these settings add to, or a list of those."""
    own = dict(own)
    named = own.pop("base", [])
    bases = (
        read_settings(PRESETS.get(str(name), path.parent / str(name)), (*heirs, path.resolve()))
        for name in (named if isinstance(named, list) else [named])
    )
    settings: dict[str, Any] = reduce(merged, [*bases, own])
    return settings


def merged(base: Any, own: Any) -> Any:
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: merged(base.get(key), value) for key, value in own.items()}
    # Lists of files, names and sources add up. Numbers, such as `loss_weights`, replace.
    if isinstance(base, list) and isinstance(own, list):
        return own + [item for item in base if not isinstance(item, int | float)]
    return own
