"""A recurrent encoder as an ONNX graph whose int8 results do not depend on the batch.

ONNX Runtime's int8 LSTM takes its scales from the extremes of the whole batch. So the input and
each direction's state get two extra channels that are pinned at +1 and -1. No real value lies
outside them, the extremes are always the same, and so the scales are fixed.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from udserve.building.graph import MATRIX_LEVELS, Array, Graph, quantize
from udserve_trainer.export.arrays import array, weights_of
from udserve_trainer.networks.recurrent import CEILING, FeedForward, Recurrent

_PINS = np.array([1, -1], np.float32)
_SATURATED = 20.0
_ONNX_GATES = [0, 3, 1, 2]  # PyTorch has input, forget, cell, output
_ONNX_GRU_GATES = [1, 0, 2]  # and reset, update, new


class Grid(NamedTuple):
    """The values of `grid_feed`."""

    grid: str
    cells: str
    lengths: str

    @classmethod
    def declare(cls, graph: Graph, prefix: str = "") -> Self:
        steps, rows, items = (prefix + axis for axis in ("T", "S", "items"))
        axes = zip(cls._fields, ((steps, rows), (items,), (rows,)), strict=True)
        return cls(*(graph.input(prefix + name, *shape) for name, shape in axes))


def encode(graph: Graph, encoder: Recurrent, vectors: str, grid: Grid) -> str:
    """[items, width] from a GRU, and [items, width + 4] from an LSTM: see `spread_rows`."""
    if not encoder.depth:
        return vectors
    is_lstm = encoder.cell == "lstm"
    if is_lstm and not encoder.below:
        shape = graph.op("Concat", graph.op("Shape", vectors, end=1), [len(_PINS)], axis=0)
        vectors = graph.op("Concat", vectors, graph.op("Expand", _PINS, shape), axis=1)
    states = graph.op("Gather", vectors, grid.grid)
    lengths = graph.op("Cast", grid.lengths, to=TensorProto.INT32)
    units = encoder.width // 2 + len(_PINS) * is_lstm
    for depth, pair in enumerate(encoder.directions(), encoder.below):
        if is_lstm:
            update = _lstm(graph, pair, units, states, lengths, first=depth == 0)
        else:
            update = _gru(graph, pair, units, states, lengths)
        update = graph.op("Reshape", graph.op("Transpose", update, perm=[0, 2, 1, 3]), [0, 0, -1])
        states = graph.op("Add", states, update) if depth else update
        if block := encoder.block_after(depth):
            bound = 2 * depth  # one for each layer and block so far
            states = graph.op("Add", states, _feed_forward(graph, block, states, bound))
    return graph.op("Gather", graph.op("Reshape", states, [-1, 2 * units]), grid.cells)


def _feed_forward(graph: Graph, block: FeedForward, states: str, bound: int) -> str:
    """It adds ±1 to the pinned channels, as a layer does."""
    (up, up_bias), (down, down_bias) = weights_of(block.up), weights_of(block.down)
    hidden = graph.bounded_affine(states, bound, spread_rows(up), up_bias)
    bias = np.concatenate([np.append(half, _SATURATED * _PINS) for half in np.split(down_bias, 2)])
    return graph.op(
        "Tanh", graph.bounded_affine(hidden, CEILING, spread_rows(down.T).T, bias, True)
    )


def _lstm(
    graph: Graph, pair: Sequence[nn.Module], units: int, states: str, lengths: str, first: bool
) -> str:
    first_cells = np.zeros((2, 1, units), np.float32)
    first_cells[..., -2:] = _SATURATED * _PINS
    shape = graph.op("Concat", [2], graph.op("Shape", lengths), [units], axis=0)
    start = "", graph.op("Expand", first_cells, shape), ""
    directions = [_pinned_weights(lstm, first) for lstm in pair]
    inputs, recurrent, biases = map(np.stack, zip(*directions, strict=True))
    quantized = [quantize(matrix, 1, MATRIX_LEVELS) for matrix in (inputs, recurrent)]
    options = {"direction": "bidirectional", "hidden_size": units}
    if graph.int8:
        zeros = np.zeros((2, 4 * units), np.int8)
        (inputs, input_scales), (recurrent, recurrent_scales) = quantized
        scales = input_scales[:, 0], zeros, recurrent_scales[:, 0], zeros
        operands = (states, inputs, recurrent, biases, lengths, *start, *scales)
        return graph.op("DynamicQuantizeLSTM", *operands, domain="com.microsoft", **options)
    matrices = [
        graph.op("Transpose", graph.op("Mul", graph.to_float(values), scale), perm=[0, 2, 1])
        for values, scale in quantized
    ]
    return graph.op("LSTM", states, *matrices, biases, lengths, *start, **options)


def _gru(graph: Graph, pair: Sequence[nn.Module], units: int, states: str, lengths: str) -> str:
    """In floating point: ONNX Runtime has no int8 GRU."""

    def gates(name: str) -> Array:
        weights = np.stack([array(gru.get_parameter(f"{name}_l0")) for gru in pair])
        return weights.reshape(2, 3, -1)[:, _ONNX_GRU_GATES].reshape(weights.shape)

    biases = np.concatenate([gates("bias_ih"), gates("bias_hh")], axis=1)
    operands = states, gates("weight_ih"), gates("weight_hh"), biases, lengths
    options = {"direction": "bidirectional", "hidden_size": units, "linear_before_reset": 1}
    return graph.op("GRU", *operands, **options)


def spread_rows(matrix: Array) -> Array:
    """A matrix that reads the encoder's output, with rows of zeros for the pinned channels."""
    return np.concatenate([_pad_rows(half) for half in np.split(matrix, 2)])


