"""Tiny models: trained, exported and served."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch

import udserve
from invariants import analysis, assert_valid, forms
from samples import ANNOTATED, toy_treebank
from servers import running_server
from toy_models import GOLD, RECIPE, SIZES, TEXT, assert_learnt, command, parsed, train
from udserve.formats import conllu
from udserve.store.manifest import Manifest
from udserve_trainer.data.corpus import Corpus
from udserve_trainer.networks.muon import orthogonalized
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import ParserRecipe
from udserve_trainer.reporting.errors import write_errors
from udserve_trainer.training import loop
from udserve_trainer.training.checkpoint import Checkpoint
from udserve_trainer.training.stages import Run, train_parser


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return train(tmp_path_factory.mktemp("tiny"), "xx_toy")


def test_a_trained_model_is_served(models, tmp_path):
    with running_server(tmp_path, models=models) as server:
        output = server.post(TEXT, model="xx_toy").text
        assert server.post("Dogs bark.").is_success
    assert_learnt(analysis(output), analysis(GOLD))
    assert_valid(output)
    assert [path.name for path in models.iterdir()] == ["xx_toy"]
    assert str(models.parent) not in (models / "xx_toy/manifest.json").read_text()
    assert float(re.search(r"LAS +\| +([\d.]+)", (models / "xx_toy/README.md").read_text())[1]) > 95


def test_evaluate_averages_over_test_sets(models, tmp_path):
    (tmp_path / "right.conllu").write_text(GOLD)
    (tmp_path / "wrong.conllu").write_text(re.sub(r"(\t\d\t)[a-z]+\t", r"\1dep\t", GOLD))
    table = command(
        "evaluate", "--model", "xx_toy", "--models", models, *sorted(tmp_path.iterdir())
    )
    (row,) = (line for line in table.splitlines() if line.startswith("| LAS"))
    scores = list(map(float, re.findall(r"[\d.]+", row)))
    assert min(scores[:2]) > 95 and scores[2:4] == [0, 0]
    assert scores[4:] == pytest.approx([score / 2 for score in scores[:2]], abs=0.01)


@pytest.mark.usefixtures("either_precision")
def test_a_transformer_is_built_from_its_adapters_and_teaches_a_bilstm(tmp_path, tiny_transformer):
    adapted = f"{SIZES}transformer = '{tiny_transformer}'\nadapter_learning_rate = 1e-2\n"
    large = RECIPE.replace(SIZES, f"{adapted}weight_bits = 4\n")
    models = train(tmp_path, "xx_toy-large", recipe=large)
    before = "".join(udserve.load("xx_toy-large", models).format(TEXT))
    assert_learnt(analysis(before), analysis(GOLD))
    folder = models / "xx_toy-large"
    for path in list(folder.iterdir()):
        if path.name not in {"manifest.json", *Manifest.read(folder).checksums}:
            path.unlink()
    with pytest.raises(udserve.ModelError, match="udserve install xx_toy-large"):
        udserve.load("xx_toy-large", models)
    command("export", "xx_toy-large", "--models", models)
    assert "".join(udserve.load("xx_toy-large", models).format(TEXT)) == before
    mine = tmp_path / "mine"
    shutil.copytree(folder, models / "yy_toy-large")
    arguments = "install", "xx_toy-large", "yy_toy-large", "--from", models, "--models", mine
    without_torch = "import sys; sys.modules['torch'] = None\n"
    without_torch += "import udserve.cli.commands as c; c.main()"
    subprocess.run([sys.executable, "-c", without_torch, *arguments], check=True)
    assert_learnt(parsed("xx_toy-large", mine), analysis(before))
    assert Path.samefile(*mine.glob("*/embeddings.weights"))

    # The student's own gold data has no lemma or tree for the second construction.
    (tmp_path / "plain.txt").write_text(TEXT.replace(". ", ".\n"))
    student = (
        f"{RECIPE}distilled_epochs = 40\nvectors = '{tiny_transformer}'\n"
        "[distillation]\nteacher = 'xx_toy-large'\n"
        "text = [{path = 'plain.txt', name = 'Toy text', licence = 'CC0', credit = 'Made up'}]\n"
    )
    treebank = toy_treebank(0, 200).replace("\t3\tobj\t", "\t_\t_\t") + toy_treebank(2, 30)
    train(tmp_path, "xx_toy", recipe=student, treebank=treebank)
    assert_learnt(analysis("".join(udserve.load("xx_toy", models).format(TEXT))), analysis(GOLD))
    assert "model-labelled by xx_toy-large" in (models / "xx_toy/README.md").read_text()


def test_columns_that_the_treebank_leaves_empty_stay_empty(tmp_path):
    treebank = re.sub(
        r"(?m)^(\d\t[^\t]+)\t[^\t]+(\t[^\t]+)\t[^\t]+\t[^\t]+", r"\1\t_\2\t_\t_", GOLD
    )
    models = train(tmp_path, "sparse", treebank=treebank)
    output = "".join(udserve.load("sparse", models).format(forms(GOLD)))
    assert {(row[2], row[4], row[5]) for row in analysis(output)} == {("_", "_", "_")}


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    sentences = list(conllu.read(GOLD))
    corpus, recipe = (
        Corpus(sentences, sentences),
        ParserRecipe(units=6, batch_size=50, epochs=4, matrix_learning_rate=1e-2),
    )
    whole = train_parser(Run(corpus, 1, tmp_path / "whole"), recipe)
    save, saved = Checkpoint.save, []

    def save_then_crash(checkpoint, step, *state):
        save(checkpoint, step, *state)
        saved.append(step)
        if step == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(Checkpoint, "save", save_then_crash)
    with pytest.raises(KeyboardInterrupt):
        train_parser(Run(corpus, 1, tmp_path / "broken"), recipe)
    resumed = train_parser(Run(corpus, 1, tmp_path / "broken"), recipe)
    assert saved == list(range(1, len(saved) + 1))
    weights = resumed.network.state_dict(), whole.network.state_dict()
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert resumed.curve == whole.curve


def test_a_small_network_trains_on_one_thread_and_gives_the_others_back(tmp_path, monkeypatch):
    sentences, threads, before = list(conllu.read(GOLD)), [], torch.get_num_threads()
    monkeypatch.setattr(Checkpoint, "save", lambda *_: threads.append(torch.get_num_threads()))
    train_parser(Run(Corpus(sentences, sentences), 1, tmp_path), ParserRecipe(epochs=1))
    assert (threads, torch.get_num_threads()) == ([1], before)


@pytest.mark.usefixtures("either_precision")
def test_labels_that_are_not_uds_are_kept_the_roots_too(tmp_path):
    def relabelled(text):
        return text.replace("\troot\t", "\tPred\t").replace("NOUN", "<n>").replace("nsubj", "Sb")

    treebank = ANNOTATED + relabelled(toy_treebank(0, 200))
    assert_learnt(
        parsed("xx", train(tmp_path, "xx", treebank=treebank)), analysis(relabelled(GOLD))
    )


@pytest.mark.usefixtures("either_precision")
def test_a_helper_treebank_teaches_its_words_but_not_its_style(tmp_path):
    helper = toy_treebank(2, 300).replace("\tobl\t", "\tnmod\t")
    (tmp_path / "helper.conllu").write_text(helper)
    blocks = toy_treebank(0, 200).split("\n\n")
    own = "\n\n".join(block for block in blocks if "\tobj\t" not in block)
    models = train(tmp_path, "xx", recipe=f"helpers = ['helper.conllu']\n{RECIPE}", treebank=own)
    assert_learnt([row[6:8] for row in parsed("xx", models)], [row[6:8] for row in analysis(GOLD)])


def test_the_learning_curve_has_every_report(models):
    groups = ElementTree.parse(models / "xx_toy/learning-curve.svg").findall(".//{*}g[@id]")
    lines = [group[0].get("d") for group in groups if group.get("id").startswith("score of")]
    assert [len(re.findall("[ML]", line)) for line in lines] == [10] * 6


def test_errors_are_counted_and_words_stay_text(tmp_path):
    gold = "1\t<b>|\ta\tNOUN\t_\tCase=Nom\t0\troot\t_\t_\n\n" * 2
    guess = gold.replace("NOUN", "VERB").replace("Case=Nom", "_", 1)
    write_errors(tmp_path, *(list(conllu.read(text)) for text in (gold, guess)))
    assert re.findall(r"(?m)^\| \d.*", (tmp_path / "errors.md").read_text()) == [
        r"| 2 | NOUN | VERB | &lt;b&gt;\| |",
        r"| 1 | Case=Nom | none | &lt;b&gt;\| |",
    ]


@pytest.mark.usefixtures("either_precision")
def test_muon_evens_out_the_singular_values_and_keeps_the_vectors():
    torch.manual_seed(0)
    matrices = torch.randn(2, 30, 8) * torch.linspace(0.1, 1, 8)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    core = left.mT @ orthogonalized(matrices).float() @ right.mT
    torch.testing.assert_close(core, torch.eye(8).expand(2, 8, 8), atol=0.35, rtol=0)


def test_epochs_scale_with_the_treebank_unless_a_recipe_sets_them():
    assert ParserRecipe().scaled_to(100_000).epochs == ParserRecipe().epochs / 2
    assert ParserRecipe(epochs=7).scaled_to(100_000).epochs == 7


def test_a_recipe_adds_to_the_files_of_its_base_and_replaces_its_numbers(tmp_path):
    text = "train = ['{0}.conllu']\n[parser]\nloss_weights = [{0}, 1, 1, 1, 1, 1]\n"
    (tmp_path / "base.toml").write_text(text.format(2))
    (tmp_path / "own.toml").write_text("base = 'base.toml'\n" + text.format(3))
    recipe = Recipe.read(tmp_path / "own.toml")
    assert recipe.train == ["3.conllu", "2.conllu"]
    assert recipe.parser.loss_weights == (3, 1, 1, 1, 1, 1)


def test_a_folder_of_other_things_is_never_replaced(tmp_path, models):
    shutil.copytree(models, tmp_path / "models/mine")
    with pytest.raises(udserve.InputError, match="not a model folder"):
        train(tmp_path, "mine")


def test_nor_is_a_model_folder_that_holds_the_treebank(tmp_path, models):
    out = shutil.copytree(models / "xx_toy", tmp_path / "xx_my")
    (out / "my.conllu").write_text(GOLD)
    with pytest.raises(udserve.InputError, match=r"not the model's: my\.conllu"):
        command("train", "--train", out / "my.conllu", "--out", out)
    assert (out / "my.conllu").read_text() == GOLD


def test_a_name_that_could_not_be_served_is_refused(tmp_path):
    with pytest.raises(udserve.InputError, match="must not begin with a dot"):
        train(tmp_path, ".mine")
