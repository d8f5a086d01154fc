"""Every shipped model that can be served without being built."""

import csv
import gc
from pathlib import Path

import pytest

import udserve
from invariants import analysis, assert_valid, nfc
from samples import awkward_text
from udserve.formats.documents import Document
from udserve.options import Options
from udserve.pipeline.model import Model
from udserve.pipeline.steps import stream_sentences
from udserve.store.catalogue import BUNDLED_MODEL
from udserve.store.manifest import Manifest, verify
from udserve_trainer.recipe.licences import terms_of

FOLDERS = sorted(path.parent for path in BUNDLED_MODEL.parent.glob("[a-z]*/manifest.json"))
FAST = [folder.name for folder in FOLDERS if not folder.name.endswith("-large")]
PARAGRAPHS = [awkward_text(seed) for seed in range(1000)]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_committed_files_are_whole_and_small(folder):
    checksums = Manifest.read(folder).checksums
    verify(folder, checksums)
    assert sum((folder / name).stat().st_size for name in checksums) < 10_000_000


@pytest.mark.parametrize("name", FAST)
def test_awkward_text_is_valid_and_kept(name):
    parser, text = udserve.load(name), "\n\n".join(["Hi", *PARAGRAPHS])
    assert_valid("".join(parser.format(text)))
    assert nfc("".join(parser.format(text, output="plaintext"))) == nfc(text)


@pytest.mark.parametrize("name", FAST)
def test_a_paragraph_gets_the_same_analysis_alone(name):
    parser = udserve.load(name)
    alone = "".join(part for each in PARAGRAPHS for part in parser.format(f" {each}"))
    assert analysis("".join(parser.format(" " + "\n\n ".join(PARAGRAPHS)))) == analysis(alone)


@pytest.mark.parametrize("name", ["es_gsd", "ko_gsd", "zh_gsd"])
def test_an_unloaded_model_is_freed_without_the_collector(name):
    def ours():
        return {id(each) for each in gc.get_objects() if "udserve" in str(type(each).__module__)}

    def parse():
        model = Model.load(BUNDLED_MODEL.with_name(name))
        assert list(stream_sentences(model, Options(), [Document(["Quiero verte. 안녕하세요."])]))

    parse()  # the kernels load once, and stay
    gc.collect()
    gc.disable()
    try:
        before = ours()
        parse()
        assert len(ours() - before) == 0
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("fr", "Il parle du prix de 10 000 euros.", "Il|parle|de|le|prix|de|10 000|euros|."),
        ("es", "Fue al mercado para venderlo.", "Fue|a|el|mercado|para|vender|lo|."),
        ("fr", "Le projet auquel il pense.", "Le|projet|à|lequel|il|pense|."),
        ("es", "Por favor, dámelo.", "Por|favor|,|da|me|lo|."),
        ("es", "Estaba diciéndoselo a ella.", "Estaba|diciendo|se|lo|a|ella|."),
        ("es", "Seguía mirándola.", "Seguía|mirando|la|."),
        ("es", "Éste es el péndulo del ídolo.", "Éste|es|el|péndulo|de|el|ídolo|."),
        ("de", "Er geht zum Bahnhof.", "Er|geht|zu|dem|Bahnhof|."),
        ("it", "Parlo dell'uomo, non di te.", "Parlo|di|l'|uomo|,|non|di|te|."),
        ("pt", "Ele lembrou-se da casa.", "Ele|lembrou|se|de|a|casa|."),
        ("zh", "我們喜歡音樂。", "我們|喜歡|音樂|。"),
        ("zh", "我们喜欢音乐。", "我们|喜欢|音乐|。"),
        ("vi", "Tôi đang ở thành phố.", "Tôi|đang|ở|thành phố|."),
    ],
)
def test_words_that_are_not_the_tokens(name, text, words):
    assert ["|".join(sentence.forms) for sentence in udserve.load(name)(text)] == [words]


def test_turkish_lemmas_keep_the_two_is_apart():
    (sentence,) = udserve.load("tr")("Irmaklar ve İnsanlar, ISIRGANLARI gördü.")
    assert [sentence.lemmas[word][0] for word in (0, 2, 4)] in (list("ıiı"), list("ıİı"))


def test_an_unknown_noun_is_not_cut_down_to_a_known_word():
    (sentence,) = udserve.load("tr")("Çocuk kukla, moloz ve ıstakoz gördü.")
    assert [sentence.lemmas[word] for word in (3, 5)] == ["moloz", "ıstakoz"]


def test_a_treebank_without_xpos_gives_none():
    (sentence,) = udserve.load("es")("Vive en Madrid.")
    assert sentence.xpos == ["_"] * 4


@pytest.mark.parametrize("name", [name for name in FAST if name != "mul"])
def test_a_model_answers_to_its_language_and_a_large_one_exists(name):
    assert udserve.load(name.partition("_")[0]).name == name
    assert BUNDLED_MODEL.with_name(f"{name}-large") in FOLDERS


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_model_carries_the_terms_of_all_that_fed_it(folder):
    manifest = Manifest.read(folder)
    credited = {source.url for source in manifest.sources}
    with (BUNDLED_MODEL.parents[1] / "trainer/recipes/sources.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for path in manifest.recipe["train"] + manifest.recipe.get("helpers", []):
        code = Path(path).name.partition("-")[0]
        assert credited & {row["url"] for row in rows if f"/{code}/" in row["path"]}
    terms = terms_of(manifest.licence)
    assert terms == set().union(*(terms_of(source.licence) for source in manifest.sources))
    assert ("LICENSE-LGPL-LR.txt" in manifest.checksums) == ("LGPL-LR" in terms)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_transformer_is_pinned(folder):
    parser = Manifest.read(folder).recipe["parser"]
    pin = [parser.get(f"transformer_{part}") or "" for part in ("revision", "checksum")]
    assert list(map(len, pin)) == ([40, 64] if parser["transformer"] else [0, 0])


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("en", "The wait\xading pi\xadlots can\xadnot see the har\xadbours."),
        ("ru", "Ста\u0301рые корабли\u0301 стоя\u0301ли в га\u0301ва\xadни."),
    ],
)
def test_reading_aids_stay_in_the_forms_and_change_nothing_else(name, marked):
    parser, text = udserve.load(name), marked.replace("\xad", "").replace("\u0301", "")
    plain, aided = (analysis("".join(parser.format(each))) for each in (text, marked))
    assert [row[2:] for row in aided] == [row[2:] for row in plain]
    assert "".join(parser.format(marked, output="plaintext")) == marked
