import random

import numpy as np
import pytest

from udserve.analysis.edit_scripts import EditScript
from udserve.analysis.lemma_rules import LemmaRule, rule_function
from udserve.analysis.lemmatizer import Lemmatizer
from udserve.sentence import Sentence
from udserve.store.lexicon import Lexicon, Reading
from udserve.store.vocabularies import Labels
from udserve_trainer.data.lemmas import choose_rules


def test_a_rule_gives_back_the_lemma_that_it_was_made_from():
    pick = random.Random(0)
    for _ in range(3000):
        form, lemma = ("".join(pick.choices("abABßİIıéΣς-+={", k=pick.randint(1, 7))) for _ in "fl")
        copying, turkic = (pick.random() < 0.5 for _ in "ct")
        rule = LemmaRule.between(form, lemma, turkic)
        script = EditScript.between(form, lemma, copying, turkic)
        assert rule.apply(form) == rule_function(rule.label())(form) == lemma
        assert rule_function(script.label())(form) == lemma


@pytest.mark.parametrize(
    ("seen", "form", "lemma"),
    [
        (("cities", "city"), "BATTERIES", "battery"),
        (("gemacht", "machen"), "gesagt", "sagen"),
        (("n't", "not"), "N’T", "not"),
        (("PARIS", "Paris"), "İZMİR", "İzmir"),
        (("Işık", "ışık"), "IRMAK", "ırmak"),
        (("Dog", "dog"), "İyi", "iyi"),
        (("cities", "city"), "dogs", ""),
        (("dogs", "dog"), "s", ""),
    ],
)
def test_a_rule_carries_over_only_where_it_fits(seen, form, lemma):
    assert LemmaRule.between(*seen).apply(form) == lemma


def test_no_rule_edits_digits():
    assert LemmaRule.between("1,000", "1000") is None
    assert LemmaRule.between("1990s", "1990").apply("80s") == "80"


@pytest.mark.parametrize(
    ("seen", "copying", "form", "lemma"),
    [
        (("cities", "city"), False, "pennies", "penny"),
        (("cities", "city"), False, "ies", ""),
        (("Mütter", "Mutter"), False, "Bücher", "Mucher"),
        (("Mütter", "Mutter"), True, "Bücher", "Bucher"),
        (("청하고", "청+하+고"), True, "공부했다", "공부+했+다"),
        (("MCLEODS", "McLeod"), False, "mcqueens", "McQueen"),
        (("was", "be"), False, "is", "be"),
    ],
)
def test_a_script_edits_by_position(seen, copying, form, lemma):
    assert EditScript.between(*seen, copying).function()(form) == lemma


@pytest.mark.parametrize("kind", ["affixes", "scripts"])
def test_every_rule_of_a_turkic_treebank_keeps_the_two_is_apart(kind):
    sentence = Sentence.of_forms(["kızlar"])
    sentence.lemmas = ["kız"]
    rule = rule_function(choose_rules([sentence], kind)("kızlar", "kız"))
    assert [rule("Irmaklar"), rule("İNSANLAR")] == ["ırmak", "insan"]


@pytest.mark.parametrize(
    ("rules", "lemma"), [([], "binden"), ([("gebunden", "binden")], "gebunden")]
)
def test_an_irregular_verb_that_no_rule_makes_gets_the_dictionarys_lemma(rules, lemma):
    readings = [Reading(each, " VERB ", False) for each in ("binden", "gebunden")]
    spelt = [LemmaRule().label(), *(LemmaRule.between(*pair).label() for pair in rules)]
    labels = Labels(["VERB"], ["_"], ["_"], spelt, ["dep"])
    lemmatizer = Lemmatizer(labels, {}, Lexicon.of({"gebunden": readings}, turkic=False))
    first = np.zeros(1, int)
    assert lemmatizer.lemmas(["gebunden"], first, first, np.zeros((1, len(spelt)), "f")) == [lemma]
