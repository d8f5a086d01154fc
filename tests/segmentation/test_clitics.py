"""The lexicon overrules a network that splits no clitic, and one that splits too many."""

from dataclasses import replace

import numpy as np
import pytest

from udserve.formats.pieces import Piece
from udserve.options import Options
from udserve.pipeline.model import Model
from udserve.segmentation.clitics import CliticSplitter
from udserve.sentence import Multiword, Sentence
from udserve.store.catalogue import BUNDLED_MODEL
from udserve.store.clitics import Clitics
from udserve.store.lexicon import Lexicon, Reading
from udserve_trainer.data.clitics import learn_clitics

SEGMENTER = Model.load(BUNDLED_MODEL).segmenter
VERBS = {"portar": "portare", "portarmi": "portare", "parlar": "parlare", "sai": "sapere"}
VERBS |= {"falará": "falar", "falam": "falar", "sait": "savoir", "dormi": "dormire", "dar": "dare"}
VERBS |= dict.fromkeys(["porta", "portami", "portate"], "portare") | {"parla": "parlare"}
LEXICON = Lexicon.of(
    {form: [Reading(lemma, " VERB ", True)] for form, lemma in VERBS.items()}
    | {form: [Reading(form, " NOUN ", True)] for form in ("allarmi", "sait-tout")}
    | {"je": [Reading("me", " PRON ", False)]},
    turkic=False,
)


class CuttingAfter:
    budget, padding = 10_000, 10_000

    def __init__(self, text, letter):
        self.scores = [[1 if each == letter else -1, -1, -1, -1] for each in text.replace(" ", "")]

    def run(self, _feed):
        return [np.array(self.scores)]


def split(text, are_tokens=False, cut=""):
    hyphenated = ["me", "tout", "t-il", "il"]
    clitics = Clitics(["mi", "te", "ne"], ["ar"], hyphenated, are_tokens, sure=["mi", "ne"])
    parts = {"network": CuttingAfter(text, cut), "clitics": CliticSplitter(clitics, LEXICON)}
    [[sentence]] = replace(SEGMENTER, splittable=None, **parts).segment([Piece(text)], Options())
    rows = sentence.token_rows()
    return " ".join("+".join(sentence.forms[word - 1] for word in row[3]) for row in rows)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Portarmi parlartene", "Portar+mi parlar+te+ne"),
        ("Darmi darmi", "Darmi dar+mi"),
        ("Portami portate", "Porta+mi portate"),
        ("parlami Parlami Parlamine parlate", "parla+mi Parlami Parla+mi+ne parlate"),
        ("dormi blarmi allarmi", "dormi blarmi allarmi"),
        ("Falam-me falar-me-á", "Falam+me falará+me"),
        ("blam-me falam-xy falam-me@a.org", "blam-me falam-xy falam-me@a.org"),
    ],
)
def test_clitics_are_split_from_known_verbs(text, words):
    assert split(text) == words


def test_they_may_be_tokens_of_their_own():
    assert split("Sait-il sai-t-il sait-tout", are_tokens=True) == "Sait -il sai -t-il sait-tout"


def test_a_pronoun_may_come_in_a_form_or_after_a_link_that_the_treebank_lacks():
    assert split("Sait-je sai-t-me sai-x-me", are_tokens=True) == "Sait -je sai -t-me sai-x-me"


def test_a_noun_stays_whole():
    assert split("allarmi blarmi", cut="r") == "allarmi blar+mi"


def test_the_treebank_says_how_they_are_written():
    def sentence(token, verb, pronoun):
        made = Sentence.of_forms([verb, pronoun, "io"])
        made.upos, made.feats = ["VERB", "PRON", "PRON"], ["_", "_", "Person=1"]
        made.multiwords = [Multiword(1, 2, token)]
        return made

    joined, hyphenated = sentence("portarmi", "portar", "mi"), sentence("dá-me", "dá", "me")
    assert learn_clitics([joined] * 3, [], LEXICON) is None
    assert learn_clitics([joined] * 10 + [hyphenated] * 10, [], LEXICON) == Clitics(
        joined=["mi"], hosts=["ar"], hyphenated=["io", "me"], are_tokens=False, sure=["mi"]
    )
    known, odd = sentence("dirme", "dir", "me"), sentence("dirmiii", "dir", "miii")
    helped = learn_clitics([joined] * 10 + [hyphenated], [known] * 3 + [odd], LEXICON)
    assert (helped.joined, helped.hosts) == (["me", "mi"], ["ar", "ir"])
    assert learn_clitics([sentence("dirte", "dir", "te")] * 10, [], inflecting("te")).sure == []
    assert learn_clitics([joined] * 10, [], inflecting("te")).sure == ["mi"]


def inflecting(ending):
    forms = {stem + end: stem for stem in ("dejas", "miras") for end in ("", ending)}
    return Lexicon.of(
        {form: [Reading(stem, " VERB ", True)] for form, stem in forms.items()}, False
    )
