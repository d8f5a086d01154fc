"""Getting, checking and preparing training data."""

import csv
import gzip
import hashlib
import lzma
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import udserve
from samples import ANNOTATED, bare, toy_treebank
from toy_models import GOLD, TEXT, command
from udserve.formats import conllu
from udserve_trainer.data import typesetting
from udserve_trainer.data.corpus import load_corpus, read_portions
from udserve_trainer.data.lemmas import choose_rules
from udserve_trainer.data.parser_examples import collect_labels
from udserve_trainer.data.treebank import read_treebanks
from udserve_trainer.data.units import running_text, spell, units
from udserve_trainer.recipe.licences import collect_sources
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import ParserRecipe
from udserve_trainer.recipe.tables import Tables

RECIPES = Path(__file__).parents[2] / "trainer/recipes"


def corpus_of(folder, settings, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return load_corpus(Recipe(**settings), folder)


def test_a_test_sets_sentences_are_kept_out_of_training_however_they_are_typed(tmp_path):
    def rooted(text):
        return bare(*text.split()).replace("_\t_\t_\t_\n", "0\troot\t_\t_\n", 1)

    sentences = [
        "The pilot waited near the harbour .",
        "Thank you .",
        "The fog never lifted here .",
    ]
    files = {"own": "".join(map(rooted, sentences))}
    files["test"] = rooted("the PILOT waited near the harbour !") + rooted("Thank you .")
    settings = {"train": ["own"], "dev": ["own"], "helpers": ["own"], "held_out": ["test"]}
    corpus = corpus_of(tmp_path, settings, **files)
    for part in (corpus.gold, corpus.helping):
        assert [" ".join(each.forms) for each in part] == sentences[1:]


def test_all_faults_of_a_treebank_are_reported_together(tmp_path):
    looped = "# sent_id = bad-1\n" + "".join(
        f"{word}\ta\t_\t_\t_\t_\t{head}\tdep\t_\t_\n" for word, head in enumerate((2, 1, 9), 1)
    )
    text = f"\ufeff{looped}\n{bare('fine')}# sent_id = bad-2\n1\tshort\n".replace("\n", "\r\n")
    (path := tmp_path / "bad.conllu.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(udserve.InputError) as error:
        read_treebanks([path])
    assert str(error.value).splitlines() == [
        f"{path}: line 1: sentence bad-1: head 9 of word 3 is out of range, a cycle",
        f"{path}: line 9: sentence bad-2: expected 10 tab-separated columns, found 2",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xz", lzma.compress(GOLD.encode())[:-30], "cannot be decompressed"),
        ("a.gz", GOLD.encode(), "cannot be decompressed"),
        ("a.conllu", bare("a", "é").encode("cp1252"), "line 2: not valid UTF-8"),
        ("a.conllu", bare("a").encode(), "no trees to learn"),
        ("a.conllu", b"\n", "a.conllu has no sentences"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(udserve.InputError, match=message):
        load_corpus(Recipe(train=[name]), tmp_path)


def test_spacing_is_recovered_from_the_text(tmp_path):
    blocks = (
        f"# text = {running_text([sentence])}\n{conllu.word_lines(sentence)}"
        for sentence in conllu.read(GOLD)
    )
    (path := tmp_path / "a.conllu").write_text("".join(blocks).replace("SpaceAfter=No", "_"))
    assert running_text(read_treebanks([path])[0]) == TEXT


@pytest.mark.parametrize(
    ("spaced", "typeset"),
    [
        ('L\' uomo ( 3 % ) , dice : " no " .', 'L\'uomo (3%), dice: "no". '),
        ("We do n't know Al 's .", "We don't know Al's. "),
        ("我 喜欢 猫 。", "我喜欢猫。 "),
    ],
)
def test_spacing_is_guessed_where_there_is_no_text(spaced, typeset):
    (sentence,) = conllu.read(bare(*spaced.split()))
    assert spell(typesetting.typeset(units(sentence))) == typeset


def test_the_last_tenth_of_each_file_is_held_out(tmp_path):
    files = {"a": toy_treebank(0, 20), "b": toy_treebank(1, 30)}
    first, second = ([each.forms for each in conllu.read(text)] for text in files.values())
    corpus = corpus_of(tmp_path, {"train": ["a", "b"]}, **files)
    assert [sentence.forms for sentence in corpus.gold] == first[:18] + second[:27]
    assert [sentence.forms for sentence in corpus.dev] == first[18:] + second[27:]


def test_neither_a_stray_xpos_nor_a_helpers_becomes_a_class(tmp_path):
    stray = "1\tx\tx\tX\tADP\t_\t0\troot\t_\t_\n\n" + "1\tx\tx\tX\t_\t_\t0\troot\t_\t_\n\n" * 200
    corpus = corpus_of(tmp_path, {"train": ["a"], "helpers": ["b"]}, a=stray, b=GOLD)
    labels = collect_labels(corpus.annotated(), choose_rules([], "affixes"), ParserRecipe())
    assert (labels.xpos, "NOUN" in labels.upos) == (["_"], True)


def test_a_universal_model_learns_nothing_particular_to_a_language(tmp_path):
    text = ANNOTATED.replace("Odd=Yes\t2\tdep", "Case=Nom|Odd=Yes\t2\tnsubj:outer")
    (word, *_) = corpus_of(tmp_path, {"train": ["a"], "universal": True}, a=text).gold[0].words
    assert word[2:8] == (None, "NOUN", None, {"Case": "Nom"}, 2, "nsubj")


def test_split_words_and_missing_lemmas_teach_no_lemma_rule():
    text = (
        "1\tlight\tlighthouse\tNOUN\t_\t_\t0\troot\t_\t_\n2\thouse\t_\tX\t_\t_\t1\tgoeswith\t_\t_\n"
        "3\tbeams\tbeam\tNOUN\t_\t_\t1\tdep\t_\t_\n\n"
    )
    sentences = list(conllu.read(text * 3))
    rules = collect_labels(sentences, choose_rules(sentences, "fewest"), ParserRecipe()).lemma_rules
    assert rules == ["keep\t\t\t\t", "lower\t\t\ts\t"]


def test_every_treebank_of_a_recipe_can_be_downloaded():
    with (RECIPES / "treebanks.tsv").open() as file:
        listed = {(row["release"], row["file"]) for row in csv.DictReader(file, delimiter="\t")}
    table = RECIPES / "languages.toml"
    files = *RECIPES.glob("paper/**/*.toml"), *(f"{table}#{n}" for n in Tables(table).models())
    recipes = [Recipe.read(Path(path)) for path in files]
    for recipe in recipes:
        collect_sources(recipe, [])
    paths = [path for r in recipes for path in (*r.train, *r.dev, *r.helpers, *r.held_out)]
    paths += [each.path for r in recipes for each in r.lexicon if ".conllu" in each.path]
    named = [Path(path.partition("[")[0]) for path in paths]
    assert len(named) > 50
    assert {(path.parts[1], path.stem) for path in named} <= listed


def test_download_checks_what_it_gets(tmp_path):
    name, data = "xx_toy-ud-train.conllu", tmp_path / "data"
    (served := tmp_path / "origin/UD_Toy/r2.15" / name).parent.mkdir(parents=True)
    row = f"UD_Toy\tr2.15\t{name}\t{hashlib.sha256(GOLD.encode()).hexdigest()}"
    (listing := tmp_path / "list.tsv").write_text(f"repository\trelease\tfile\tsha256\n{row}\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "origin")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        download = partial(command, "download", listing, "--data", data, "--from", origin)
        with pytest.raises(udserve.InputError, match="404"):
            download()
        served.write_text(GOLD[1:])
        with pytest.raises(udserve.InputError, match="has the checksum"):
            download()
        assert not data.exists()
        served.write_text(GOLD)
        download()
        server.shutdown()
    download()  # what is at hand needs no server
    assert lzma.decompress((data / f"ud/r2.15/xx_toy/{name}.xz").read_bytes()).decode() == GOLD


def test_a_cut_download_is_named_and_leaves_nothing(tmp_path):
    class Cutting(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 100\r\n\r\nhalf")

    with HTTPServer(("127.0.0.1", 0), Cutting) as server:
        threading.Thread(target=server.handle_request).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(udserve.InputError, match="cannot download"):
            command("download", RECIPES / "treebanks.tsv", "--data", tmp_path, "--from", origin)
    assert not list(tmp_path.iterdir())


def test_the_portions_of_a_file_make_up_the_file(tmp_path):
    (tmp_path / "a.conllu").write_text(toy_treebank(0, 23))
    whole, first, last = read_portions(["a.conllu", "a.conllu[:80%]", "a.conllu[80%:]"], tmp_path)
    assert (first + last, len(last)) == (whole, 5)
