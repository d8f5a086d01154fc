"""Which models there are, and which names they answer to."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, Self

from udserve.errors import InputError, ModelError, UnknownModelError
from udserve.store.index import shipped_by_name
from udserve.store.manifest import ADAPTERS, BUILD, MANIFEST, Manifest
from udserve.store.names import look_up, unknown_model

DEFAULT_MODEL = "en_ewt"
_PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = (_PACKAGE / "models").is_dir()
_OWN_MODELS = _PACKAGE / "models" if _IN_WHEEL else _PACKAGE.parent.parent / "models"
BUNDLED_MODEL = _OWN_MODELS / DEFAULT_MODEL
State = Literal["installed", "not built", "unreadable", "available"]
_Stamp = list[tuple[int, int, int] | None]


class Entry(NamedTuple):
    folder: Path
    manifest: Manifest | None
    problem: str | None = None  # why the model cannot be served

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def aliases(self) -> list[str]:
        """A large model is slow enough that it has to be asked for as one."""
        aliases = self.manifest.aliases if self.manifest else []
        large = self.name.endswith("-large")
        return [alias for alias in aliases if alias.endswith("-large") == large]

    @property
    def is_transformer(self) -> bool:
        return bool(self.manifest and ADAPTERS in self.manifest.checksums)

    @property
    def state(self) -> State:
        if self.manifest is None:
            return "unreadable"
        return "not built" if self.problem else "installed"

    def servable(self) -> Self:
        if self.problem:
            raise ModelError(self.problem)
        return self


class Catalogue:
    def __init__(self, folder: Path | None = None) -> None:
        if folder is not None and not folder.is_dir():
            raise InputError(f"the models folder {folder} does not exist")
        self.folder = (folder or (Path("models") if _IN_WHEEL else _OWN_MODELS)).absolute()
        self._by_name: dict[str, Entry] = {}
        self._by_language: dict[str | None, Entry] = {}
        self._read: dict[Path, tuple[_Stamp, Entry]] = {}

    def scan(self) -> list[Entry]:
        """Read what has changed on disk. The default model is first, and wins a contested alias."""
        read = {}
        for folder in self._folders():
            if (stamp := _stamp(folder))[0]:
                earlier, entry = self._read.get(folder, (None, None))
                read[folder] = stamp, entry if entry and earlier == stamp else _describe(folder)
        self._read = read
        latest = {entry.name: entry for _, entry in reversed(read.values())}
        entries = sorted(latest.values(), key=lambda each: (each.name != DEFAULT_MODEL, each.name))
        users = user_models()
        ranked = sorted(entries, key=lambda each: each.folder.parent == users)[::-1]
        by_alias = {alias: entry for entry in ranked for alias in entry.aliases}
        self._by_name = by_alias | {entry.name: entry for entry in entries}
        self._by_language = {
            entry.manifest.language: entry
            for entry in sorted(ranked, key=lambda each: not each.is_transformer)
            if entry.manifest and not entry.problem
        } | by_alias
        return entries

    def find(self, name: str) -> Entry:
        """Names are looked up, never joined to a path."""
        if not self._by_name:
            # A command wants one model, and its exact name spares reading all the others.
            own = (each for each in self._folders() if each.name == name and _stamp(each)[0])
            self._by_name = {folder.name: _describe(folder) for folder in islice(own, 1)}
        if (entry := look_up(self._by_name, name)) is None or entry.problem:
            installed = [entry.name for entry in self.scan()]
            if (entry := look_up(self._by_name, name)) is None:
                raise unknown_model(name, installed)
        return entry

    def servable(self, name: str) -> Entry:
        return self.find(name).servable()

    def has(self, name: str) -> bool:
        """As of the last scan."""
        return name in self._scanned()._by_name

    def has_language(self, code: str) -> bool:
        return code in self._scanned()._by_language

    def of_language(self, code: str) -> Entry:
        if not self.has_language(code):
            self.scan()
        if (entry := self._by_language.get(code)) is None:
            step = f"run `udserve install {code}`" if code in shipped_by_name() else "name a model"
            raise UnknownModelError(
                f"the language seems to be {code}, and no model for it is installed; {step}"
            )
        return entry.servable()

    def _scanned(self) -> Self:
        if not self._read:
            self.scan()
        return self

    def _folders(self) -> Iterator[Path]:
        """Of two with one name, the earlier counts."""
        yield from self.folder.glob("[!.]*")
        yield BUNDLED_MODEL
        yield from user_models().glob("[!.]*")


def user_models() -> Path:
    from platformdirs import user_data_path

    return user_data_path("udserve", appauthor=False) / "models"


def not_built(name: str) -> ModelError:
    return ModelError(f"model {name} is not built yet; run `udserve install {name}`")


def _stamp(folder: Path) -> _Stamp:
    """It changes when a model is replaced or built. A file that is not there gives None."""
    stamps: _Stamp = []
    for name in (MANIFEST, BUILD):
        try:
            status = (folder / name).stat()
            stamps.append((status.st_ino, status.st_size, status.st_ctime_ns))
        except OSError:
            stamps.append(None)
    return stamps


def _describe(folder: Path) -> Entry:
    try:
        manifest = Manifest.read(folder)
    except ModelError as error:
        return Entry(folder, None, str(error))
    built = manifest.built_files(folder) is not None
    return Entry(folder, manifest, None if built else str(not_built(folder.name)))
