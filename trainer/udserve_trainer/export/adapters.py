"""A transformer model travels as its adapters and heads, and is built where it is used."""

from pathlib import Path

import orjson
import torch
from safetensors.numpy import load_file, save_file

from udserve.errors import InputError
from udserve.runtime.manifest import (
    ADAPTERS,
    BUILD,
    TOKENIZER,
    VOCABULARIES,
    Manifest,
    Vocabularies,
    checksum,
    verify,
)
from udserve_trainer.export.graph import TABLE_LEVELS, array, quantize
from udserve_trainer.export.networks import export_parser
from udserve_trainer.loop import trained_weights
from udserve_trainer.networks.parser import Parser
from udserve_trainer.pretrained import load_tokenizer
from udserve_trainer.recipe import Recipe

_SCALES = ".scales"


def save_adapters(network: Parser, folder: Path) -> None:
    """8 bits a weight."""
    ranges = {n: b for n, b in network.named_buffers() if n.endswith((".centre", ".spread"))}
    arrays = {}
    for name, weight in (trained_weights(network) | ranges).items():
        values = array(weight)
        if values.ndim == 2:
            axis = int(values.shape[1] > values.shape[0])  # the longer one, for fewer scales
            values, arrays[name + _SCALES] = quantize(values, axis, TABLE_LEVELS)
        arrays[name] = values
    save_file(arrays, folder / ADAPTERS)


def build_from_adapters(folder: Path) -> None:
    manifest = Manifest.read(folder)
    recipe = Recipe.model_validate(manifest.recipe).parser
    if ADAPTERS not in manifest.checksums or recipe.transformer is None:
        raise InputError(f"{folder.name} is ready to serve; only transformer models need exporting")
    verify(folder, manifest.checksums)
    vocabularies = Vocabularies.model_validate_json((folder / VOCABULARIES).read_bytes())
    network = Parser(recipe, vocabularies.labels, len(vocabularies.parser_words))
    arrays = load_file(folder / ADAPTERS)
    weights = {
        name: torch.as_tensor(values * arrays.get(name + _SCALES, 1))
        for name, values in arrays.items()
        if not name.endswith(_SCALES)
    }
    network.load_state_dict(network.state_dict() | weights)

    (folder / BUILD).unlink(missing_ok=True)
    export_parser(network.eval(), folder)
    load_tokenizer(recipe.transformer).save(str(folder / TOKENIZER))
    built = [*folder.glob("parser.*"), *folder.glob("labeller.*"), folder / TOKENIZER]
    checksums = {path.name: checksum(path) for path in (*built, folder / ADAPTERS)}
    (folder / BUILD).write_bytes(orjson.dumps(checksums))
