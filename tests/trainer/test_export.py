"""ONNX against PyTorch, with random weights."""

import numpy as np
import pytest
import torch

from samples import prose
from udserve.analysis.arcs import arc_scores
from udserve.building import nibbles
from udserve.inference.batching import grid_feed
from udserve.inference.devices import Device
from udserve.inference.features import FeatureHasher
from udserve.inference.letters import letters_feed
from udserve.inference.sessions import Session
from udserve.inference.subwords import Subwords
from udserve.segmentation.layout import Layout
from udserve.store.vocabularies import Labels
from udserve_trainer.data.pretrained import load_tokenizer
from udserve_trainer.export.parser import export_parser
from udserve_trainer.export.restore import restore
from udserve_trainer.export.segmenter import export_segmenter
from udserve_trainer.networks.layers import to_tensors
from udserve_trainer.networks.parser import ParserNetwork
from udserve_trainer.paper.choice import make_parser, make_segmenter
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import ParserRecipe, SegmenterRecipe
from udserve_trainer.recipe.paper import PaperSegmenterRecipe

HASHER = FeatureHasher(["the", "old", "fog"], 500)
LABELS = Labels(*(list("abcdefg"[:size]) for size in range(3, 8)))
SENTENCES = [prose(seed, 1).split() for seed in range(12)] + [["Hi"], prose(0, 40).split()]
PRECISIONS = pytest.mark.parametrize("precision", ["int8", "float"])


def shaken(network):
    """With no weight left at zero, so that none can go missing unnoticed."""
    with torch.no_grad():
        for weight in network.parameters():
            weight += 0.05 * torch.randn_like(weight)
    return network.eval().requires_grad_(False)


def assert_close(actual, expected):
    assert np.linalg.norm(actual - expected.numpy()) < 0.06 * np.linalg.norm(expected)


def feed_of(sentences, network=None):
    forms = [form for forms in sentences for form in forms]
    letters = letters_feed(forms, 500) if network and hasattr(network.embedding, "speller") else {}
    grid = grid_feed(np.array([len(forms) for forms in sentences]))
    return {"features": HASHER.of_words(forms), **grid, **letters}


PAPER = {"spelling": "bigru", "tag_heads": "residual", "biaffine": "full", "label_width": 16}
SHAPES = {
    "usual": {},
    "blocks": {"layers": 4, "feed_forward": 48},
    "tight": PAPER | {"layers": 2, "own_layers": 1},
    "loose": PAPER | {"layers": 0, "own_layers": 2, "tag_embedding_width": 8, "lemma_link": False},
}


@pytest.fixture(scope="module", params=SHAPES)
def bilstm(request, tmp_path_factory):
    torch.manual_seed(0)
    recipe = Recipe(parser={"buckets": 500, "units": 30} | SHAPES[request.param]).parser
    network = shaken(make_parser(recipe, LABELS, 3, torch.randn(4, 8)))
    export_parser(network, folder := tmp_path_factory.mktemp("bilstm"))
    return network, folder


@PRECISIONS
def test_bilstm_parser(bilstm, precision):
    network, folder = bilstm
    device, feed = Device(precision=precision), feed_of(SENTENCES, network)
    outputs, expected = Session(folder, "parser", device).run(feed), network(to_tensors(feed))
    for pair in zip(outputs, expected, strict=True):
        assert_close(*pair)
    roles = {"dependents": outputs[3], "governors": outputs[4]}
    assert_close(
        *Session(folder, "labeller", device).run(roles), network.label_scores(*expected[3:])
    )


def test_the_arc_kernel_agrees_with_training(bilstm):
    batch = to_tensors(feed_of(SENTENCES[-1:], bilstm[0]))
    scores = bilstm[0](batch)
    actual = arc_scores(scores.queries.numpy(), scores.keys.contiguous().numpy())
    np.testing.assert_allclose(actual, bilstm[0].arc_scores(scores, batch), atol=1e-4)


