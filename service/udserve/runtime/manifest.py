"""What a model folder says about itself."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson
from pydantic import BaseModel, ConfigDict, ValidationError

from udserve.errors import ModelError
from udserve.segmentation.multiwords import Expansions
from udserve.segmentation.stride import Stride

FORMAT_VERSION = 2  # it only adds to version 1, whose models load as they are
MANIFEST = "manifest.json"
CARD = "README.md"
VOCABULARIES = "vocabularies.json"
ADAPTERS = "adapters.safetensors"
TOKENIZER = "tokenizer.json"
BUILD = "build.json"  # checksums of the adapters, and of the files that were built from them


class Labels(NamedTuple):
    """The classes of the parser's outputs, in order."""

    upos: list[str]
    xpos: list[str]
    feats: list[str]
    lemma_rules: list[str]
    deprels: list[str]

    def tag_sets(self) -> tuple[list[str], ...]:
        return self.upos, self.xpos, self.feats, self.lemma_rules


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Vocabularies(Record):
    segmenter_words: list[str]
    segmenter_buckets: int
    character_buckets: int
    spaces_in_words: bool
    expansions: Expansions
    parser_words: list[str]
    parser_buckets: int
    labels: Labels
    lemmas: dict[str, dict[str, str]]  # by UPOS and form; these beat the rules
    root_label: str = "root"
    stride: Stride = Stride()


class Source(Record):
    name: str
    licence: str
    credit: str
    url: str | None = None


class Manifest(Record):
    """The model's name is that of its folder."""

    format_version: int = FORMAT_VERSION
    aliases: list[str]
    language: str | None
    licence: str | None
    sources: list[Source]
    checksums: dict[str, str]  # SHA-256 by file name
    recipe: dict[str, Any]
    scores: dict[str, dict[str, float]]  # by data set, then by metric

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = orjson.loads((folder / MANIFEST).read_bytes())
            version = fields.get("format_version") if isinstance(fields, dict) else None
            if version not in range(1, FORMAT_VERSION + 1):
                raise ModelError(
                    f"model {folder.name} has format version {version}, "
                    f"but this release of udserve reads versions up to {FORMAT_VERSION}"
                )
            return cls.model_validate(fields)
        except (OSError, orjson.JSONDecodeError, ValidationError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise ModelError(f"model {folder.name}: cannot read {MANIFEST}: {reason}") from None

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")

    def built_files(self, folder: Path) -> dict[str, str] | None:
        """Checksums of what `udserve-train export` adds; None if that is still to be run."""
        if ADAPTERS not in self.checksums:
            return {}
        try:
            built: dict[str, str] = orjson.loads((folder / BUILD).read_bytes())
        except (OSError, orjson.JSONDecodeError):
            return None
        return built if built.get(ADAPTERS) == self.checksums[ADAPTERS] else None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verify(folder: Path, checksums: dict[str, str]) -> None:
    for name, expected in checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise ModelError(f"model {folder.name} is corrupt: {name} is missing or has changed")
