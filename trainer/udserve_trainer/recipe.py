"""Recipes: all that decides a trained model. The defaults need nothing but a treebank."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from udserve.errors import InputError
from udserve.runtime.manifest import Source


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NetworkRecipe(Section):
    vocabulary: int = 30_000
    vectors: str | None = None  # a Hugging Face model whose embeddings start off the vocabulary
    word_width: int = 96
    spelling_width: PositiveInt = 62
    buckets: PositiveInt = 16_384
    layers: PositiveInt = 3
    units: PositiveInt = 126  # export adds two, and int8 kernels like multiples of 16
    transformer: str | None = None  # a Hugging Face model to adapt, in place of the BiLSTM
    rank: PositiveInt = 16
    adapter_learning_rate: float = 7e-4

    epochs: PositiveInt = 30  # passes over the treebank
    # If set, `epochs` holds for a treebank of this many words, and grows as the square root of
    # how much smaller the real one is.
    epochs_for: PositiveInt | None = None
    distilled_epochs: float = 0  # passes over the teacher's text, mixed into those
    batch_size: PositiveInt = 800  # padded positions
    learning_rate: float = 3e-3
    weight_decay: float = 0.01
    dropout: float = 0.3
    word_dropout: float = 0.2

    def scaled_to(self, words: int) -> Self:
        epochs = self.epochs * ((self.epochs_for or words) / words) ** 0.5
        return self.model_copy(update={"epochs": max(round(epochs), 1), "epochs_for": None})


class ParserRecipe(NetworkRecipe):
    tag_width: PositiveInt = 128
    arc_width: PositiveInt = 96
    label_width: PositiveInt = 112
    label_smoothing: float = 0.03


class SegmenterRecipe(NetworkRecipe):
    vocabulary: int = 20_000
    word_width: int = 40
    spelling_width: PositiveInt = 38
    buckets: PositiveInt = 8_192
    layers: PositiveInt = 2
    units: PositiveInt = 46
    character_width: PositiveInt = 24
    character_buckets: PositiveInt = 16_384

    epochs: PositiveInt = 16
    batch_size: PositiveInt = 1_200
    learning_rate: float = 5e-3
    weight_decay: float = 0.3
    dropout: float = 0.15
    word_dropout: float = 0.25


class Text(Source):
    path: str
    words: PositiveInt | None = None  # how much of it to take, if not all


class Distillation(Section):
    teacher: str
    text: list[Text] = Field(min_length=1)


class Recipe(Section):
    """Paths are relative to the data folder."""

    aliases: list[str] = []
    language: str | None = None
    licence: str | None = None
    sources: list[Source] = []
    train: list[str] = []
    dev: list[str] = []
    seed: int = 1
    segmenter: SegmenterRecipe = SegmenterRecipe()
    parser: ParserRecipe = ParserRecipe()
    distillation: Distillation | None = None

    @model_validator(mode="after")
    def _one_transformer(self) -> Self:
        if self.segmenter.transformer not in (None, self.parser.transformer):
            raise ValueError("the segmenter's transformer must be the parser's too")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        """The key `base` names a file of settings that this one adds to."""
        try:
            own = _read_toml(path)
            base = _read_toml(path.parent / str(own.pop("base"))) if "base" in own else {}
            return cls.model_validate(_merged(base, own))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, ValidationError) as error:
            raise InputError(f"{path}: {error}") from None


def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _merged(base: Any, own: Any) -> Any:
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _merged(base.get(key), value) for key, value in own.items()}
    return own + base if isinstance(base, list) and isinstance(own, list) else own
