"""Starting from something pretrained: a model, an encoder, word vectors, or a teacher."""

import gzip
import shutil

import msgspec
import numpy as np
import pytest
import torch
import transformers

import udserve
from invariants import analysis
from samples import prose, toy_treebank
from toy_models import GOLD, RECIPE, TEXT, agreement, assert_learnt, command, parsed, train
from udserve.formats import conllu
from udserve.inference.devices import CPU
from udserve.store.catalogue import BUNDLED_MODEL, Catalogue
from udserve.store.manifest import Manifest, Source, checksum
from udserve.store.vocabularies import Vocabularies
from udserve_trainer.data import distillation
from udserve_trainer.data.corpus import Corpus
from udserve_trainer.data.grammar import find_grammar
from udserve_trainer.data.units import running_text
from udserve_trainer.data.vocabulary import build_vocabulary
from udserve_trainer.data.word_vectors import read_vectors
from udserve_trainer.export.parser import export_parser
from udserve_trainer.export.restore import restore
from udserve_trainer.export.segmenter import export_segmenter
from udserve_trainer.networks.parser import ParserNetwork
from udserve_trainer.networks.segmenter import SegmenterNetwork
from udserve_trainer.recipe.licences import collect_sources
from udserve_trainer.recipe.model import Distillation, Recipe, Text
from udserve_trainer.recipe.networks import ParserRecipe
from udserve_trainer.training.fine_tuning import Base
from udserve_trainer.training.stages import Run, train_parser

ADAPTED = RECIPE.replace("layers = 2\n", "layers = 2\nadapter_learning_rate = 1e-2\n").replace(
    "epochs = 14\n", "epochs = 14\nepochs_for = 1_100\n"
)


@pytest.mark.parametrize("name", ["en_ewt", "fr_sequoia"])
def test_a_shipped_model_comes_back_from_its_graphs(tmp_path, name):
    folder, recipe, known, *_ = Base.read(BUNDLED_MODEL.with_name(name), None)
    parser = ParserNetwork(recipe.parser, known.labels, len(known.parser_words))
    segmenter = SegmenterNetwork(recipe.segmenter, 1, len(known.segmenter_words))
    shutil.copytree(folder, copy := tmp_path / name)
    for network, export in ((parser, export_parser), (segmenter, export_segmenter)):
        restore(network, folder)
        export(network, copy)
    manifest = Manifest.read(copy)
    manifest.checksums.update({file: checksum(copy / file) for file in manifest.checksums})
    manifest.write(copy)
    # Random words make close calls, and rounding again turns a few. A misplaced matrix turns most.
    again, shipped = (parsed(name, each, prose(0, 100)) for each in (tmp_path, folder.parent))
    assert agreement(again, shipped) > 0.9


@pytest.mark.usefixtures("either_precision")
def test_fine_tuning_learns_a_new_label_and_keeps_the_old_ones(tmp_path, english):
    treebank = "".join(english.format(prose(0, 40))).replace("\tdet\t", "\tdet:new\t")
    models = train(tmp_path, "en_mine", "--fine-tune", "en", recipe="", treebank=treebank)
    text = "The children were given three mice. She put a book on the table. We saw the old ships."
    expected = "".join(english.format(text)).replace("\tdet\t", "\tdet:new\t")
    assert expected.count("det:new") == 4 and "\tmouse\t" in expected and "nsubj:pass" in expected
    pairs = zip(parsed("en_mine", models, text), analysis(expected), strict=True)
    assert sum(ours[2] != old[2] or ours[6:] != old[6:] for ours, old in pairs) <= 1
    tuned, base = Manifest.read(models / "en_mine"), Manifest.read(BUNDLED_MODEL)
    assert (tuned.licence, tuned.language, tuned.aliases) == (base.licence, "en", [])
    assert {source.url for source in tuned.sources} == {source.url for source in base.sources}


