"""What the networks have around their encoders."""

from collections.abc import Callable
from itertools import pairwise

from udserve.analysis.scoring import Scores
from udserve.arrays import bounds_of
from udserve.building.graph import Array, Graph, Weights
from udserve.segmentation.layout import CHARACTER_FEATURES

LEAK = 0.1
Read = Callable[[Array, Array], str]  # a linear layer over the encoder's states


def embed(graph: Graph, words: Array, columns: int, spell: Callable[[str], list[str]]) -> str:
    """`spell` gives the vectors of the spelling, from the features."""
    features = graph.input("features", "items", columns)
    known = graph.look_up(words, graph.op("Gather", features, 0, axis=1))
    return graph.op("Tanh", graph.op("Concat", known, *spell(features), axis=1))


def embed_affixes(graph: Graph, words: Array, spellings: Array, columns: int) -> str:
    def spell(features: str) -> list[str]:
        rows = graph.op("Slice", features, [1], [columns], [1])
        return [graph.look_up(spellings, rows, summed=columns - 1)]

    return embed(graph, words, columns, spell)


def tag_scores(graph: Graph, weights: Weights, read: Read, vectors: str) -> str:
    shortcut = graph.bounded_affine(vectors, 1.0, *weights.layer("tag_shortcut"))
    hidden = graph.op("Add", read(*weights.layer("tag_hidden")), shortcut)
    return graph.bounded_affine(graph.op("Tanh", hidden), 1.0, *weights.layer("tag_output"))


def role_vectors(graph: Graph, weights: Weights, read: Read) -> list[str]:
    roles = graph.op("LeakyRelu", read(*weights.layer("roles")), alpha=LEAK)
    queries, *others = split(graph, roles, _role_widths(weights))
    return [graph.affine(queries, *weights.layer("arc")), *others]


def output_scores(graph: Graph, values: list[str]) -> None:
    for name, value in zip(Scores._fields[-len(values) :], values, strict=True):
        graph.output(name, value)


def labeller(graph: Graph, weights: Weights, full_biaffine: bool = False) -> None:
    width = _role_widths(weights)[-1]
    pair = [graph.input(name, "W", width, floats=True) for name in ("dependents", "governors")]
    factors = pair
    if full_biaffine:
        factors = [graph.op("Unsqueeze", pair[0], [2]), graph.op("Unsqueeze", pair[1], [1])]
    products = graph.op("Flatten", graph.op("Mul", *factors))
    terms = graph.op("Concat", *pair, products, axis=1)
    graph.output("labels", graph.affine(terms, *weights.layer("label")))


def decisions(graph: Graph, weights: Weights, read: Read) -> None:
    """The segmenter's."""
    context = graph.op("Gather", read(*weights.layer("context")), graph.input("atoms", "C"))
    rows = graph.input("characters", "C", CHARACTER_FEATURES)
    hidden = graph.op(
        "Add", context, graph.look_up(weights["characters"], rows, CHARACTER_FEATURES)
    )
    graph.output("decisions", graph.affine(graph.op("Relu", hidden), *weights.layer("output")))


def split(graph: Graph, values: str, widths: list[int]) -> list[str]:
    spans = pairwise(bounds_of(widths).tolist())
    return [graph.op("Slice", values, [start], [end], [1]) for start, end in spans]


def _role_widths(weights: Weights) -> list[int]:
    arcs = weights["arc.weight"].shape[1]
    return [arcs] * 2 + [len(weights["roles.bias"]) // 2 - arcs] * 2
