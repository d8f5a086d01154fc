"""From a user's word list to the lemmas that a model gives."""

import pytest

import udserve
from samples import toy_treebank
from toy_models import train
from udserve.analysis.lemmatizer import corrected
from udserve.formats import conllu
from udserve_trainer.data.dictionaries import Entry, read_dictionary
from udserve_trainer.data.lexicon import build_lexicon, confirmed, extend_lexicon

GOLD = list(conllu.read(toy_treebank(0, 30)))
ENTRIES = [
    Entry("bois", "boire", "VERB"),
    Entry("bois", "bois", "NOUN"),
    Entry("suis", "être", "VERB"),
    Entry("suis", "suivre", "VERB"),
    Entry("singen", "singen", "VERB"),
    Entry("lampe", "lampe", "NOUN"),
]


@pytest.mark.parametrize(
    ("form", "upos", "guesses", "lemma"),
    [
        ("Bois", "VERB", ["boir"], "boire"),
        ("bois", "NOUN", ["boi"], "bois"),
        ("suis", "VERB", ["suir", "suivre", "être"], "suivre"),
        ("singen", "VERB", ["singen"], "sing"),  # the treebank's convention
        ("Bois", "PROPN", ["Bois"], "Bois"),
        ("lampes", "NOUN", ["lamp", "lampe"], "lampe"),
        ("blorks", "NOUN", ["blork", "blor"], "blork"),
    ],
)
def test_the_network_chooses_among_real_words(form, upos, guesses, lemma):
    lexicon = build_lexicon(ENTRIES, [GOLD])
    assert corrected(lexicon, form, upos, guesses[0], guesses[1:]) == lemma


@pytest.mark.parametrize(("times", "lemma"), [(1, "boire"), (3, "boiser")])
def test_a_made_up_lemma_yields_to_the_dictionary_unless_it_is_a_habit(times, lemma):
    treebank = list(conllu.read("1\tbois\tboiser\tVERB\t_\t_\t0\troot\t_\t_\n\n" * times))
    lexicon = build_lexicon(ENTRIES, [treebank])
    assert corrected(lexicon, "bois", "VERB", "boiser") == lemma
    remembered = confirmed({"VERB": {"bois": "boiser"}}, lexicon)
    assert ("bois" in remembered["VERB"]) == (lemma == "boiser")


def test_a_dictionary_that_stops_at_a_participle_is_followed_to_the_verb():
    rows = ["1\tvett\tvesz\tVERB", "1\tvett\tvett\tADJ", "1\tvet\tvet\tVERB"]
    treebank = list(conllu.read("".join(f"{row}\t_\t_\t0\troot\t_\t_\n\n" for row in rows)))
    lexicon = build_lexicon([Entry("vettem", "vett")], [treebank])
    assert corrected(lexicon, "Vettem", "VERB", "vet") == "vesz"


def test_a_later_treebank_overrules_only_its_own_words():
    own = list(conllu.read("1\tbois\tboi\tVERB\t_\t_\t0\troot\t_\t_\n\n"))
    lexicon = extend_lexicon(build_lexicon(ENTRIES, [GOLD]), build_lexicon((), [own]))
    assert [corrected(lexicon, "bois", tag, "x") for tag in ("VERB", "NOUN")] == ["boi", "bois"]


@pytest.mark.parametrize(
    "content", [b"a\tb\nc d\te\tX\n", b"\xef\xbb\xbfa\tb\r\n\r\n\r\nc d\te\tX"]
)
def test_a_list_as_users_save_it(tmp_path, content):
    (tmp_path / "a.tsv").write_bytes(content)
    assert list(read_dictionary("a.tsv", tmp_path, bool)) == [("a", "b", ""), ("c d", "e", "X")]


@pytest.mark.parametrize("line", ["a b", "a\t\tX", "a\tb\tc\td", "a\tb\tnoun;PL"])
def test_a_faulty_line_is_named(tmp_path, line):
    (tmp_path / "a.tsv").write_text(f"a\tb\n{line}\n")
    with pytest.raises(udserve.InputError, match="line 2: expected a form"):
        list(read_dictionary("a.tsv", tmp_path, bool))


def test_a_model_keeps_its_lexicon_through_fine_tuning(tmp_path):
    (words := tmp_path / "words.tsv").write_text("bärge\tberg\nhünde\thund\n")
    models = train(tmp_path, "xx", "--lexicon", words)
    train(tmp_path, "yy", "--fine-tune", "xx", recipe="")
    for name in ("xx", "yy"):
        (sentence,) = udserve.load(name, models)([["Die", "hünde", "singen", "s", "."]])
        assert sentence.lemmas[1] == "hund"
        assert "words.tsv" in (models / name / "README.md").read_text()
    assert str(tmp_path) not in (models / "xx/manifest.json").read_text()
