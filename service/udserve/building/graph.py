"""Builds ONNX graphs that share one file of weights: int8 for the CPU, floating point for CUDA."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from udserve.building import nibbles
from udserve.store.files import draft_of
from udserve.store.manifest import EMBEDDINGS

Array = NDArray[Any]
_OPSET, _IR_VERSION = 20, 9
_INLINE_BYTES = 1024
_ALIGNMENT = 64
# Without VNNI, x86 adds pairs of products in 16 bits, and 2 * 255 * 64 is the most that fits.
MATRIX_LEVELS = 64
TABLE_LEVELS = 127


class Weights(dict[str, Array]):
    """By PyTorch's names for them."""

    def under(self, prefix: str) -> Weights:
        start = len(prefix) + 1
        return Weights(
            {name[start:]: own for name, own in self.items() if name.startswith(f"{prefix}.")}
        )

    def layer(self, name: str) -> tuple[Array, Array]:
        """[inputs, outputs] and [outputs]"""
        return self[f"{name}.weight"].T, self[f"{name}.bias"]


def quantize(weights: Array, axis: int, levels: int) -> tuple[Array, Array]:
    """int8 values, and the scale of each slice along `axis`."""
    scales = np.maximum(abs(weights).max(axis=axis, keepdims=True), 1e-12) / levels
    return np.rint(weights / scales).astype(np.int8), scales.astype(np.float32)


class WeightFile:
    def __init__(self, name: str) -> None:
        self.name = name
        self.data = bytearray()
        self._offsets: dict[bytes, int] = {}

    def offset_of(self, content: bytes) -> int:
        if content not in self._offsets:
            self.data += bytes(-len(self.data) % _ALIGNMENT)
            self._offsets[content] = len(self.data)
            self.data += content
        return self._offsets[content]


class Graph:
    """Values are known by their names. Arrays and numbers given as operands become constants."""

    def __init__(self, weights: WeightFile, int8: bool, table_bits: int) -> None:
        self.int8, self._table_bits = int8, table_bits
        self._weights = weights
        self.embeddings: Array | None = None
        self._proto = onnx.GraphProto(name="udserve")

    def input(self, name: str, *axes: str | int, floats: bool = False) -> str:
        kind = TensorProto.FLOAT if floats else TensorProto.INT64
        if all(declared.name != name for declared in self._proto.input):
            self._proto.input.append(helper.make_tensor_value_info(name, kind, axes))
        return name

    def output(self, name: str, value: str) -> None:
        self._proto.node.append(helper.make_node("Identity", [value], [name]))
        self._proto.output.append(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 2)
        )

    def op(self, kind: str, *operands: str | Array | float | Sequence[int], **options: Any) -> str:
        name = f"v{len(self._proto.node)}"
        inputs = [value if isinstance(value, str) else self._constant(value) for value in operands]
        self._proto.node.append(helper.make_node(kind, inputs, [name], **options))
        return name

    def shared_table(self, table: Array) -> str:
        """A transformer's embeddings have a file of their own, which its models can share."""
        self.embeddings, name = table, f"c{len(self._proto.initializer)}"
        tensor = TensorProto(name=name, data_type=TensorProto.INT8, dims=table.shape)
        self._proto.initializer.append(_external(tensor, EMBEDDINGS, 0, table.nbytes))
        return name

    def to_float(self, value: str | Array) -> str:
        return self.op("Cast", value, to=TensorProto.FLOAT)

    def look_up(self, table: Array, rows: str, summed: int = 0) -> str:
        """Rows of an embedding table, which stays in int8 to keep it in the cache.

        With `summed`, each item has that many rows, and gets their sum.
        """
        values, scales = self._table(table)
        if summed:  # by a product with ones, which is several times as quick as ReduceSum
            vectors = self.to_float(self.op("Gather", values, self.op("Transpose", rows)))
            sums = self.op("MatMul", np.ones(summed), self.op("Flatten", vectors))
            vectors = self.op("Reshape", sums, [-1, table.shape[1]])
        else:
            vectors = self.to_float(self.op("Gather", values, rows))
        return self.op("Mul", vectors, scales)

    def _table(self, table: Array) -> tuple[str | Array, Array]:
        if self._table_bits == 8 or table.shape[1] % 2:
            values, scales = quantize(table, 0, TABLE_LEVELS)
            return values, scales[0]
        # ONNX Runtime folds these steps into an int8 table when it loads the graph.
        packed, steps, scales = nibbles.pack(table)
        high = self.op("BitShift", packed, np.array(4, np.uint8), direction="RIGHT")
        low = self.op("BitwiseAnd", packed, np.array(15, np.uint8))
        both = self.op("Cast", self.op("Concat", high, low, axis=1), to=TensorProto.INT8)
        centred = self.op("Sub", both, np.array(nibbles.ZERO, np.int8))
        return self.op("Mul", centred, steps.astype(np.int8)), scales

    def affine(self, inputs: str, matrix: Array, bias: Array) -> str:
        """In floating point everywhere: for small matrices, and inputs with no bound."""
        return self.op("Add", self.op("MatMul", inputs, matrix), bias)

    def bounded_affine(
        self, inputs: str, bound: float, matrix: Array, bias: Array, rectify: bool = False
    ) -> str:
        """For inputs within ±bound. The scale is fixed, so rows cannot affect each other.

        `rectify` first clips them to [0, bound].
        """
        values, scales = quantize(matrix, 0, MATRIX_LEVELS)
        if not self.int8:
            inputs = self.op("Clip", inputs, 0.0, bound) if rectify else inputs
            weights = self.op("Mul", self.to_float(values), scales[0])  # folded at load time
            return self.op("Add", self.op("MatMul", inputs, weights), bias)
        step, zero = bound / (255 if rectify else 127), np.array(0 if rectify else 128, np.uint8)
        quantized = self.op("QuantizeLinear", inputs, step, zero)
        operands = (quantized, values, step, scales[0], zero, "", bias)
        return self.op("MatMulIntegerToFloat", *operands, domain="com.microsoft")

    def serialize(self) -> bytes:
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self._proto, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, value: Array | float | Sequence[int]) -> str:
        values = np.asarray(value)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        tensor = numpy_helper.from_array(values, f"c{len(self._proto.initializer)}")
        if values.nbytes > _INLINE_BYTES:
            offset = self._weights.offset_of(tensor.raw_data)
            _external(tensor, self._weights.name, offset, values.nbytes)
        self._proto.initializer.append(tensor)
        return tensor.name


def _external(tensor: TensorProto, file: str, offset: int, length: int) -> TensorProto:
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, setting in {"location": file, "offset": offset, "length": length}.items():
        tensor.external_data.add(key=key, value=str(setting))
    return tensor


def write_graphs(folder: Path, name: str, build: Callable[[Graph], None], table_bits: int) -> None:
    weights = WeightFile(f"{name}.weights")
    for precision in ("int8", "float"):
        graph = Graph(weights, precision == "int8", table_bits)
        build(graph)
        (folder / f"{name}.{precision}.onnx").write_bytes(graph.serialize())
    (folder / weights.name).write_bytes(weights.data)
    if graph.embeddings is not None:
        with draft_of(folder / EMBEDDINGS) as draft:  # the old file may be another model's too
            graph.embeddings.tofile(draft)
