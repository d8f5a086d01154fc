"""The recipes that the flags of `udserve-train train` stand for."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from udserve.errors import InputError
from udserve_trainer.recipe.files import PRESETS, merged, read_settings
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.tables import settings_at

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
_UNSTATED = {"licence": "not stated", "credit": "not stated"}
Settings = dict[str, Any]


class Flags(NamedTuple):
    recipe: Path | None
    train: Sequence[Path]
    dev: Sequence[Path]
    encoder: str | None
    vectors: Path | None
    distil: Sequence[Path]
    teacher: str | None
    fine_tune: str | None
    lexicon: Path | None = None

    def recipes(self, out: Path) -> dict[Path, Recipe]:
        """By model folder, in order: a teacher that does not exist yet comes first."""
        if self.fine_tune and (self.encoder or self.vectors or self.distil):
            raise InputError("--fine-tune cannot be used with --encoder, --vectors or --distil")
        if self.encoder and self.vectors and not self.distil:
            raise InputError("--encoder brings its own word vectors; leave out --vectors")
        if self.teacher and (self.encoder or not self.distil):
            raise InputError("--teacher goes with --distil, and without --encoder")
        own = settings_at(self.recipe) if self.recipe else {}
        if self.train:
            own |= {"train": _absolute(self.train), "dev": []}
        if self.dev:
            own["dev"] = _absolute(self.dev)
        if self.fine_tune:
            own["start_from"] = self.fine_tune
        if self.lexicon:
            own["lexicon"] = [_source(self.lexicon)]
        vectors = {"parser": {"vectors": str(self.vectors.absolute())}} if self.vectors else {}
        if not self.distil:
            return {out: self._large(own) if self.encoder else self._recipe(own, vectors)}

        sibling = out.with_name(f"{out.name}-large")
        texts = list(map(_source, self.distil))
        distillation = {"distillation": {"teacher": self.teacher or sibling.name, "text": texts}}
        student = {out: self._recipe(_preset("fast"), own, vectors, distillation)}
        if self.teacher or sibling.exists():
            return student
        return {sibling: self._large(own | {"distillation": None})} | student

    def _large(self, own: Settings) -> Recipe:
        encoder = {"transformer": self.encoder or DEFAULT_ENCODER}
        return self._recipe(_preset("large"), own, {"segmenter": encoder, "parser": encoder})

    def _recipe(self, *layers: Settings) -> Recipe:
        return Recipe.of(reduce(merged, layers), self.recipe or "the flags")


def _preset(name: str) -> Settings:
    return read_settings(PRESETS[f"preset:{name}"])


def _source(path: Path) -> Settings:
    return {"path": str(path.absolute()), "name": path.name} | _UNSTATED


def _absolute(paths: Sequence[Path]) -> list[str]:
    return [str(path.absolute()) for path in paths]
