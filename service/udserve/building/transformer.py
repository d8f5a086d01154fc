"""A BERT-style encoder, with its adapters merged in, as an ONNX graph."""

from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from typing import Any

import numpy as np

from udserve.building.graph import TABLE_LEVELS, Array, Graph, Weights, quantize
from udserve.inference.subwords import WINDOW

Config = Mapping[str, Any]  # Hugging Face's


def encode(graph: Graph, weights: Weights, config: Config) -> str:
    """[W, width]"""
    pieces, mask = graph.input("pieces", "S", "T"), graph.input("mask", "S", "T")
    states = _embed(graph, weights, config, pieces)
    penalty = graph.op("Mul", graph.op("Sub", graph.to_float(mask), 1.0), 1e9)
    penalty = graph.op("Unsqueeze", penalty, [1, 2])
    heads, width = config["num_attention_heads"], config["hidden_size"]
    layers = (weights.under(f"model.encoder.layer.{depth}") for depth in count())
    for layer in takewhile(lambda own: "output.dense.up" in own, layers):
        projections = [layer.under(f"attention.self.{each}") for each in ("query", "key", "value")]
        packed = graph.op("Reshape", _linear(graph, states, projections), [0, 0, 3, heads, -1])
        query, key, value = (
            graph.op("Transpose", graph.op("Gather", packed, index, axis=2), perm=order)
            for index, order in enumerate(([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]))
        )
        scores = graph.op("Mul", graph.op("MatMul", query, key), (width / heads) ** -0.5)
        mixed = graph.op("MatMul", graph.op("Softmax", graph.op("Add", scores, penalty)), value)
        mixed = graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
        states = _add_and_normalize(graph, layer.under("attention.output"), config, mixed, states)
        hidden = graph.op("Gelu", _linear(graph, states, [layer.under("intermediate.dense")]))
        states = _add_and_normalize(graph, layer.under("output"), config, hidden, states)
    flat = graph.op("Reshape", states, [-1, width])
    edges = graph.op("Gather", flat, graph.input("edges", "W", 2))
    return graph.op("ReduceMean", edges, [1], keepdims=0)


def smoothing(spread: Array, matrix: Array) -> Array:
    """[inputs] how much of each channel's range moves into the [inputs, outputs] weights.

    A few channels are tens of times larger than the rest (SmoothQuant, Xiao et al. 2023).
    """
    divisors: Array = np.sqrt(spread / np.sqrt(np.square(matrix).mean(axis=1)))
    return divisors


def _embed(graph: Graph, weights: Weights, config: Config, pieces: str) -> str:
    tables = weights.under("model.embeddings")
    values, scales = quantize(tables["word_embeddings.weight"], 1, TABLE_LEVELS)
    vectors = graph.to_float(graph.op("Gather", graph.shared_table(values), pieces))
    vectors = graph.op("Mul", vectors, graph.op("Gather", scales, pieces))
    # RoBERTa counts on from its padding id.
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    positions = tables["position_embeddings.weight"][first : first + WINDOW + 2]
    positions = positions + tables["token_type_embeddings.weight"][0] + weights.get("style", 0)
    used = graph.op("Slice", positions, [0], graph.op("Shape", pieces, start=1), [0])
    return _normalize(graph, tables, config, graph.op("Add", vectors, used))


def _add_and_normalize(graph: Graph, block: Weights, config: Config, inputs: str, rest: str) -> str:
    total = graph.op("Add", _linear(graph, inputs, [block.under("dense")]), rest)
    return _normalize(graph, block, config, total)


def _normalize(graph: Graph, block: Weights, config: Config, inputs: str) -> str:
    weights = block.layer("LayerNorm")
    return graph.op("LayerNormalization", inputs, *weights, epsilon=config["layer_norm_eps"])


def _linear(graph: Graph, inputs: str, layers: Sequence[Weights]) -> str:
    """Layers that read the same input, side by side.

    The input is centred and smoothed, and then each piece gets a scale of its own.
    """
    matrix = np.concatenate([own["base.weight"] + own["up"] @ own["down"] for own in layers]).T
    bias = np.concatenate([own["base.bias"] for own in layers])
    centre, divisors = layers[0]["centre"], smoothing(layers[0]["spread"], matrix)
    bias, matrix = bias + centre @ matrix, matrix * divisors[:, None]
    inputs = graph.op("Mul", graph.op("Sub", inputs, centre), 1 / divisors)
    if not graph.int8:
        return graph.bounded_affine(inputs, np.inf, matrix, bias)
    bound = graph.op("Max", graph.op("ReduceMax", graph.op("Abs", inputs), [-1]), 1e-6)
    bounded = graph.op("Mul", inputs, graph.op("Reciprocal", bound))
    product = graph.bounded_affine(bounded, 1.0, matrix, np.zeros_like(bias))
    return graph.op("Add", graph.op("Mul", product, bound), bias)
