"""The model card, made from the manifest so that the two cannot disagree."""

from pathlib import Path

from udserve.store.grammar import GRAMMAR
from udserve.store.lexicon import LEXICON
from udserve.store.manifest import ADAPTERS, CARD, Manifest
from udserve_trainer.recipe.licences import terms_of
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import ParserRecipe
from udserve_trainer.recipe.paper import PaperParserRecipe
from udserve_trainer.reporting.evaluation import score_table


def write_card(folder: Path, manifest: Manifest) -> None:
    recipe = Recipe.model_validate(manifest.recipe)
    terms = set().union(*(terms_of(source.licence) for source in manifest.sources))
    lines = [
        f"# {folder.name}",
        "",
        "A udserve model: a segmenter, and a joint tagger, lemmatizer and dependency parser.",
        "",
        f"- Language: {manifest.language or 'not stated'}",
        f"- Other names: {', '.join(manifest.aliases) or 'none'}",
        f"- Licence: {manifest.licence or 'not stated'}",
        f"- Terms of its sources: {', '.join(['credit', *sorted(terms)])}",
        f"- Encoder: {_encoder(recipe.parser)}",
        f"- Gold training data: {', '.join(Path(path).name for path in recipe.train)}",
    ]
    if manifest.gold_words:
        lines.append(f"- Gold words that it saw: {manifest.gold_words:,}")
    if recipe.words_each:
        lines.append(f"- At most about {recipe.words_each:,} words were taken from each file")
    if not recipe.dev:
        lines.append("- The last tenth of each file was held out, and gives the dev scores below")
    if recipe.helpers:
        lines.append(f"- Helper treebanks, kept apart by an embedding: {', '.join(recipe.helpers)}")
    if recipe.held_out:
        tests = ", ".join(Path(path).name for path in recipe.held_out)
        lines.append(f"- Left out of all training data: the sentences of {tests}")
    if listed := sum(map(len, recipe.segmenter.multiwords.values())):
        lines.append(f"- The recipe adds {listed} multi-word tokens to the treebank's")
    if recipe.start_from:
        lines.append(f"- Fine-tuned from {recipe.start_from}, whose sources are listed too")
    if recipe.distillation and recipe.distils:
        teacher = recipe.distillation.teacher
        lines.append(f"- Also trained on plain text, model-labelled by {teacher}")
    if LEXICON in manifest.checksums:
        lines.append(
            "- A lexicon, made from the treebank and the dictionaries below, checks its lemmas"
        )
    if GRAMMAR in manifest.checksums:
        lines.append("- Its tags and trees are decoded under the rules of UD's validator")
    if recipe.universal:
        lines.append("- It predicts only UPOS, universal features and universal relations")
    if ADAPTERS in manifest.checksums:
        lines.append(f"- Build it before use: `udserve install {folder.name}`")
    if manifest.scores:
        method = "F1 by the official CoNLL 2018 scorer, for the exported model in int8."
        lines += ["", "## Scores", "", method, "", score_table(manifest.scores)]
    if manifest.sources:
        lines += ["", "## Sources", "", "| Source | Licence | Credit |", "|---|---|---|"]
        for source in manifest.sources:
            name = f"[{source.name}]({source.url})" if source.url else source.name
            lines.append(f"| {name} | {source.licence} | {source.credit} |")
    (folder / CARD).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _encoder(parser: ParserRecipe) -> str:
    if parser.transformer:
        revision = f" at {parser.transformer_revision}" if parser.transformer_revision else ""
        return (
            f"{parser.transformer}{revision}, up to layer {parser.layers}, with low-rank adapters"
        )
    cell, layers = "lstm", parser.layers
    if isinstance(parser, PaperParserRecipe):
        cell, layers = parser.cell, layers + parser.own_layers
    blocks = f", and feed-forward blocks of {parser.feed_forward}" if parser.feed_forward else ""
    return f"a Bi{cell.upper()} of {layers} layers, with {parser.units} units each way{blocks}"
