"""What a model folder says about itself."""

import hashlib
import re
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from udserve.errors import ModelError

FORMAT_VERSION = 3  # it only adds to the earlier versions, whose models load as they are
MANIFEST = "manifest.json"
CARD = "README.md"
CURVE, ERRORS = "learning-curve.svg", "errors.md"  # the reports of a training run
GRAPH_FILES = ("weights", "int8.onnx", "float.onnx")  # after the name of each graph
ADAPTERS = "adapters.safetensors"
TOKENIZER, EMBEDDINGS = "tokenizer.json", "embeddings.weights"  # of the base
BUILD = "build.json"  # checksums of the adapters, and of the files that were built from them


# These are msgspec's, since importing pydantic would add 10 MB to every worker.
class Part(msgspec.Struct, frozen=True):
    """A JSON file of a model."""

    file: ClassVar[str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / cls.file).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / self.file).write_bytes(msgspec.json.encode(self))


class Source(msgspec.Struct, frozen=True):
    name: str
    licence: str
    credit: str
    url: str | None = None


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The model's name is that of its folder."""

    format_version: int = FORMAT_VERSION
    aliases: list[str]
    language: str | None
    licence: str | None
    sources: list[Source]
    checksums: dict[str, str]  # SHA-256 by file name
    recipe: dict[str, Any]
    gold_words: int | None = None  # that it was trained on, those of helper treebanks included
    scores: dict[str, dict[str, float]]  # by data set, then by metric

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = msgspec.json.decode((folder / MANIFEST).read_bytes())
            version = fields.get("format_version") if isinstance(fields, dict) else None
            if version not in range(1, FORMAT_VERSION + 1):
                raise ModelError(
                    f"model {folder.name} has format version {version}, "
                    f"but this release of udserve reads versions up to {FORMAT_VERSION}"
                )
            return msgspec.convert(fields, cls)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise ModelError(f"model {folder.name}: cannot read {MANIFEST}: {reason}") from None

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(
            msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"
        )

    def digest(self) -> str:
        """It stands for the model's files, and is the same wherever they are."""
        return hashlib.sha256(str(sorted(self.checksums.items())).encode()).hexdigest()

    def built_files(self, folder: Path) -> dict[str, str] | None:
        """Checksums of what building adds; None if that is still to be done."""
        if ADAPTERS not in self.checksums:
            return {}
        built = read_build(folder)
        return built if built.get(ADAPTERS) == self.checksums[ADAPTERS] else None


def read_build(folder: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode((folder / BUILD).read_bytes(), type=dict[str, str])
    except OSError, ValueError:
        return {}


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verify(folder: Path, checksums: dict[str, str]) -> None:
    for name, expected in checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise ModelError(f"model {folder.name} is corrupt: {name} is missing or has changed")


def is_non_commercial(licence: str | None) -> bool:
    return bool(re.search(r"\bNC\b|non-?commercial", licence or "", re.IGNORECASE))
