"""From a model folder back to PyTorch networks, to fine-tune them or to build their graphs."""

from collections.abc import Iterator
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import nn

from udserve.building import nibbles
from udserve.building.graph import Array
from udserve.building.large import read_adapters
from udserve_trainer.export import recurrent
from udserve_trainer.networks.parser import ParserNetwork
from udserve_trainer.networks.recurrent import Recurrent
from udserve_trainer.networks.segmenter import SegmenterNetwork

# Of no use after training: the segmenter's tagger, whose classes are not recorded, and the one
# vector that older models have for all their helpers.
_UNUSED = "tagger.weight", "tagger.bias", ".treebank.helpers"


def restore(network: ParserNetwork | SegmenterNetwork, folder: Path) -> None:
    """The network must have the shape of the stored one, with no pretrained vectors."""
    if isinstance(network.encoder, Recurrent):
        _from_graphs(network, network.encoder, folder)
    else:
        _from_adapters(network, folder)
    network.eval()


def _from_adapters(network: ParserNetwork | SegmenterNetwork, folder: Path) -> None:
    stored = read_adapters(folder).under(network.name).items()
    weights = {name: torch.as_tensor(own) for name, own in stored if not name.endswith(_UNUSED)}
    network.load_state_dict(network.state_dict() | weights)


@torch.no_grad()
def _from_graphs(
    network: ParserNetwork | SegmenterNetwork, encoder: Recurrent, folder: Path
) -> None:
    """Parts are listed in the order in which export writes them."""
    parts: list[nn.Module | nn.Parameter] = [network.embedding.words, network.embedding.spellings]
    for depth, pair in enumerate(encoder.directions()):
        parts.append(nn.ModuleList(pair))
        if block := encoder.block_after(depth):
            parts += block.up, block.down
    if isinstance(network, ParserNetwork):
        stored = [*_stored_weights(folder, "parser"), *_stored_weights(folder, "labeller")]
        parts += network.tag_shortcut, network.tag_hidden, network.tag_output
        parts += network.roles, network.arc, network.label
    else:
        stored = [*_stored_weights(folder, "segmenter")]
        parts += network.context, network.characters, network.output
    for part, arrays in zip(parts, stored, strict=True):
        if isinstance(part, nn.Parameter):
            part.copy_(torch.tensor(arrays[0]))
        elif isinstance(part, nn.Linear):
            matrix = recurrent.gather_rows(arrays[0], part.in_features).T
            weight, bias = (
                recurrent.gather_rows(each, part.out_features) for each in (matrix, arrays[1])
            )
            part.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        else:
            for lstm, *weights in zip(part.children(), *arrays, strict=True):
                recurrent.load_pinned_weights(lstm, *weights)


def _stored_weights(folder: Path, name: str) -> Iterator[tuple[Array, ...]]:
    """Each table, LSTM layer and affine map of an int8 graph, in floating point."""
    graph = onnx.load(folder / f"{name}.int8.onnx").graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    pending = None  # a table that waits for its scales, or a matrix for its bias
    packed: list[Array] = []  # a table's bytes and its steps
    for node in graph.node:
        given = [constants[operand] for operand in node.input if operand in constants]
        match node.op_type, given:
            case "BitShift", [part, _]:
                packed = [part]
            case "Mul", [steps] if len(packed) == 1:
                packed.append(steps)
            case "Mul", [scales] if packed:
                yield (nibbles.unpack(packed.pop(0), packed.pop(), scales),)
            case "Gather" | "MatMul", [matrix] if matrix.ndim == 2:
                pending = matrix
            case "Mul" | "Add", [vector] if pending is not None:
                yield (pending * vector,) if node.op_type == "Mul" else (pending, vector)
                pending = None
            case "MatMulIntegerToFloat", [values, _, scales, _, bias]:
                yield values * scales, bias
            case "DynamicQuantizeLSTM", [inputs, hidden, biases, first, _, second, _]:
                yield inputs * first[:, None], hidden * second[:, None], biases
