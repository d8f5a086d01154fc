import pytest

from udserve.analysis.morphemes import MorphemeCutter
from udserve.sentence import Sentence
from udserve_trainer.data.morphemes import learn_morphemes

WORDS = """
왔다 오+았+다 VV+EP+EF
봤어요 보+았+어요 VV+EP+EF
먹었어요 먹+었+어요 VV+EP+EF
나오고 나오+고 VV+EC
집에서 집+에서 NNG+JKB
산을 산+을 NNG+JKO
"""


def sentence_of(text):
    forms, lemmas, xpos = map(list, zip(*map(str.split, text.strip().splitlines()), strict=True))
    sentence = Sentence.of_forms(forms)
    sentence.lemmas, sentence.xpos = lemmas, xpos
    return sentence


@pytest.mark.parametrize(
    ("form", "guess", "xpos", "lemma"),
    [
        ("나왔어요", "나왔+어요", "VV+EP+EF", "나오+았+어요"),
        ("산에서", "산에+서", "NNG+JKB", "산+에서"),
        ("운동장에서", "운동장에+서", "NNG+JKB", "운동장+에서"),
        ("3에서", "3+에서", "SN+JKB", "3+에서"),
    ],
)
def test_known_morphemes_make_words_that_were_never_seen(form, guess, xpos, lemma):
    cutter = MorphemeCutter(learn_morphemes([sentence_of(WORDS)], []))
    assert cutter.lemma(form, guess, "X", xpos) == lemma


def test_a_treebank_of_plain_lemmas_has_none():
    assert learn_morphemes([sentence_of("dogs dog NNS\nbark bark VBP")], []) is None
