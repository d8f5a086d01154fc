"""Stores a transformer model's adapters, and builds it on any base that `transformers` reads."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from udserve.building import nibbles
from udserve.building.graph import TABLE_LEVELS, quantize
from udserve.building.large import SCALES, STEPS, building
from udserve.errors import InputError
from udserve.store.manifest import (
    ADAPTERS,
    Manifest,
    verify,
)
from udserve.store.vocabularies import Vocabularies
from udserve_trainer.data.pretrained import load_tokenizer
from udserve_trainer.export.arrays import array
from udserve_trainer.export.parser import export_parser
from udserve_trainer.export.restore import restore
from udserve_trainer.export.segmenter import export_segmenter
from udserve_trainer.networks.kinds import Network
from udserve_trainer.networks.layers import trained_weights
from udserve_trainer.paper.choice import make_parser, make_segmenter
from udserve_trainer.recipe.model import Recipe

_SMALL = 4_096  # weights; such a matrix keeps its eight bits


def save_adapters(networks: Mapping[str, Network], folder: Path, bits: int) -> None:
    """The names are `parser` and, if it is a transformer too, `segmenter`."""
    together = torch.nn.ModuleDict(networks)
    ranges = {n: b for n, b in together.named_buffers() if n.endswith((".centre", ".spread"))}
    arrays = {}
    for name, weight in (trained_weights(together) | ranges).items():
        values = array(weight)
        if bits == 4 and name in ranges:
            values = values.astype(np.float16)
        elif bits == 4 and values.ndim == 2 and values.size > _SMALL:
            values, arrays[name + STEPS], arrays[name + SCALES] = nibbles.pack(values)
        elif values.ndim == 2:
            axis = int(values.shape[1] > values.shape[0])  # the longer one, for fewer scales
            values, arrays[name + SCALES] = quantize(values, axis, TABLE_LEVELS)
        arrays[name] = values
    (folder / ADAPTERS).write_bytes(save(arrays))  # `save_file` would let only the owner read it


def build_from_adapters(folder: Path) -> None:
    manifest = Manifest.read(folder)
    recipe = Recipe.model_validate(manifest.recipe)
    if ADAPTERS not in manifest.checksums or recipe.parser.transformer is None:
        raise InputError(f"{folder.name} is ready to serve; only transformer models need exporting")
    verify(folder, manifest.checksums)
    vocabularies = Vocabularies.read(folder)

    parser = make_parser(recipe.parser, vocabularies.labels, len(vocabularies.parser_words))
    restore(parser, folder)
    tokenizer = load_tokenizer(recipe.parser.transformer, recipe.parser.transformer_revision)
    with building(folder, tokenizer):
        export_parser(parser, folder)
        if recipe.segmenter.transformer:
            segmenter = make_segmenter(recipe.segmenter, 1, len(vocabularies.segmenter_words))
            restore(segmenter, folder)
            export_segmenter(segmenter, folder)
