"""From a recipe to a servable, scored model."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from udserve.errors import InputError, UnknownModelError
from udserve.pipeline.model import Model
from udserve.sentence import NO_HEAD, Sentence
from udserve.store.catalogue import Catalogue, Entry
from udserve.store.install import check_replaceable, staged
from udserve.store.manifest import Manifest
from udserve_trainer.data.corpus import load_corpus, overlap_test, size
from udserve_trainer.data.distillation import label_texts, read_distilled
from udserve_trainer.data.lexicon import confirmed
from udserve_trainer.data.pretrained import pinned
from udserve_trainer.data.styles import treebank_of
from udserve_trainer.progress import console
from udserve_trainer.recipe.licences import collect_sources
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.reporting.card import write_card
from udserve_trainer.reporting.curve import write_curve
from udserve_trainer.reporting.errors import write_errors
from udserve_trainer.reporting.evaluation import GOLD_TOKENS, predict, score_predictions
from udserve_trainer.training.fine_tuning import Base
from udserve_trainer.training.folder import write_model
from udserve_trainer.training.knowledge import (
    Knowledge,
    make_abbreviations,
    make_clitics,
    make_grammar,
    make_lexicon,
    make_morphemes,
    make_word_list,
)
from udserve_trainer.training.stages import Run, train_parser, train_segmenter


def train_model(
    recipe: Recipe, data: Path, out: Path, work: Path, models: Path | None = None
) -> Manifest:
    """`work` keeps checkpoints and labelled text: a second run goes on where the first stopped."""
    if out.name.startswith("."):
        raise InputError(
            f"{out} would be hidden from the server; its name must not begin with a dot"
        )
    check_replaceable(out)
    start = teacher = base = None
    if name := recipe.start_from:
        start = _find(name, out.parent, models)
        base = Base.read(start.folder, recipe.language, treebank_of(next(iter(recipe.train), "")))
        recipe = base.adapt(recipe)
    if recipe.distillation:
        teacher = _find(recipe.distillation.teacher, out.parent, models).servable()
    ancestors = [(each.name, Manifest.read(each.folder)) for each in (start, teacher) if each]
    sources = collect_sources(recipe, ancestors)

    corpus = load_corpus(recipe, data)
    recipe = pinned(recipe).telling_apart(corpus.styles.names)
    parent = base.folder if base and base.same_language else None
    lexicon = make_lexicon(recipe, data, corpus, parent)
    distilled = None
    if teacher and recipe.distillation:
        parts = label_texts(teacher, recipe.distillation, data, work / "text")
        distilled = read_distilled(teacher, parts, overlap_test(recipe, data), lexicon)
        corpus = corpus._replace(distilled=distilled.sentences)
    run = Run(corpus, recipe.seed, work, base, distilled, make_word_list(recipe, data, parent))
    # The parser comes first: it reads the word vectors, which may turn out to be faulty.
    parser = train_parser(run, recipe.parser)
    if lexicon:
        parser = parser._replace(lemmas=confirmed(parser.lemmas, lexicon))
    segmenter = train_segmenter(run, recipe.segmenter)
    knowledge = Knowledge(
        lexicon,
        make_grammar(recipe, parser.labels, parser.root_label, corpus, parent),
        make_abbreviations(recipe, data, corpus, parent),
        make_clitics(corpus, lexicon, parent) if lexicon else None,
        run.word_list,
        make_morphemes(recipe, data, corpus, parent),
    )

    with staged(out) as folder:
        words = size(corpus.annotated())
        manifest = write_model(
            folder, recipe.without_folders(), sources, words, segmenter, parser, knowledge
        )
        write_curve(folder, {"Parser": parser.curve, "Segmenter": segmenter.curve})
        if complete := [sentence for sentence in corpus.dev if NO_HEAD not in sentence.heads]:
            _score(folder, manifest, complete)
        write_card(folder, manifest)
    return manifest


def _find(name: str, siblings: Path, models: Path | None) -> Entry:
    if siblings.is_dir():
        with suppress(UnknownModelError):
            return Catalogue(siblings).find(name)
    return Catalogue(models).find(name)


def _score(folder: Path, manifest: Manifest, dev: Sequence[Sentence]) -> None:
    predictions = predict(Model.load(folder), dev)
    write_errors(folder, dev, predictions[GOLD_TOKENS])
    try:
        scores = score_predictions(dev, predictions)
    except InputError as error:  # no reason to throw the model away
        console.print(error)
        return
    manifest.scores.update({f"dev, {mode}": values for mode, values in scores.items()})
    manifest.write(folder)
