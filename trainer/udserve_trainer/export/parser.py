"""The parser and the arc labeller as ONNX graphs."""

from functools import partial
from pathlib import Path

from udserve.building.graph import Graph, write_graphs
from udserve.building.heads import labeller, output_scores, role_vectors, tag_scores
from udserve.inference.features import FEATURE_COUNT
from udserve_trainer.export import paper
from udserve_trainer.export.arrays import arrays_of
from udserve_trainer.export.encoders import embed, encode, reader
from udserve_trainer.networks.parser import ParserNetwork
from udserve_trainer.paper.parser import PaperParserNetwork


def export_parser(network: ParserNetwork, folder: Path, table_bits: int = 8) -> None:
    if isinstance(network, PaperParserNetwork):
        outputs, full = partial(paper.outputs, network), network.root is not None
    else:
        outputs, full = partial(_outputs, network), False
    write_graphs(folder, "parser", lambda graph: output_scores(graph, outputs(graph)), table_bits)
    labels = partial(labeller, weights=arrays_of(network), full_biaffine=full)
    write_graphs(folder, "labeller", labels, table_bits)


def _outputs(network: ParserNetwork, graph: Graph) -> list[str]:
    vectors, weights = embed(graph, network.embedding, FEATURE_COUNT), arrays_of(network)
    read = reader(graph, network.encoder, encode(graph, network.encoder, vectors))
    return [tag_scores(graph, weights, read, vectors), *role_vectors(graph, weights, read)]
