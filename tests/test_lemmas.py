import random

import pytest

from udserve.analysis.lemmas import LemmaRule


def test_a_rule_gives_back_the_lemma_that_it_was_made_from():
    pick = random.Random(0)
    for _ in range(3000):
        form, lemma = ("".join(pick.choices("abABßİIıéΣς-", k=pick.randint(1, 7))) for _ in "fl")
        rule = LemmaRule.parse(LemmaRule.between(form, lemma).label())
        assert rule.apply(form) == rule.function()(form) == lemma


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
