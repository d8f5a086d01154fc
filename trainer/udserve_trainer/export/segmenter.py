"""The segmenter as an ONNX graph."""

from pathlib import Path

from udserve.building.graph import Graph, write_graphs
from udserve.building.heads import decisions
from udserve.inference.features import FEATURE_COUNT
from udserve_trainer.export.arrays import arrays_of
from udserve_trainer.export.encoders import embed, encode, reader
from udserve_trainer.networks.segmenter import SegmenterNetwork


def export_segmenter(network: SegmenterNetwork, folder: Path, table_bits: int = 8) -> None:
    def segmenter(graph: Graph) -> None:
        states = encode(graph, network.encoder, embed(graph, network.embedding, FEATURE_COUNT + 1))
        decisions(graph, arrays_of(network), reader(graph, network.encoder, states))

    write_graphs(folder, "segmenter", segmenter, table_bits)