def test_fine_tuning_on_a_few_short_sentences_learns_them_and_forgets_little(tmp_path, english):
    few = "Thank you. Come in. Dogs bark. Good night."
    treebank = "".join(english.format(few)).replace("\tnsubj\t", "\tvocative\t")
    assert "vocative" in treebank
    models = train(tmp_path, "en_mine", "--fine-tune", "en", recipe="", treebank=treebank)
    assert parsed("en_mine", models, few) == analysis(treebank)
    text = prose(1, 60)
    before, after = list(english(text)), list(udserve.load("en_mine", models)(text))
    assert [each.forms for each in after] == [each.forms for each in before]
    heads = [np.concatenate([each.heads for each in parse]) for parse in (before, after)]
    assert np.mean(heads[0] == heads[1]) > 0.9


def test_fine_tuning_takes_the_sizes_of_the_base_but_not_its_careless_text():
    recipe = Recipe.of({"segmenter": {"careless": 0.4, "units": 5}}, "a test")
    adapted = Base.read(BUNDLED_MODEL, None).adapt(recipe).segmenter
    assert (adapted.careless, adapted.units) == (0.4, 30)


@pytest.mark.usefixtures("either_precision")
def test_one_flag_distils_and_the_teacher_is_trained_first(tmp_path, tiny_transformer):
    (text := tmp_path / "plain.txt").write_text(TEXT.replace(". ", ".\n"))
    models = train(tmp_path, "xx", "--distil", text, "--encoder", tiny_transformer, recipe=ADAPTED)
    assert sorted(path.name for path in models.iterdir()) == ["xx", "xx-large"]
    for name in ("xx", "xx-large"):
        assert_learnt(parsed(name, models), analysis(GOLD))
    assert str(tmp_path) not in (models / "xx/manifest.json").read_text()

    relabelled = toy_treebank(0, 200).replace("\tobl\t", "\tplace\t")
    train(tmp_path, "yy-large", "--fine-tune", "xx-large", recipe=ADAPTED, treebank=relabelled)
    assert_learnt(parsed("yy-large", models), analysis(GOLD.replace("\tobl\t", "\tplace\t")))


