"""From a recipe to a servable, scored model."""

from collections.abc import Sequence
from pathlib import Path

from udserve.document import NO_HEAD, Sentence
from udserve.errors import InputError
from udserve.install import check_replaceable, staged
from udserve.options import Options
from udserve.runtime.catalogue import Catalogue
from udserve.runtime.manifest import Manifest
from udserve.runtime.model import Model
from udserve_trainer.card import write_card
from udserve_trainer.distillation import label_texts
from udserve_trainer.evaluation import evaluate
from udserve_trainer.export.folder import write_model
from udserve_trainer.recipe import Recipe
from udserve_trainer.stages import Corpus, train_parser, train_segmenter
from udserve_trainer.treebank import read_treebank

_HELD_OUT = 10  # with no dev set, one part in this many


def train_model(recipe: Recipe, data: Path, out: Path, work: Path) -> Manifest:
    """`work` keeps checkpoints and labelled text: a second run goes on where the first stopped."""
    check_replaceable(out)
    corpus = load_corpus(recipe, data, out.parent, work)
    segmenter = train_segmenter(corpus, recipe.segmenter, recipe.seed, work / "segmenter.pt")
    parser = train_parser(corpus, recipe.parser, recipe.seed, work / "parser.pt")
    # The manifest travels, so it names the data without saying where it lay.
    names = {part: [Path(path).name for path in getattr(recipe, part)] for part in ("train", "dev")}
    with staged(out) as folder:
        manifest = write_model(folder, recipe.model_copy(update=names), segmenter, parser)
        complete = [sentence for sentence in corpus.dev if NO_HEAD not in sentence.heads]
        scores = evaluate(Model.load(folder), Options(folder), complete) if complete else {}
        manifest.scores.update({f"dev, {mode}": values for mode, values in scores.items()})
        manifest.write(folder)
        write_card(folder, manifest)
    return manifest


def load_corpus(recipe: Recipe, data: Path, models: Path, work: Path) -> Corpus:
    gold: Sequence[Sentence] = read_treebank(data / path for path in recipe.train)
    dev: Sequence[Sentence] = read_treebank(data / path for path in recipe.dev)
    if not gold:
        raise InputError("there are no training sentences; give --train FILE")
    if not dev:
        held_out = len(gold) // _HELD_OUT
        gold, dev = gold[: len(gold) - held_out], gold[-held_out:]
    if recipe.distillation is None:
        return Corpus(gold, dev)
    catalogue = Catalogue(models if models.is_dir() else None)
    teacher = catalogue.servable(recipe.distillation.teacher)
    return Corpus(gold, dev, label_texts(teacher, recipe.distillation.text, data, work / "text"))
