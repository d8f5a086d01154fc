"""The model card, made from the manifest so that the two cannot disagree."""

from pathlib import Path

from udserve.runtime.manifest import ADAPTERS, CARD, Manifest
from udserve_trainer.evaluation import score_table
from udserve_trainer.recipe import Recipe


def write_card(folder: Path, manifest: Manifest) -> None:
    recipe = Recipe.model_validate(manifest.recipe)
    parser = recipe.parser
    encoder = (
        f"the lowest {parser.layers} layers of {parser.transformer}, with low-rank adapters"
        if parser.transformer
        else f"a BiLSTM of {parser.layers} layers, with {parser.units} units each way"
    )
    lines = [
        f"# {folder.name}",
        "",
        "A udserve model: a segmenter, and a joint tagger, lemmatizer and dependency parser.",
        "",
        f"- Language: {manifest.language or 'not stated'}",
        f"- Other names: {', '.join(manifest.aliases) or 'none'}",
        f"- Licence: {manifest.licence or 'not stated'}",
        f"- Encoder: {encoder}",
        f"- Gold training data: {', '.join(Path(path).name for path in recipe.train)}",
    ]
    if not recipe.dev:
        lines.append("- The last tenth of that data was held out, and is the dev set below")
    if recipe.distillation:
        lines.append(
            f"- Also trained on plain text, model-labelled by {recipe.distillation.teacher}"
        )
    if ADAPTERS in manifest.checksums:
        lines.append(f"- Build it before use: `udserve-train export {folder.name}`")
    if manifest.scores:
        method = "F1 by the official CoNLL 2018 scorer, for the exported model in int8."
        lines += ["", "## Scores", "", method, "", score_table(manifest.scores)]
    if manifest.sources:
        lines += ["", "## Sources", "", "| Source | Licence | Credit |", "|---|---|---|"]
        for source in manifest.sources:
            name = f"[{source.name}]({source.url})" if source.url else source.name
            lines.append(f"| {name} | {source.licence} | {source.credit} |")
    (folder / CARD).write_text("\n".join(lines) + "\n", encoding="utf-8")