def test_interrupted_labelling_goes_on_after_the_last_whole_part(tmp_path, monkeypatch):
    lines = [f"Dog number {number} barks." for number in range(10, 22)]
    (tmp_path / "plain.txt").write_text("\n\n".join(lines))
    texts = [Text(path="plain.txt", name="Toy text", licence="CC0", credit="Made up")]
    recipe = Distillation(teacher="en_ewt", text=texts)
    arguments = Catalogue().find("en_ewt"), recipe, tmp_path, tmp_path / "cache"
    write, calls = distillation.label, []

    def fail_on_the_third(*given):
        calls.append(write(*given))
        if len(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(distillation, "_PART_SIZE", 3 * len(lines[0]))
    monkeypatch.setattr(distillation, "choose_devices", lambda _: [CPU])
    monkeypatch.setattr(distillation, "label", fail_on_the_third)
    with pytest.raises(KeyboardInterrupt):
        distillation.label_texts(*arguments)
    parts = distillation.label_texts(*arguments)
    assert len(calls) == 4
    labelled = distillation.read_distilled(arguments[0], parts, lambda s: "15" not in s.forms, None)
    assert running_text(labelled.sentences).split() == " ".join(lines[:5] + lines[6:]).split()
    best = labelled.shortlists.logits.argmax(axis=2)[..., None]
    classes = np.take_along_axis(labelled.shortlists.classes, best, 2)[..., 0]
    tags = [tag for sentence in labelled.sentences for tag in sentence.upos]
    assert [labelled.labels.upos[at] for at in classes[:, 0]] == tags


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("word2vec.txt", b"3 2\nThe 1 2 \nthe 3 4 \nfog 5 6 \n"),
        ("glove.txt", b"\xef\xbb\xbfThe 1 2\r\n\r\nfog 5 6"),
        ("fasttext.vec.gz", gzip.compress(b"3 2\nThe 1 2\nrare 0 0\nfog 5 6\n")),
    ],
)
def test_vector_files_as_they_come(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = read_vectors(tmp_path / name, {"fog"}, first=1)
    assert {word: list(vector) for word, vector in vectors.items()} == {
        "the": [1, 2],
        "fog": [5, 6],
    }


@pytest.mark.parametrize("line", ["fog 5", "fog 5 x", "fog 5 nan", "fog"])
def test_a_faulty_vector_is_named_by_its_line(tmp_path, line):
    (path := tmp_path / "bad.vec").write_text(f"the 1 2\n{line}\n")
    with pytest.raises(udserve.InputError, match="line 2: expected a word and 2 numbers"):
        read_vectors(path, (), 10)


def test_each_word_gets_its_own_vector(tmp_path):
    (path := tmp_path / "a.vec").write_text("fog 1 0\nship 0 1\nmist 1 0\n")
    forms = ["ship", "ship", "ship", "quay", "quay", "fog"]
    hasher, vectors, _ = build_vocabulary(forms, ParserRecipe(vectors=str(path)))
    fog, mist, ship, quay = vectors[hasher.of_words(["Fog", "mist", "ship", "quay"])[:, 0]].numpy()
    np.testing.assert_array_equal(fog, mist)
    assert fog @ ship < 0
    assert not quay.any()


@pytest.mark.usefixtures("either_precision")
def test_word_vectors_carry_over_to_words_that_the_treebank_lacks(tmp_path):
    random = np.random.default_rng(0)
    nouns, names = (
        ["".join(random.choice(list("bdgklmaeiou"), 6)) for _ in range(60)] for _ in "ab"
    )
    tags = dict.fromkeys(nouns, "NOUN") | dict.fromkeys(names, "PROPN")
    rows = (f"{word} {int(tag == 'NOUN')} {random.random() / 9}\n" for word, tag in tags.items())
    (vectors := tmp_path / "words.vec").write_text("".join(rows))
    seen = random.permutation(nouns[:50] + names[:50])
    treebank = "".join(f"1\t{word}\t_\t{tags[word]}\t_\t_\t0\troot\t_\t_\n\n" for word in seen)
    recipe = f"{RECIPE}word_dropout = 0\n"
    models = train(tmp_path, "xx", "--vectors", vectors, recipe=recipe, treebank=treebank * 3)
    unseen = nouns[50:] + names[50:]
    sentences = udserve.load("xx", models)([[word] for word in unseen])
    right = sum(sentence.upos == [tags[sentence.forms[0]]] for sentence in sentences)
    assert right >= 18  # of 20; guessing would get 10
    assert str(tmp_path) not in (models / "xx/manifest.json").read_text()


def test_non_commercial_data_cannot_feed_a_free_model_even_through_a_teacher():
    restricted = Source(name="Some treebank", licence="CC BY-NC-SA 4.0", credit="Made up")
    teacher = msgspec.structs.replace(Manifest.read(BUNDLED_MODEL), sources=[restricted])
    for sources, ancestors in (
        ([msgspec.to_builtins(restricted)], []),
        ([], [("teacher", teacher)]),
    ):
        with pytest.raises(udserve.InputError, match=r"Some treebank .* no commercial use"):
            collect_sources(Recipe(licence="CC BY 4.0", sources=sources), ancestors)
        also_restricted = Recipe(licence="CC BY-NC-SA 3.0", sources=sources)
        assert collect_sources(also_restricted, ancestors) == [restricted]


def test_fine_tuning_keeps_every_setting_of_the_recipe_but_the_shape():
    own = {"loss_weights": (1, 2, 3, 4, 5, 6), "clipping": 9, "remember_lemmas": False}
    own |= {"matrix_learning_rate": 0.5}
    adapted = Base.read(BUNDLED_MODEL, None).adapt(Recipe(parser=own | {"layers": 9})).parser
    assert adapted.model_dump(include={*own, "layers"}) == own | {"layers": 4}
    with pytest.raises(udserve.InputError, match="the paper's networks"):
        Base.read(BUNDLED_MODEL, None).adapt(Recipe(parser={"schedule": "stepped"}))


def test_a_treebanks_own_subtypes_and_features_are_permitted_and_inherited(english):
    gold = list(english("The dogs bark."))
    labels = Vocabularies.read(BUNDLED_MODEL).labels
    plain = find_grammar("en", labels, "root", gold)
    gold[0].deprels[0], gold[0].feats[1] = "det:new", "Pet=Big,Loud"
    own = find_grammar("en", labels, "root", gold)
    assert {*own.relations} - {*plain.relations} == {"det:new"}
    assert {*own.features["NOUN"]} - {*plain.features["NOUN"]} == {"Pet=Big", "Pet=Loud"}
    assert find_grammar("en", labels, "root", list(english("Go.")), own) == own


def test_a_recipe_with_a_teacher_distils_or_is_refused():
    text = [{"path": "a", "name": "a", "licence": "CC0", "credit": "Made up"}]
    settings = {"distillation": {"teacher": "xx", "text": text}}
    recipe = Recipe.of(settings, "a test")
    for each in (recipe, Base.read(BUNDLED_MODEL, None).adapt(recipe)):
        assert min(each.parser.distilled_epochs, each.segmenter.distilled_epochs) > 0
    none = {name: {"distilled_epochs": 0} for name in ("parser", "segmenter")}
    with pytest.raises(udserve.InputError, match="needs distilled_epochs"):
        Recipe.of(settings | none, "a test")


@pytest.mark.parametrize("stored_as", [torch.bfloat16, torch.float16])
def test_an_encoder_trains_however_it_is_stored_and_no_other_takes_its_place(
    tmp_path, tiny_transformer, stored_as
):
    encoder = shutil.copytree(tiny_transformer, tmp_path / "encoder")
    weights = transformers.AutoModel.from_pretrained(encoder).to(stored_as)
    weights.save_pretrained(encoder)
    recipe = RECIPE.replace("epochs = 14", "epochs = 0.1")
    models = train(tmp_path, "xx", "--encoder", encoder, recipe=recipe)
    assert "ready to serve" in command("export", "xx", "--models", models)
    weights.encoder.layer[0].output.dense.weight.data[0, 0] += 1
    weights.save_pretrained(encoder)
    with pytest.raises(udserve.InputError, match="not the transformer that this model was trained"):
        command("export", "xx", "--models", models)
    assert parsed("xx", models), "what was built stays"
    (encoder / "model.safetensors").write_bytes((encoder / "model.safetensors").read_bytes()[:999])
    with pytest.raises(udserve.InputError, match="cannot load the pretrained model"):
        command("export", "xx", "--models", models)


def test_a_checkpoint_is_resumed_only_from_the_same_vectors_and_base(tmp_path, capsys):
    sentences = list(conllu.read(GOLD))
    run = Run(Corpus(sentences, sentences), 1, tmp_path)

    def resumes(run, recipe):
        train_parser(run, recipe)
        return "resuming" in capsys.readouterr().err

    recipe = ParserRecipe(units=6, epochs=1, vectors=str(tmp_path / "a.vec"))
    for number, expected in ((1, False), (1, True), (2, False)):
        (tmp_path / "a.vec").write_text(f"die 1 0\nin 0 {number}\ndem 1 1\n")
        assert resumes(run, recipe) == expected
    short = RECIPE.replace("epochs = 14", "epochs = 1")
    for seed, expected in ((1, False), (1, True), (2, False)):
        base = Base.read(train(tmp_path, "xx", recipe=f"seed = {seed}\n{short}") / "xx", None)
        assert (
            resumes(run._replace(base=base), base.adapt(Recipe(parser={"epochs": 1})).parser)
            == expected
        )


@pytest.mark.parametrize(
    ("source", "enough", "too_lax"),
    [
        ("CC BY-SA 3.0", "CC BY-SA 4.0", "MIT"),
        ("ODbL 1.0", "GNU GPL 3.0", "CC BY 4.0"),
        ("LGPL-LR", "LGPL-LR and CC BY-SA 4.0", "CC BY-SA 4.0"),
        ("LGPL-LR", "LGPL-LR", "GNU GPL 3.0"),
        ("GNU GPL 3.0", "GPL-3.0-or-later", "LGPL-LR"),
    ],
)
def test_a_licence_may_be_no_laxer_than_its_sources(source, enough, too_lax):
    sources = [{"name": "Some text", "licence": source, "credit": "Made up"}]
    assert collect_sources(Recipe(licence=enough, sources=sources), [])
    with pytest.raises(udserve.InputError, match="lacks its terms"):
        collect_sources(Recipe(licence=too_lax, sources=sources), [])