def gather_rows(matrix: Array, rows: int) -> Array:
    """Without the rows of the pinned channels, if it has any."""
    parts = np.split(matrix, (len(matrix) - rows) // len(_PINS) or 1)
    return np.concatenate([part[: rows // len(parts)] for part in parts])


def load_pinned_weights(lstm: nn.Module, inputs: Array, recurrent: Array, biases: Array) -> None:
    """The reverse of `_pinned_weights`."""

    def gates(matrix: Array) -> Tensor:  # [4 * units, inputs]
        by_gate = matrix.T.reshape(4, -1, len(matrix))[np.argsort(_ONNX_GATES), : -len(_PINS)]
        return torch.tensor(np.concatenate(by_gate))

    first, second = (gates(bias[None])[:, 0] for bias in np.split(biases, 2))
    weights = {"bias_ih_l0": first, "bias_hh_l0": second}
    for name, matrix in (("weight_ih_l0", inputs), ("weight_hh_l0", recurrent)):
        weights[name] = gates(gather_rows(matrix, lstm.get_parameter(name).shape[1]))
    lstm.load_state_dict(weights)


def _pad_rows(matrix: Array) -> Array:
    return np.pad(matrix, [(0, len(_PINS)), (0, 0)])


def _pinned_weights(lstm: nn.Module, first: bool) -> tuple[Array, Array, Array]:
    def gates(name: str) -> Array:  # [inputs, 4 * units]
        weights = array(lstm.get_parameter(name))
        by_gate = weights.reshape(4, len(weights) // 4, -1)[_ONNX_GATES]
        return np.concatenate([_pad_rows(gate) for gate in by_gate]).T

    bias = (gates("bias_ih_l0") + gates("bias_hh_l0")).reshape(4, -1)
    bias[:3, -2:], bias[3, -2:] = _SATURATED, _SATURATED * _PINS
    inputs = (_pad_rows if first else spread_rows)(gates("weight_ih_l0"))
    return inputs, _pad_rows(gates("weight_hh_l0")), np.append(bias, np.zeros_like(bias))
