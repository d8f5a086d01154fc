"""A transformer model travels as its adapters and heads, and is built where it is used."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from udserve.building import heads, nibbles, transformer
from udserve.building.base import Base
from udserve.building.graph import Graph, Weights, write_graphs
from udserve.errors import InputError
from udserve.inference.features import FEATURE_COUNT
from udserve.store.files import draft_of
from udserve.store.manifest import (
    ADAPTERS,
    BUILD,
    EMBEDDINGS,
    GRAPH_FILES,
    TOKENIZER,
    Manifest,
    checksum,
    read_build,
)

SCALES, STEPS = ".scales", ".steps"


def build(folder: Path) -> None:
    recipe = Manifest.read(folder).recipe["parser"]
    if recipe.get("spelling") == "bigru" or recipe.get("tag_heads") == "residual":
        raise InputError(f"only `udserve-train export {folder.name}` builds the paper's networks")
    pin = (recipe.get(f"transformer_{part}") for part in ("revision", "checksum"))
    base, weights = Base.fetch(recipe["transformer"], *pin), read_adapters(folder)
    with building(folder, base.tokenizer):
        parser, segmenter = weights.under("parser"), weights.under("segmenter")
        write_graphs(folder, "parser", partial(_parser, parser, base), 8)
        write_graphs(folder, "labeller", partial(heads.labeller, weights=parser), 8)
        if segmenter:
            write_graphs(folder, "segmenter", partial(_segmenter, segmenter, base), 8)


def read_adapters(folder: Path) -> Weights:
    arrays, weights = load_file(folder / ADAPTERS), Weights()
    for name, values in arrays.items():
        if name + STEPS in arrays:
            weights[name] = nibbles.unpack(values, arrays[name + STEPS], arrays[name + SCALES])
        elif not name.endswith((SCALES, STEPS)):
            weights[name] = values.astype(np.float32) * arrays.get(name + SCALES, 1)
    return weights


@contextmanager
def building(folder: Path, tokenizer: Tokenizer) -> Iterator[None]:
    """The block writes the graphs. Until it has ended well, the model counts as not built."""
    (folder / BUILD).unlink(missing_ok=True)
    yield
    tokenizer.save(str(folder / TOKENIZER))
    graphs = (
        f"{name}.{kind}" for name in ("segmenter", "parser", "labeller") for kind in GRAPH_FILES
    )
    checksums = {
        name: checksum(folder / name) for name in (*graphs, EMBEDDINGS, TOKENIZER, ADAPTERS)
    }
    _share_embeddings(folder, checksums[EMBEDDINGS])
    (folder / BUILD).write_bytes(msgspec.json.encode(checksums))


def _share_embeddings(folder: Path, digest: str) -> None:
    """By a hard link to a neighbour's copy, where the file system has those."""
    for other in folder.parent.glob(f"*/{EMBEDDINGS}"):
        with suppress(OSError):
            if read_build(other.parent).get(EMBEDDINGS) == digest == checksum(other):
                with draft_of(folder / EMBEDDINGS) as draft:
                    draft.hardlink_to(other)
                return


def _encoded(graph: Graph, weights: Weights, base: Base, columns: int) -> tuple[str, heads.Read]:
    tables = weights["embedding.words"], weights["embedding.spellings"]
    vectors = heads.embed_affixes(graph, *tables, columns)
    states = transformer.encode(
        graph, Weights(base.weights | weights.under("encoder")), base.config
    )
    return vectors, partial(graph.affine, states)


def _parser(weights: Weights, base: Base, graph: Graph) -> None:
    vectors, read = _encoded(graph, weights, base, FEATURE_COUNT)
    tags = heads.tag_scores(graph, weights, read, vectors)
    heads.output_scores(graph, [tags, *heads.role_vectors(graph, weights, read)])


def _segmenter(weights: Weights, base: Base, graph: Graph) -> None:
    heads.decisions(graph, weights, _encoded(graph, weights, base, FEATURE_COUNT + 1)[1])
