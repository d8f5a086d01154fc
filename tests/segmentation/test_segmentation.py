"""The guarantees that hold whatever the network says."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest
import regex

from samples import awkward_text
from udserve.formats.pieces import Piece
from udserve.options import Options, TokenizerOptions
from udserve.pipeline.model import Model
from udserve.segmentation.multiwords import Expander
from udserve.store.catalogue import BUNDLED_MODEL

SEGMENTER = Model.load(BUNDLED_MODEL).segmenter
EVERY_TOKEN, NOWHERE, EVERYWHERE = [1, 1, -1, -1], [-1, -1, -1, -1], [1, 1, 1, -1]


class Stubborn:
    budget, padding = 500, 50

    def __init__(self, scores):
        self.scores = scores

    def run(self, feed):
        return [np.tile(self.scores, (len(feed["atoms"]), 1))]


def segment(text, scores, tokenizer="", **changes):
    segmenter = replace(SEGMENTER, network=Stubborn(scores), **changes)
    options = Options(tokenizer=TokenizerOptions.parse(tokenizer))
    return segmenter.segment([Piece(text)], options)[0]


@pytest.mark.parametrize(
    ("before", "whole", "after"),
    [
        ("", "https://example.org/a_b/v2.1/i.html?q=x+y&p=2#top", "."),
        ("(", "http://example.org/Set_(maths)", "),"),
        ("“", "www.example.org/über", "”"),
        ("见", "https://example.org/a", "。"),
        ("<", "o'neil.j+ud@mail.example.co.uk", ">"),
        ("", "jo@example.org", "."),
        ("", "shop.example.com", ","),
        ("", "example.org/a?b=c", "!"),
        ("", "Zm9v" * 20, "."),
        ("", "👩🏽‍🔬", "🇳🇴🇸🇪"),
    ],
)
def test_some_things_are_never_cut(before, whole, after):
    assert whole in segment(f"a {before}{whole}{after} b", EVERY_TOKEN)[0].forms


def test_some_things_are_always_cut():
    (sentence,) = segment("so—nice👍 (http://a.example).", NOWHERE)
    assert sentence.forms == ["so", "—", "nice", "👍", "(", "http://a.example", ")."]
    (sentence,) = segment("\x1b[1;32mend.\0\0", NOWHERE)
    assert sentence.forms == ["\x1b[1;32m", "end.", "\0\0"]


def test_a_long_run_of_flags_is_cut_into_flags():
    forms = [form for each in segment("🇳🇴" * 100_000, NOWHERE) for form in each.forms]
    assert forms == ["🇳🇴"] * 100_000


def test_no_break_falls_inside_a_grapheme_cluster():
    for seed in range(1500):
        text = "".join(awkward_text(seed).split())
        edges = {0, *accumulate(map(len, regex.findall(r"\X", text)))}
        tokens = [token for each in segment(text, EVERYWHERE) for token in each.tokens]
        inner = {token.start for token in tokens[1:]} | {token.end for token in tokens[:-1]}
        assert inner <= edges, ascii(text)


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\r\r", " \n \t\n ", "\u2029", "\n\u200b\n"])
def test_a_blank_line_ends_a_sentence(gap):
    sentences = segment(f"a\r\nb{gap}c", NOWHERE, spaces_in_words=True)
    assert [(each.forms, each.opens_paragraph) for each in sentences] == [
        (["a b"], True),
        (["c"], True),
    ]
    assert sentences[0].misc[0].startswith(r"SpacesInToken=a\r\nb|")


@pytest.mark.parametrize("scores", [NOWHERE, [1, -1, -1, -1]])
def test_a_sentence_that_never_ends_is_split_with_nothing_lost(scores):
    text = "abc " * 1700 + "x-" * 2000
    sentences = segment(text, scores)
    assert max(map(len, sentences)) <= 500
    assert "".join(token.form for each in sentences for token in each.tokens) == text.replace(
        " ", ""
    )


def test_line_options():
    text = "ab\ncd\n\ne"
    by_line = segment(text, NOWHERE, "line_breaks")
    assert [(each.text, each.opens_paragraph) for each in by_line] == [
        ("ab", True),
        ("cd", False),
        ("e", True),
    ]
    assert [each.text for each in segment(text, EVERYWHERE, "presegmented")] == ["ab", "cd", "e"]
    assert len(segment(text, EVERYWHERE, "line_breaks", splittable=None)) == 5


def test_spacing_options():
    (plain,) = segment("  a\xa0b  c", NOWHERE, "ranges")
    assert plain.misc == [
        r"SpacesBefore=\s\s|SpacesAfter=\u00A0|TokenRange=2:3",
        r"SpacesAfter=\s\s|TokenRange=4:5",
        "SpaceAfter=No|TokenRange=7:8",
    ]
    (normalized,) = segment("  a\xa0b  c", NOWHERE, "normalized_spaces")
    assert normalized.misc == ["_", "_", "SpaceAfter=No"]


def test_expansions_cover_unseen_words_and_keep_their_case():
    expansions = Expander.learn([("im", ["in", "dem"]), ("dámelo", ["dá", "me", "lo", "x"])])
    (sentence,) = segment(" Im IM Comemelo so", [-1, -1, -1, 1], expander=expansions)
    assert sentence.forms == ["In", "dem", "IN", "DEM", "Come", "me", "lo", "x", "so"]
    assert [token[:3] for token in sentence.tokens][::3] == [("Im", 1, 3), ("so", 16, 18)]
    assert sentence.multiwords[0].misc == r"SpacesBefore=\s"


@pytest.mark.parametrize(
    ("form", "words"),
    [("Dámelo", "Da me lo"), ("BÉBELO", "BEBE LO"), ("véndeselo", "vende se lo"), ("sofá", "sofá")],
)
def test_clitics_come_off_unseen_hosts(form, words):
    seen = {
        "dámela": "da me la",
        "cómelo": "come lo",
        "pídeselo": "pide se lo",
        "súbela": "sube la",
    }
    expansions = Expander.learn((token, parts.split()) for token, parts in seen.items())
    assert expansions.expand(form) == words.split()


@pytest.mark.parametrize(
    ("form", "words"),
    [("googlou-o", "googlou o"), ("Dá-mo", "Dá-mo"), ("disse-lho", "disse-lho"), ("luta", "luta")],
)
def test_no_joined_clitic_is_cut_from_a_hyphenated_one_or_learnt_from_a_contraction(form, words):
    seen = {"levou-o": "levou o", "come-o": "come o", "comeo": "come o", "aa": "a a"}
    expansions = Expander.learn((token, parts.split()) for token, parts in seen.items())
    assert expansions.expand(form) == words.split()