@pytest.mark.parametrize("bilstm", ["usual", "blocks"], indirect=True)
def test_int8_outputs_are_bit_for_bit_the_same_in_any_batch(bilstm):
    network = Session(bilstm[1], "parser", Device())
    alone = zip(*(network.run(feed_of([forms])) for forms in SENTENCES), strict=True)
    for together, parts in zip(network.run(feed_of(SENTENCES)), alone, strict=True):
        np.testing.assert_array_equal(together, np.concatenate(parts))


@pytest.mark.parametrize("shape", [(40, 16), (7, 9)])
def test_four_bits_keep_rows_and_columns_of_any_scale(shape):
    random = np.random.default_rng(0)
    matrix = random.normal(size=shape) * np.logspace(-3, 3, shape[1])
    matrix *= np.linspace(1, 4, shape[0])[:, None]
    errors = (nibbles.unpack(*nibbles.pack(matrix)) - matrix) / matrix.std(axis=0)
    assert np.sqrt(np.square(errors).mean()) < 0.12
    assert not nibbles.unpack(*nibbles.pack(0 * matrix)).any()


@PRECISIONS
def test_a_graph_unpacks_its_tables_as_restoring_does(tmp_path, precision):
    torch.manual_seed(0)
    recipe = ParserRecipe(buckets=500, units=14, layers=3, feed_forward=16)
    network, restored = (shaken(ParserNetwork(recipe, LABELS, 3)) for _ in "ab")
    export_parser(network, tmp_path, table_bits=4)
    restore(restored, tmp_path)
    feed = feed_of(SENTENCES)
    outputs = Session(tmp_path, "parser", Device(precision=precision)).run(feed)
    for pair in zip(outputs, restored(to_tensors(feed)), strict=True):
        assert_close(*pair)
    errors = restored.embedding.spellings - network.embedding.spellings
    assert 0.03 < errors.norm() / network.embedding.spellings.norm() < 0.12


@PRECISIONS
@pytest.mark.parametrize("encoder", ["bilstm", "bigru", "transformer"])
def test_segmenter(tmp_path, tiny_transformer, encoder, precision):
    torch.manual_seed(0)
    transformer = str(tiny_transformer) if encoder == "transformer" else None
    subwords = transformer and Subwords(load_tokenizer(transformer))
    recipe = SegmenterRecipe(buckets=500, character_buckets=300, transformer=transformer)
    if encoder == "bigru":
        recipe = PaperSegmenterRecipe(
            **dict(recipe) | {"cell": "gru", "by_character": True, "window": 50}
        )
    network = shaken(make_segmenter(recipe, 2, 3))
    export_segmenter(network, tmp_path)
    session = Session(tmp_path, "segmenter", Device(precision=precision))
    for _, feed in Layout(f"Hi.\n\n{prose(0, 40)}", HASHER, 300, recipe.stride()).feeds(
        500, 50, subwords
    ):
        assert_close(*session.run(feed), network(to_tensors(feed))[0])


@PRECISIONS
def test_transformer_parser(tmp_path, tiny_transformer, precision):
    torch.manual_seed(0)
    recipe = ParserRecipe(transformer=str(tiny_transformer), layers=2, buckets=500)
    network = shaken(ParserNetwork(recipe, LABELS, 3))
    subwords = Subwords(load_tokenizer(recipe.transformer))

    def feed_with_pieces(sentences):
        return {"features": feed_of(sentences)["features"]} | subwords.feed(
            subwords.split(sentences)
        )

    feed = feed_with_pieces(SENTENCES)
    assert len(feed["pieces"]) > len(SENTENCES), "one sentence should need several windows"
    network.encoder.calibrate([to_tensors(feed)])
    export_parser(network, tmp_path)
    session = Session(tmp_path, "parser", Device(precision=precision))
    for pair in zip(session.run(feed), network(to_tensors(feed)), strict=True):
        assert_close(*pair)
    alone = session.run(feed_with_pieces([["the", "old", "fog"]]))[0]
    together = session.run(feed_with_pieces([["the", "old", "fog"], ["fog", "old", "the"]]))[0]
    np.testing.assert_array_equal(together[:3], alone)
