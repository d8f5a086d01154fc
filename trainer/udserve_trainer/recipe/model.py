"""Recipes: all that decides a trained model. The defaults need nothing but a treebank."""

from itertools import chain
from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    Field,
    PositiveInt,
    SerializeAsAny,
    ValidationError,
    field_validator,
    model_validator,
)

from udserve.errors import InputError
from udserve_trainer.recipe.files import merged
from udserve_trainer.recipe.networks import ParserRecipe, Section, SegmenterRecipe
from udserve_trainer.recipe.paper import PaperParserRecipe, PaperSegmenterRecipe, usual_or_paper
from udserve_trainer.recipe.tables import DICTIONARIES, settings_at

_DISTILLED_EPOCHS = {"segmenter": 3, "parser": 9}  # for a recipe that has a teacher and sets none


class Credited(BaseModel, frozen=True):
    name: str
    licence: str
    credit: str
    url: str | None = None


class Text(Credited, frozen=True):
    path: str
    words: PositiveInt | None = None  # how much of it to take, if not all


class Dictionary(Credited, frozen=True):
    path: str  # of a list of forms, or of a treebank; or else PACKAGE:LANGUAGE


class Distillation(Section):
    teacher: str
    text: list[Text] = Field(min_length=1)
    words: PositiveInt | None = None  # the most in all; the longest texts are cut to one size


class Recipe(Section):
    """Paths are relative to the data folder."""

    aliases: list[str] = []
    language: str | None = None
    licence: str | None = None
    sources: list[Credited] = []
    train: list[str] = []
    dev: list[str] = []
    helpers: list[str] = []  # other treebanks, whose annotation style is not to be copied
    held_out: list[str] = []  # test sets: their sentences are taken out of all training data
    words_each: PositiveInt | None = None  # the most that is taken from each file of `train`
    helper_words: PositiveInt | None = None  # and from each of `helpers`
    universal: bool = False  # learn only UPOS, universal features and universal relations
    start_from: str | None = None  # a model to fine-tune, which decides the networks' sizes
    seed: int = 1
    segmenter: SerializeAsAny[SegmenterRecipe] = SegmenterRecipe()
    parser: SerializeAsAny[ParserRecipe] = ParserRecipe()
    distillation: Distillation | None = None
    lexicon: list[Dictionary] = []
    word_lists: list[Dictionary] = []  # for the segmenter, where spaces do not part the words
    abbreviations: list[Dictionary] = []  # besides those that the text shows

    @field_validator("segmenter", mode="before")
    @classmethod
    def _segmenter_kind(cls, given: Any) -> Any:
        return usual_or_paper(given, SegmenterRecipe, PaperSegmenterRecipe)

    @field_validator("parser", mode="before")
    @classmethod
    def _parser_kind(cls, given: Any) -> Any:
        return usual_or_paper(given, ParserRecipe, PaperParserRecipe)

    @model_validator(mode="after")
    def _one_transformer(self) -> Self:
        if self.segmenter.transformer not in (None, self.parser.transformer):
            raise ValueError("the segmenter's transformer must be the parser's too")
        return self

    @property
    def distils(self) -> bool:
        epochs = self.segmenter.distilled_epochs + self.parser.distilled_epochs
        return self.distillation is not None and epochs > 0

    def telling_apart(self, treebanks: list[str]) -> Self:
        networks = {"segmenter": self.segmenter, "parser": self.parser}
        named = {"treebanks": tuple(treebanks)}
        return self.model_copy(update={k: v.model_copy(update=named) for k, v in networks.items()})

    def without_folders(self) -> Self:
        """For a manifest, which travels: it names the data without saying where that lay."""
        settings = self.model_dump()
        for part in ("train", "dev", "helpers", "held_out"):
            settings[part] = [Path(path).name for path in settings[part]]
        texts = settings["distillation"]["text"] if self.distillation else []
        for source in chain(texts, *(settings[key] for key in DICTIONARIES)):
            source["path"] = Path(source["path"]).name
        for network in (settings["segmenter"], settings["parser"]):
            if network["vectors"] and Path(network["vectors"]).is_file():
                network["vectors"] = Path(network["vectors"]).name
        return self.model_validate(settings)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.of(settings_at(path), path)

    @classmethod
    def of(cls, settings: dict[str, Any], origin: Path | str) -> Self:
        for name, epochs in _DISTILLED_EPOCHS.items() if settings.get("distillation") else ():
            settings = merged({name: {"distilled_epochs": epochs}}, settings)
        try:
            recipe = cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(f"{origin}: {error}") from None
        if recipe.distils != bool(recipe.distillation):
            raise InputError(f"{origin}: [distillation] needs distilled_epochs above 0")
        return recipe
