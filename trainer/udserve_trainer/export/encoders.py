"""What the segmenter's graph and the parser's share: the embedding, and either kind of encoder."""

import torch
from torch import nn

from udserve.building import heads, transformer
from udserve.building.graph import Array, Graph
from udserve.inference.letters import LETTER
from udserve_trainer.export import recurrent
from udserve_trainer.export.arrays import array, arrays_of
from udserve_trainer.export.recurrent import Grid
from udserve_trainer.networks.embedding import WordEmbedding
from udserve_trainer.networks.recurrent import Recurrent
from udserve_trainer.networks.transformer import AdaptedTransformer
from udserve_trainer.paper.embedding import LetterEmbedding


def embed(graph: Graph, embedding: WordEmbedding, columns: int) -> str:
    words = array(embedding.word_vectors(torch.arange(len(embedding.words))))
    spellings = array(embedding.spellings)
    if isinstance(embedding, LetterEmbedding):
        speller = embedding.speller
        return heads.embed(
            graph, words, columns, lambda _: _read_letters(graph, speller, spellings)
        )
    return heads.embed_affixes(graph, words, spellings, columns)


def encode(graph: Graph, encoder: AdaptedTransformer | Recurrent, vectors: str) -> str:
    if isinstance(encoder, Recurrent):
        return recurrent.encode(graph, encoder, vectors, Grid.declare(graph))
    return transformer.encode(graph, arrays_of(encoder), encoder.model.config.to_dict())


def reader(graph: Graph, encoder: nn.Module, states: str) -> heads.Read:
    def read(matrix: Array, bias: Array) -> str:
        if isinstance(encoder, Recurrent) and encoder.cell == "lstm":
            return graph.bounded_affine(states, encoder.bound, recurrent.spread_rows(matrix), bias)
        return graph.affine(states, matrix, bias)

    return read


def _read_letters(graph: Graph, speller: Recurrent, table: Array) -> list[str]:
    """The last state of each direction."""
    letters = graph.look_up(table, graph.input(f"{LETTER}rows", f"{LETTER}items"))
    states = recurrent.encode(graph, speller, letters, Grid.declare(graph, LETTER))
    units = speller.width // 2
    return [
        graph.op(
            "Gather",
            graph.op("Slice", states, [half * units], [(half + 1) * units], [1]),
            graph.input(LETTER + end, "items"),
        )
        for half, end in enumerate(("last", "first"))
    ]
