"""Treebank embeddings, and the frozen layers' int8 that stands in for float32."""

import pytest
import torch

from invariants import analysis
from samples import toy_treebank
from toy_models import GOLD, RECIPE, assert_learnt, command, parsed, train
from udserve.store.manifest import Manifest
from udserve_trainer.networks.int8 import FrozenInt8


@pytest.mark.skipif(not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="x86")
def test_int8_agrees_with_float32_both_ways_though_some_channels_are_huge():
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 96).requires_grad_(False)
    spread = torch.tensor([40.0] * 2 + [1.0] * 62)
    inputs = (3 * spread + spread * torch.randn(50, 64)).requires_grad_()
    gradient = torch.randn(50, 96) * torch.logspace(-6, 0, 50)[:, None]
    results = [
        (outputs := each(inputs), *torch.autograd.grad(outputs, inputs, gradient))
        for each in (layer, FrozenInt8(layer, 3 * spread, spread))
    ]
    for exact, rounded in zip(*results, strict=True):
        assert ((exact - rounded).norm(dim=1) / exact.norm(dim=1)).max() < 0.03


def test_a_base_that_knows_two_styles_serves_the_one_of_the_new_treebank(
    tmp_path, tiny_transformer
):
    usual, other = toy_treebank(0, 150), toy_treebank(0, 150).replace("\tnsubj\t", "\tobl\t")
    (tmp_path / "xx_other-ud-train.conllu").write_text(other)
    recipe = f"{RECIPE}transformer = '{tiny_transformer}'\nadapter_learning_rate = 1e-2\n"
    helped = f"helpers = ['xx_other-ud-train.conllu']\n{recipe}"
    models = train(tmp_path, "base", recipe=helped, treebank=usual)
    assert Manifest.read(models / "base").recipe["parser"]["treebanks"] == ["xx_other"]
    assert_learnt(parsed("base", models), analysis(GOLD))

    frozen = "epochs = 1\nlearning_rate = 0\nadapter_learning_rate = 0\n"
    recipe = f"train = ['xx_other-ud-train.conllu']\n[parser]\n{frozen}[segmenter]\n{frozen}"
    (tmp_path / "tuned.toml").write_text(recipe)
    files = "--recipe", tmp_path / "tuned.toml", "--data", tmp_path
    command("train", *files, "--fine-tune", "base", "--out", models / "tuned")
    assert_learnt(parsed("tuned", models), analysis(GOLD.replace("\tnsubj\t", "\tobl\t")))
