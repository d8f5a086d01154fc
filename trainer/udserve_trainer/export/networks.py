"""The segmenter, the parser and the arc labeller as ONNX graphs."""

from functools import partial
from pathlib import Path

import torch
from torch import nn

from udserve.analysis.features import FEATURE_COUNT
from udserve.arrays import bounds_of
from udserve.segmentation.layout import CHARACTER_FEATURES
from udserve_trainer.export import bilstm, transformer
from udserve_trainer.export.graph import Array, Graph, array, write_graphs
from udserve_trainer.networks.layers import BiLstm, WordEmbedding
from udserve_trainer.networks.parser import LEAK, Parser
from udserve_trainer.networks.segmenter import Segmenter
from udserve_trainer.networks.transformer import AdaptedTransformer


def export_segmenter(network: Segmenter, folder: Path) -> None:
    write_graphs(folder, "segmenter", partial(_segmenter, network))


def export_parser(network: Parser, folder: Path) -> None:
    write_graphs(folder, "parser", partial(_parser, network))
    write_graphs(folder, "labeller", partial(_labeller, network))


def _segmenter(network: Segmenter, graph: Graph) -> None:
    vectors = _embed(graph, network.embedding, FEATURE_COUNT + 1)
    states = _encode(graph, network.encoder, vectors)
    context = _read_states(graph, network.encoder, states, network.context)
    context = graph.op("Gather", context, graph.input("atoms", "C"))
    rows = graph.input("characters", "C", CHARACTER_FEATURES)
    hidden = graph.op("Add", context, graph.look_up(array(network.characters), rows, summed=True))
    graph.output("decisions", graph.affine(graph.op("Relu", hidden), *_weights(network.output)))


def _parser(network: Parser, graph: Graph) -> None:
    encoder = network.encoder
    vectors = _embed(graph, network.embedding, FEATURE_COUNT)
    states = _encode(graph, encoder, vectors)

    shortcut = graph.bounded_affine(vectors, 1.0, *_weights(network.tag_shortcut))
    hidden = graph.op("Add", _read_states(graph, encoder, states, network.tag_hidden), shortcut)
    tags = graph.bounded_affine(graph.op("Tanh", hidden), 1.0, *_weights(network.tag_output))
    graph.output("tags", tags)

    roles = graph.op("LeakyRelu", _read_states(graph, encoder, states, network.roles), alpha=LEAK)
    bounds = bounds_of(network.role_widths).tolist()
    for index, name in enumerate(("queries", "keys", "dependents", "governors")):
        role = graph.op("Slice", roles, [bounds[index]], [bounds[index + 1]], [1])
        graph.output(name, role if index else graph.affine(role, *_weights(network.arc)))


def _labeller(network: Parser, graph: Graph) -> None:
    width = network.role_widths[-1]
    pair = [graph.input(name, "W", width, floats=True) for name in ("dependents", "governors")]
    terms = graph.op("Concat", *pair, graph.op("Mul", *pair), axis=1)
    graph.output("labels", graph.affine(terms, *_weights(network.label)))


def _embed(graph: Graph, embedding: WordEmbedding, columns: int) -> str:
    features = graph.input("features", "items", columns)
    table = array(embedding.word_vectors(torch.arange(len(embedding.words))))
    words = graph.look_up(table, graph.op("Gather", features, 0, axis=1))
    rows = graph.op("Slice", features, [1], [columns], [1])
    spellings = graph.look_up(array(embedding.spellings), rows, summed=True)
    return graph.op("Tanh", graph.op("Concat", words, spellings, axis=1))


def _encode(graph: Graph, encoder: AdaptedTransformer | BiLstm, vectors: str) -> str:
    if isinstance(encoder, BiLstm):
        return bilstm.encode(graph, encoder, vectors)
    return transformer.encode(graph, encoder)


def _read_states(graph: Graph, encoder: nn.Module, states: str, layer: nn.Linear) -> str:
    matrix, bias = _weights(layer)
    if isinstance(encoder, BiLstm):
        return graph.bounded_affine(states, len(encoder.forwards), bilstm.spread_rows(matrix), bias)
    return graph.affine(states, matrix, bias)


def _weights(layer: nn.Linear) -> tuple[Array, Array]:
    return array(layer.weight).T, array(layer.get_parameter("bias"))
