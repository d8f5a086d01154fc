"""Writes a model folder."""

from pathlib import Path

from udserve.store.manifest import Manifest, Source, checksum
from udserve.store.vocabularies import Vocabularies
from udserve_trainer.export.adapters import build_from_adapters, save_adapters
from udserve_trainer.export.parser import export_parser
from udserve_trainer.export.segmenter import export_segmenter
from udserve_trainer.recipe.licences import write_licence_texts
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.training.knowledge import Knowledge
from udserve_trainer.training.stages import TrainedParser, TrainedSegmenter


def write_model(
    folder: Path,
    recipe: Recipe,
    sources: list[Source],
    gold_words: int,
    segmenter: TrainedSegmenter,
    parser: TrainedParser,
    knowledge: Knowledge,
) -> Manifest:
    bits = recipe.parser.weight_bits
    if recipe.segmenter.transformer:
        save_adapters({"segmenter": segmenter.network, "parser": parser.network}, folder, bits)
    else:
        export_segmenter(segmenter.network, folder, recipe.segmenter.weight_bits)
        if recipe.parser.transformer:
            save_adapters({"parser": parser.network}, folder, bits)
        else:
            export_parser(parser.network, folder, bits)
    vocabularies = Vocabularies(
        segmenter_words=list(segmenter.hasher.vocabulary),
        segmenter_buckets=segmenter.hasher.buckets,
        character_buckets=recipe.segmenter.character_buckets,
        spaces_in_words=segmenter.spaces_in_words,
        expansions=segmenter.expansions,
        parser_words=list(parser.hasher.vocabulary),
        parser_buckets=parser.hasher.buckets,
        labels=parser.labels,
        lemmas=parser.lemmas,
        root_label=parser.root_label,
        stride=recipe.segmenter.stride(),
        splittable=segmenter.splittable,
    )
    vocabularies.write(folder)
    knowledge.write(folder)
    write_licence_texts(folder, [recipe.licence, *(source.licence for source in sources)])
    manifest = Manifest(
        aliases=recipe.aliases,
        language=recipe.language,
        licence=recipe.licence,
        sources=sources,
        checksums={path.name: checksum(path) for path in sorted(folder.iterdir())},
        recipe=recipe.model_dump(mode="json"),
        gold_words=gold_words,
        scores={},
    )
    manifest.write(folder)
    if recipe.parser.transformer:
        build_from_adapters(folder)
    return manifest
