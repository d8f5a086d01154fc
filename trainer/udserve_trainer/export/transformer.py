"""A BERT-style encoder, with its adapters merged in, as an ONNX graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from udserve.inference.subwords import WINDOW
from udserve_trainer.export.graph import TABLE_LEVELS, Array, Graph, array, quantize
from udserve_trainer.networks.int8 import smoothing
from udserve_trainer.networks.transformer import Adapted, AdaptedTransformer


def encode(graph: Graph, encoder: AdaptedTransformer) -> str:
    """[W, width]"""
    config = encoder.model.config
    pieces, mask = graph.input("pieces", "S", "T"), graph.input("mask", "S", "T")
    states = _embed(graph, encoder, pieces)
    penalty = graph.op("Mul", graph.op("Sub", graph.to_float(mask), 1.0), 1e9)
    penalty = graph.op("Unsqueeze", penalty, [1, 2])
    heads = config.num_attention_heads
    for layer in encoder.model.encoder.layer:
        attention = layer.attention.self
        packed = _linear(graph, states, [attention.query, attention.key, attention.value])
        packed = graph.op("Reshape", packed, [0, 0, 3, heads, -1])
        query, key, value = (
            graph.op("Transpose", graph.op("Gather", packed, index, axis=2), perm=order)
            for index, order in enumerate(([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]))
        )
        scores = graph.op("Mul", graph.op("MatMul", query, key), (encoder.width / heads) ** -0.5)
        mixed = graph.op("MatMul", graph.op("Softmax", graph.op("Add", scores, penalty)), value)
        mixed = graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
        states = _add_and_normalize(graph, layer.attention.output, mixed, states)
        hidden = graph.op("Gelu", _linear(graph, states, [layer.intermediate.dense]))
        states = _add_and_normalize(graph, layer.output, hidden, states)
    flat = graph.op("Reshape", states, [-1, encoder.width])
    edges = graph.op("Gather", flat, graph.input("edges", "W", 2))
    return graph.op("ReduceMean", edges, [1], keepdims=0)


def _embed(graph: Graph, encoder: AdaptedTransformer, pieces: str) -> str:
    embeddings = encoder.model.embeddings
    values, scales = quantize(array(embeddings.word_embeddings.weight), 1, TABLE_LEVELS)
    vectors = graph.to_float(graph.op("Gather", values, pieces))
    vectors = graph.op("Mul", vectors, graph.op("Gather", scales, pieces))
    first = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts on from its padding id
    positions = embeddings.position_embeddings.weight[first : first + WINDOW + 2]
    positions = array(positions + embeddings.token_type_embeddings.weight[0] + encoder.style)
    used = graph.op("Slice", positions, [0], graph.op("Shape", pieces, start=1), [0])
    return _normalize(graph, embeddings.LayerNorm, graph.op("Add", vectors, used))


def _add_and_normalize(graph: Graph, block: Any, inputs: str, residual: str) -> str:
    total = graph.op("Add", _linear(graph, inputs, [block.dense]), residual)
    return _normalize(graph, block.LayerNorm, total)


def _normalize(graph: Graph, norm: Any, inputs: str) -> str:
    weights = array(norm.weight), array(norm.bias)
    return graph.op("LayerNormalization", inputs, *weights, epsilon=norm.eps)


def _linear(graph: Graph, inputs: str, layers: Sequence[Adapted]) -> str:
    """Layers that read the same input, side by side.

    The input is centred and smoothed, and then each piece gets a scale of its own.
    """
    matrix: Array = np.concatenate([array(layer.merged_weight()) for layer in layers]).T
    bias = np.concatenate([array(layer.base.get_parameter("bias")) for layer in layers])
    centre = array(layers[0].centre)
    divisors = array(smoothing(layers[0].spread, torch.from_numpy(matrix.T)))
    bias, matrix = bias + centre @ matrix, matrix * divisors[:, None]
    inputs = graph.op("Mul", graph.op("Sub", inputs, centre), 1 / divisors)
    if not graph.int8:
        return graph.bounded_affine(inputs, np.inf, matrix, bias)
    bound = graph.op("Max", graph.op("ReduceMax", graph.op("Abs", inputs), [-1]), 1e-6)
    bounded = graph.op("Mul", inputs, graph.op("Reciprocal", bound))
    product = graph.bounded_affine(bounded, 1.0, matrix, np.zeros_like(bias))
    return graph.op("Add", graph.op("Mul", product, bound), bias)
