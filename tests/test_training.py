"""Tiny models: trained, exported and served."""

import gzip
import re
import shutil

import pytest
import torch
from typer.testing import CliRunner

import udserve
from invariants import analysis, assert_valid, forms
from samples import bare, toy_treebank
from servers import running_server
from udserve.formats import conllu
from udserve.runtime.manifest import Manifest
from udserve_trainer import loop
from udserve_trainer.cli import app
from udserve_trainer.parser_data import collect_labels
from udserve_trainer.recipe import ParserRecipe
from udserve_trainer.segmenter_data import running_text
from udserve_trainer.stages import Corpus, train_parser
from udserve_trainer.treebank import read_treebank

SIZES = (
    "layers = 2\nunits = 14\nbuckets = 512\nbatch_size = 100\nepochs = 10\nlearning_rate = 1e-2\n"
)
RECIPE = f"[segmenter]\n{SIZES}character_buckets = 1024\n[parser]\n{SIZES}"
GOLD = toy_treebank(1, 30)
TEXT = running_text(list(conllu.read(GOLD)))


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def train(folder, name, recipe=RECIPE, treebank=None):
    (folder / "recipe.toml").write_text(recipe)
    (folder / "train.conllu").write_text(treebank or toy_treebank(0, 200))
    files = ["--train", folder / "train.conllu", "--recipe", folder / "recipe.toml"]
    command("train", *files, "--data", folder, "--out", folder / "models" / name)
    return folder / "models"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return train(tmp_path_factory.mktemp("tiny"), "xx_toy")


def test_a_trained_model_is_served(models, tmp_path):
    with running_server(tmp_path, models=models) as server:
        output = server.post(TEXT, model="xx_toy").text
        assert server.post("Dogs bark.").is_success
    assert analysis(output) == analysis(GOLD)
    assert_valid(output)
    assert [path.name for path in models.iterdir()] == ["xx_toy"]
    assert str(models.parent) not in (models / "xx_toy/manifest.json").read_text()
    assert re.search(r"LAS +\| +100.00", (models / "xx_toy/README.md").read_text())


def test_evaluate_averages_over_test_sets(models, tmp_path):
    (tmp_path / "right.conllu").write_text(GOLD)
    (tmp_path / "wrong.conllu").write_text(re.sub(r"(\t\d\t)[a-z]+\t", r"\1dep\t", GOLD))
    table = command(
        "evaluate", "--model", "xx_toy", "--models", models, *sorted(tmp_path.iterdir())
    )
    (row,) = (line for line in table.splitlines() if line.startswith("| LAS"))
    assert list(map(float, re.findall(r"[\d.]+", row))) == [100, 100, 0, 0, 50, 50]


def test_a_transformer_is_built_from_its_adapters_and_teaches_a_bilstm(tmp_path, tiny_transformer):
    adapted = f"{SIZES}transformer = '{tiny_transformer}'\nadapter_learning_rate = 1e-2\n"
    large = RECIPE.replace(SIZES, adapted)
    models = train(tmp_path, "xx_toy-large", large)
    before = "".join(udserve.load("xx_toy-large", models).format(TEXT))
    assert analysis(before) == analysis(GOLD)
    folder = models / "xx_toy-large"
    for path in list(folder.iterdir()):
        if path.name not in {"manifest.json", *Manifest.read(folder).checksums}:
            path.unlink()
    with pytest.raises(udserve.ModelError, match="udserve-train export xx_toy-large"):
        udserve.load("xx_toy-large", models)
    command("export", "xx_toy-large", "--models", models)
    assert "".join(udserve.load("xx_toy-large", models).format(TEXT)) == before

    # The student's own gold data has no lemma or tree for the second construction.
    (tmp_path / "plain.txt").write_text(TEXT.replace(". ", ".\n"))
    student = (
        f"{RECIPE}distilled_epochs = 40\nvectors = '{tiny_transformer}'\n"
        "[distillation]\nteacher = 'xx_toy-large'\n"
        "text = [{path = 'plain.txt', name = 'Toy text', licence = 'CC0', credit = 'Made up'}]\n"
    )
    treebank = toy_treebank(0, 200).replace("\t3\tobj\t", "\t_\t_\t") + toy_treebank(2, 30)
    train(tmp_path, "xx_toy", student, treebank)
    assert analysis("".join(udserve.load("xx_toy", models).format(TEXT))) == analysis(GOLD)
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
    corpus, recipe = Corpus(sentences, sentences), ParserRecipe(units=6, batch_size=50, epochs=4)
    whole = train_parser(corpus, recipe, 1, tmp_path / "whole.pt").network
    save, saved = loop._save, []

    def save_then_crash(path, run, step, *state):
        save(path, run, step, *state)
        saved.append(step)
        if step == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(loop, "_save", save_then_crash)
    with pytest.raises(KeyboardInterrupt):
        train_parser(corpus, recipe, 1, tmp_path / "broken.pt")
    resumed = train_parser(corpus, recipe, 1, tmp_path / "broken.pt").network
    assert saved == list(range(1, len(saved) + 1))
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_all_faults_of_a_treebank_are_reported_together(tmp_path):
    looped = "# sent_id = bad-1\n" + "".join(
        f"{word}\ta\t_\t_\t_\t_\t{head}\tdep\t_\t_\n" for word, head in enumerate((2, 1, 9), 1)
    )
    text = f"\ufeff{looped}\n{bare('fine')}1\tshort\n".replace("\n", "\r\n")
    (path := tmp_path / "bad.conllu.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(udserve.InputError) as error:
        read_treebank([path])
    assert str(error.value).splitlines() == [
        f"{path}: line 1: sentence bad-1: head 9 of word 3 is out of range, a cycle",
        f"{path}: line 8: expected 10 tab-separated columns, found 2",
    ]


def test_split_words_and_missing_lemmas_teach_no_lemma_rule():
    text = (
        "1\tlight\tlighthouse\tNOUN\t_\t_\t0\troot\t_\t_\n2\thouse\t_\tX\t_\t_\t1\tgoeswith\t_\t_\n"
        "3\tbeams\tbeam\tNOUN\t_\t_\t1\tdep\t_\t_\n\n"
    )
    rules = collect_labels(list(conllu.read(text * 3))).lemma_rules
    assert rules == ["keep\t\t\t\t", "lower\t\t\ts\t"]


def test_a_folder_of_other_things_is_never_replaced(tmp_path, models):
    shutil.copytree(models, tmp_path / "models/mine")
    with pytest.raises(udserve.InputError, match="not a model folder"):
        train(tmp_path, "mine")
