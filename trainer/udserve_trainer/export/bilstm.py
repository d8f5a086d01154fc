"""The BiLSTM as an ONNX graph whose int8 results do not depend on the batch.

ONNX Runtime's int8 LSTM takes its scales from the extremes of the whole batch. So the input and
each direction's state get two extra channels that are pinned at +1 and -1. No real value lies
outside them, the extremes are always the same, and so the scales are fixed.
"""

import numpy as np
from onnx import TensorProto
from torch import nn

from udserve_trainer.export.graph import MATRIX_LEVELS, Array, Graph, array, quantize
from udserve_trainer.networks.layers import BiLstm

_PINS = np.array([1, -1], np.float32)
_SATURATED = 20.0
_ONNX_GATES = [0, 3, 1, 2]  # PyTorch has input, forget, cell, output


def encode(graph: Graph, encoder: BiLstm, vectors: str) -> str:
    """[items, width + 4]: see `spread_rows`."""
    grid, cells = graph.input("grid", "T", "S"), graph.input("cells", "items")
    lengths = graph.input("lengths", "S")
    units = encoder.width // 2 + len(_PINS)
    for pin in _PINS:
        vectors = graph.op("Pad", vectors, [0, 0, 0, 1], float(pin))
    states = graph.op("Gather", vectors, grid)
    first_cells = np.zeros((2, 1, units), np.float32)
    first_cells[..., -2:] = _SATURATED * _PINS
    shape = graph.op("Concat", [2], graph.op("Shape", lengths), [units], axis=0)
    start = "", graph.op("Expand", first_cells, shape), ""
    lengths = graph.op("Cast", lengths, to=TensorProto.INT32)

    for depth, pair in enumerate(zip(encoder.forwards, encoder.backwards, strict=True)):
        directions = [_pinned_weights(lstm, first=depth == 0) for lstm in pair]
        inputs, recurrent, biases = map(np.stack, zip(*directions, strict=True))
        quantized = [quantize(matrix, 1, MATRIX_LEVELS) for matrix in (inputs, recurrent)]
        options = {"direction": "bidirectional", "hidden_size": units}
        if graph.int8:
            zeros = np.zeros((2, 4 * units), np.int8)
            (inputs, input_scales), (recurrent, recurrent_scales) = quantized
            scales = input_scales[:, 0], zeros, recurrent_scales[:, 0], zeros
            operands = (states, inputs, recurrent, biases, lengths, *start, *scales)
            update = graph.op("DynamicQuantizeLSTM", *operands, domain="com.microsoft", **options)
        else:
            matrices = [
                graph.op(
                    "Transpose", graph.op("Mul", graph.to_float(values), scale), perm=[0, 2, 1]
                )
                for values, scale in quantized
            ]
            update = graph.op("LSTM", states, *matrices, biases, lengths, *start, **options)
        update = graph.op("Reshape", graph.op("Transpose", update, perm=[0, 2, 1, 3]), [0, 0, -1])
        states = graph.op("Add", states, update) if depth else update
    return graph.op("Gather", graph.op("Reshape", states, [-1, 2 * units]), cells)


def spread_rows(matrix: Array) -> Array:
    """A matrix that reads the encoder's output, with rows of zeros for the pinned channels."""
    return np.concatenate([_pad_rows(half) for half in np.split(matrix, 2)])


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
