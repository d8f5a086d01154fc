"""The paper's tagger and parser as a graph."""

import numpy as np
import torch

from udserve.analysis.arcs import DISTANCE_CLASSES
from udserve.building.graph import Graph
from udserve.building.heads import Read, role_vectors, split, tag_scores
from udserve.inference.features import FEATURE_COUNT
from udserve_trainer.export import recurrent
from udserve_trainer.export.arrays import array, arrays_of, weights_of
from udserve_trainer.export.encoders import embed, encode, reader
from udserve_trainer.export.recurrent import Grid
from udserve_trainer.networks.recurrent import Recurrent
from udserve_trainer.paper.parser import PaperParserNetwork
from udserve_trainer.paper.tag_heads import ResidualHeads


def outputs(network: PaperParserNetwork, graph: Graph) -> list[str]:
    vectors = embed(graph, network.embedding, FEATURE_COUNT)
    tagging = states = encode(graph, network.encoder, vectors)
    if network.tagger_layers is not None:
        tagging = recurrent.encode(graph, network.tagger_layers, states, Grid.declare(graph))
    read = reader(graph, network.tagger_layers or network.encoder, tagging)
    if network.tag_heads is None:
        tags = tag_scores(graph, arrays_of(network), read, vectors)
    else:
        tags = _residual_heads(network.tag_heads, graph, read, vectors)
    if network.parser_layers is not None:
        states = _parser_states(network, network.parser_layers, graph, states, tags)
    read = reader(graph, network.parser_layers or network.encoder, states)
    roles = role_vectors(graph, arrays_of(network), read)
    return [tags, *(roles if network.root is None else _without_roots(graph, roles))]


def _residual_heads(heads: ResidualHeads, graph: Graph, read: Read, vectors: str) -> str:
    scores = []
    for hidden, output in zip(heads.hidden, heads.outputs, strict=True):
        matrix, bias = weights_of(output)  # it reads a sum, so it can read each term on its own
        update = graph.op("Tanh", read(*weights_of(hidden)))
        update = graph.bounded_affine(update, 1.0, matrix, np.zeros_like(bias))
        scores.append(graph.op("Add", read(matrix, bias), update))
    if heads.link is not None:
        spelling = graph.op("Slice", vectors, [-heads.link.in_features], [1 << 30], [1])
        link = graph.bounded_affine(spelling, 1.0, *weights_of(heads.link))
        scores[-1] = graph.op("Add", scores[-1], link)
    return graph.op("Concat", *scores, axis=1)


def _parser_states(
    network: PaperParserNetwork, layers: Recurrent, graph: Graph, states: str, tags: str
) -> str:
    for table, logits in zip(
        network.tag_embeddings, split(graph, tags, network.tag_counts), strict=False
    ):
        chosen = graph.op("ArgMax", logits, axis=1, keepdims=0)
        states = graph.op("Concat", states, graph.look_up(array(table.tanh()), chosen), axis=1)
    grid = Grid.declare(graph)
    if network.root is not None:
        root = array(torch.tanh(network.root)).T
        root = recurrent.spread_rows(root) if layers.below else root
        words, rows = graph.op("Shape", grid.cells), graph.op("Shape", grid.lengths)
        states = graph.op("Concat", states, root.T, axis=0)
        front = graph.op("Unsqueeze", graph.op("Expand", words, rows), [0])
        root_cells = graph.op("Mod", grid.cells, rows)
        grid = Grid(
            graph.op("Concat", front, grid.grid, axis=0),
            graph.op("Concat", graph.op("Add", grid.cells, rows), root_cells, axis=0),
            graph.op("Add", grid.lengths, 1),
        )
    return recurrent.encode(graph, layers, states, grid)


def _without_roots(graph: Graph, roles: list[str]) -> list[str]:
    """As in the network."""
    words = graph.op("Shape", Grid.declare(graph).cells)
    queries, keys, *others = (graph.op("Slice", role, [0], words, [0]) for role in roles)
    root_keys = graph.op("Slice", roles[1], words, [1 << 30], [0])
    gain = graph.op("ReduceSum", graph.op("Mul", queries, graph.op("Sub", root_keys, keys)), [1])
    side = DISTANCE_CLASSES // 2
    biases = graph.op("Pad", gain, [0, side, 0, side])
    return [graph.op("Concat", queries, biases, axis=1), keys, *others]
