"""Puts a model folder in place, whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from udserve.errors import InputError, ModelError
from udserve.store.manifest import (
    ADAPTERS,
    BUILD,
    CARD,
    CURVE,
    EMBEDDINGS,
    ERRORS,
    GRAPH_FILES,
    MANIFEST,
    TOKENIZER,
    Manifest,
    verify,
)
from udserve.store.sources import fetched

_GRAPHS = [f"{name}.{kind}" for name in ("segmenter", "parser", "labeller") for kind in GRAPH_FILES]


def install(name: str, source: str, models: Path, digest: str | None = None) -> Manifest:
    """With a `digest`, the source's model has to be that very one."""
    if name != Path(name).name or name.startswith("."):
        raise InputError(f"{name!r} is not the name of a model's folder")
    with fetched(name, source) as origin, staged(models / name) as folder:
        manifest = Manifest.read(origin)
        if digest not in (None, manifest.digest()):
            raise InputError(
                f"the {name} in {source} is not this release's; "
                "install udserve again from there, or name that place with --from"
            )
        for path in origin.iterdir():
            if path.name in (MANIFEST, CARD, *manifest.checksums):
                shutil.copyfile(path, folder / path.name)
        verify(folder, manifest.checksums)
    return manifest


def check_replaceable(folder: Path) -> None:
    """Replacing a folder removes all that is in it, so it may hold only a model's own files."""
    if not folder.exists() or not (paths := sorted(folder.iterdir())):
        return
    try:
        ours = {MANIFEST, CARD, CURVE, ERRORS, *Manifest.read(folder).checksums}
    except ModelError:
        raise InputError(f"{folder} is not a model folder, so it will not be replaced") from None
    if ADAPTERS in ours:  # an interrupted build leaves its files unlisted
        ours |= {BUILD, EMBEDDINGS, TOKENIZER, *_GRAPHS}
    if others := [path.name for path in paths if path.name not in ours or not path.is_file()]:
        raise InputError(
            f"{folder} will not be replaced, because it holds files that are not the model's: "
            f"{', '.join(others[:10])}. Move them out, or choose another folder"
        )


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` only once it is complete."""
    folder = folder.resolve()  # a link to it stays a link
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        (new := Path(scratch, folder.name)).mkdir()
        yield new
        check_replaceable(folder)
        old = Path(scratch, ".replaced")
        try:
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():  # or it would be deleted with the scratch
                old.rename(folder)
