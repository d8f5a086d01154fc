"""Starting from a trained model: its shape, its weights, and what it knows of its language."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor

from udserve.errors import InputError
from udserve.store.manifest import Manifest, verify
from udserve.store.vocabularies import Labels, Vocabularies
from udserve_trainer.export.restore import restore
from udserve_trainer.networks.parser import ParserNetwork
from udserve_trainer.networks.segmenter import SegmenterNetwork
from udserve_trainer.paper.choice import make_parser, make_segmenter
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import NetworkRecipe, ParserRecipe, SegmenterRecipe
from udserve_trainer.recipe.paper import PaperParserRecipe

_STYLE, _OTHER_STYLES = "encoder.style", "encoder.treebank.others"


class Base(NamedTuple):
    folder: Path
    recipe: Recipe
    vocabularies: Vocabularies
    same_language: bool  # if not, its labels, lemmas and multi-word tokens are left behind
    main_treebank: str = ""  # of the new model

    @classmethod
    def read(cls, folder: Path, language: str | None, main_treebank: str = "") -> Self:
        manifest = Manifest.read(folder)
        verify(folder, manifest.checksums)
        vocabularies = Vocabularies.read(folder)
        recipe = Recipe.model_validate(manifest.recipe)
        if not (recipe.parser.has_usual_shape() and recipe.segmenter.has_usual_shape()):
            raise InputError(f"{folder.name} cannot be fine-tuned: its networks are not the usual")
        same_language = not recipe.universal and language in (None, manifest.language)
        return cls(folder, recipe, vocabularies, same_language, main_treebank)

    def checksum(self) -> str:
        return Manifest.read(self.folder).digest()

    def adapt(self, recipe: Recipe) -> Recipe:
        usual = recipe.parser.has_usual_shape() and recipe.segmenter.has_usual_shape()
        if not usual or (
            isinstance(recipe.parser, PaperParserRecipe) and self.recipe.parser.feed_forward
        ):
            raise InputError(f"the paper's networks cannot start from {self.folder.name}")
        settings = {
            "language": self.recipe.language if self.same_language else recipe.language,
            "licence": recipe.licence or self.recipe.licence,
            "segmenter": recipe.segmenter.tuning(self.recipe.segmenter, self.same_language),
            "parser": recipe.parser.tuning(self.recipe.parser, self.same_language),
        }
        return recipe.model_copy(update=settings)

    def start_segmenter(self, network: SegmenterNetwork, recipe: SegmenterRecipe) -> None:
        """The network's vocabulary must begin with the base's, here and in the parser."""
        old = make_segmenter(self.recipe.segmenter, 1, len(self.vocabularies.segmenter_words))
        restore(old, self.folder)
        weights = {name: value for name, value in old.state_dict().items() if "tagger" not in name}
        self._restyle(weights, self.recipe.segmenter, recipe)
        _load(network, weights)

    def start_parser(self, network: ParserNetwork, labels: Labels, recipe: ParserRecipe) -> None:
        known = self.vocabularies.labels
        old = make_parser(self.recipe.parser, known, len(self.vocabularies.parser_words))
        restore(old, self.folder)
        weights = old.state_dict()
        for layer, before, after in (
            ("tag_output", known.tag_sets(), labels.tag_sets()),
            ("label", [known.deprels], [labels.deprels]),
        ):
            for part in (f"{layer}.weight", f"{layer}.bias"):
                if recipe.new_class_learning_rate:
                    _train_only_new_rows(network.get_parameter(part), before, after)
                sets = weights[part].split(list(map(len, before)))
                weights[part] = torch.cat([*map(_renumbered, sets, before, after, strict=True)])
        self._restyle(weights, self.recipe.parser, recipe)
        _load(network, weights)

    def _restyle(self, weights: dict[str, Tensor], old: NetworkRecipe, new: NetworkRecipe) -> None:
        """A treebank that the base told apart keeps its vector, and the main one's is served."""
        stored = weights.pop(_OTHER_STYLES, ())
        if new.transformer:
            known, usual = dict(zip(old.treebanks, stored, strict=True)), 0 * weights[_STYLE]
            main = known.get(self.main_treebank, usual)
            weights[_STYLE] = weights[_STYLE] + main
            if others := [known.get(name, usual) - main for name in new.treebanks]:
                weights[_OTHER_STYLES] = torch.stack(others)


def _renumbered(rows: Tensor, before: Sequence[str], after: Sequence[str]) -> Tensor:
    """Rows go by class. A new class gets their mean, and so starts out below the best old one."""
    index = {name: row for row, name in enumerate(before)}
    return torch.cat([rows, rows.mean(0, keepdim=True)])[[index.get(name, -1) for name in after]]


def _train_only_new_rows(
    weight: Tensor, before: Sequence[list[str]], after: Sequence[list[str]]
) -> None:
    pairs = zip(map(set, before), after, strict=True)
    old = torch.tensor([name in known for known, names in pairs for name in names])
    rows = old.nonzero()[:, 0]
    weight.register_hook(  # type: ignore[no-untyped-call]
        lambda gradient: gradient.index_fill(0, rows.to(gradient.device), 0)
    )


def _load(network: ParserNetwork | SegmenterNetwork, weights: dict[str, Tensor]) -> None:
    words = weights["embedding.words"]
    added = len(network.embedding.words) - len(words)
    weights["embedding.words"] = torch.cat([words, words[:1].expand(added, -1)])  # as unknown words
    network.load_state_dict(network.state_dict() | weights)
