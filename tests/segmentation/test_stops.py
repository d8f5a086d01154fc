"""Punctuation overrules a network that ends no sentence, and one that ends them all."""

from dataclasses import replace

import numpy as np
import pytest

from udserve.formats.pieces import Piece
from udserve.options import Options
from udserve.pipeline.model import Model
from udserve.segmentation.stops import Stops
from udserve.sentence import Sentence
from udserve.store.abbreviations import Abbreviations
from udserve.store.catalogue import BUNDLED_MODEL
from udserve_trainer.data.abbreviations import learn_abbreviations

SEGMENTER = Model.load(BUNDLED_MODEL).segmenter
LISTS = Abbreviations(
    possible=["etc", "dr"], certain=["Avv", "Dr", "0"], starters=["We"], attached=["Dr"]
)


class EndingAfter:
    """A network that cuts around every symbol, and ends a sentence after the given ones."""

    budget, padding = 10_000, 10_000

    def __init__(self, text, marks):
        self.scores = [
            [1 if marks and not (this + after).isalnum() else -1, 1, 1 if this in marks else -1, -1]
            for this, after in zip(text, text[1:] + " ", strict=True)
            if not this.isspace()
        ]

    def run(self, _feed):
        return [np.array(self.scores)]


def split(text, marks=""):
    stops = Stops(LISTS, ["we", "ran", "sat", "etc", "dr", "close"])
    segmenter = replace(SEGMENTER, network=EndingAfter(text, marks), stops=stops, splittable=None)
    return segmenter.segment([Piece(text)], Options())[0]


@pytest.mark.parametrize(
    "sentences",
    [
        "We ran. |We sat.",
        "We wandered. |Ann sat! |Why sat? |We ran",
        "We ran.|We sat.",
        "We ran.Close() etc. We sat at approx. ten",
        "He said: „We ran.“ |We sat.",
        "« We ran. » |We sat.",
        "天黑了！|誰來了？|他說：「走。」|“好！”她說。",
        "Steps:\n|1. Ann ran\n|2. Ann sat",
        "Ann sat on\n2. May",
        "»Why?« |We sat.",
        "Ann sat in room 12. |We ran.",
        "1) Ann ran |2) Ann sat |3) Ann left",
        "a. Ann ran |b. Ann sat",
        "Ann saw 1) Bob and 2) Carl",
        "Hello Ann! |We ran.",
        "¡Hola Ann! |¿Bob?",
        "Ann won $12,500. |Bob sat.",
        "看《天黑了！走吧》好嗎？|好",
    ],
)
def test_some_marks_always_end_a_sentence(sentences):
    found = split(sentences.replace("|", ""))
    assert [each.text for each in found] == [" ".join(s.split()) for s in sentences.split("|")]


@pytest.mark.parametrize(
    "sentences",
    [
        "Dr. Ann ran on 9. May. |We sat 9. |We ran.",
        "“Who ran?” she said. |»Nobody!«, we said.",
        "« Who ran ? » |We sat. |(We ran!) |“We sat.”",
        "Ann ran. ” ) |We sat.",
        "Ann ran etc. 3 times.",
        "Ann ran to Longetc. 3 times.",
        "GS. Ann likes the BBC. |Bob sat.",
        "Ann saw dell'Avv. Bob.",
        "We ran. |1. Ann ran. |2. Ann sat.",
    ],
)
def test_some_marks_never_do(sentences):
    assert [
        s.text + " " for s in split(sentences.replace("|", ""), ".?!")
    ] == f"{sentences} ".split("|")


@pytest.mark.parametrize(
    ("text", "marks", "tokens"),
    [
        ("We sat, Ann ran; why?! We ran.", "", "We sat , Ann ran ; why ?! We ran ."),
        ("Dr. Ann #so_good @ann_2, C# #1", ".", "Dr. Ann #so_good @ann_2 , C # # 1"),
        ("看https://a.example/b吧用Rust写", "", "看 https://a.example/b 吧用 Rust 写"),
    ],
)
def test_tokens(text, marks, tokens):
    assert [form for each in split(text, marks) for form in each.forms] == tokens.split()


def sentence(text):
    made = Sentence.of_forms(text.split())
    made.misc[:-1] = ["SpaceAfter=No" if form == "." else "_" for form in made.forms[1:]]
    return made


def test_abbreviations_are_learnt_from_plain_text():
    lines = [f"The dog saw Zb. {name} at the gate." for name in ("Ann", "Bo", "Cy", "Di")]
    lines += ["The gate cost ca. ten coins. The dog left the gate. The end."] * 2
    learnt = learn_abbreviations([sentence("The dog met Zb. Ann there .")], lines)
    assert (learnt.certain, learnt.starters) == (["Zb", "ca"], ["The"])
    assert "Zb" in learnt.attached and "gate" not in learnt.possible


def test_a_listed_abbreviation_is_believed_unless_the_text_has_it_as_a_word():
    lines = ["The dog sat at the gate and the cat sat there."]
    learnt = learn_abbreviations([sentence("The dog left .")], lines, ["avv.\n", "sat.", ":-)."])
    assert learnt.certain == ["Avv", "avv"]
    street = learn_abbreviations(
        [sentence("The dog left .")], ["It is in Prof.-Neu-Weg"], ["Prof."]
    )
    assert street.certain == ["Prof"]


def test_a_treebank_whose_sentences_run_across_full_stops_keeps_them():
    halves = "The dog saw the cat .", "The cat saw the dog ."
    assert learn_abbreviations([sentence(" ".join(halves))] * 5, []) is None
    assert learn_abbreviations([*map(sentence, halves)] * 5, []) is not None


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\r\r", "\u2029"])
def test_no_rule_looks_beyond_its_paragraph(gap):
    # Longest first, as the network gets them.
    paragraphs = [") . We ran off", "We sat, Dr.", "Ann ran to Bo", "1. Ann sat"]
    alone = [each.forms for paragraph in paragraphs for each in split(paragraph, ".")]
    assert [each.forms for each in split(gap.join(paragraphs), ".")] == alone
