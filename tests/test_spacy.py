import pytest
import spacy
from spacy.matcher import DependencyMatcher, Matcher
from spacy.tokens import DocBin

import udserve
from samples import awkward_text, prose


@pytest.fixture(scope="module")
def nlp():
    return udserve.spacy.load("en")


def test_a_doc_has_the_text_as_it_was_given(nlp):
    texts = [*map(awkward_text, range(60)), "", " ", "\ufeff\n Hi  there.\r\n"]
    assert [doc.text for doc in nlp.pipe(texts)] == texts == [nlp(text).text for text in texts]


def test_a_doc_has_the_analysis(nlp, english):
    text = " " + prose(0, 40).replace(". ", ".\n", 9) + " I can't."
    sentences = list(english(text))
    found = [[token for token in span if not token.is_space] for span in nlp(text).sents]
    assert [[token._.words[0] for token in own] for own in found] == [s.words for s in sentences]


def test_a_contraction_is_one_token_with_all_its_words():
    doc = udserve.spacy.load("fr")("Il parle du chat.")
    assert (doc.lang_, doc[2].text, doc[2].pos_, doc[2].head.text) == ("fr", "du", "ADP", "chat")
    (copy,) = (
        DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes()).get_docs(doc.vocab)
    )
    assert [word.form for word in copy[2]._.words] == ["de", "le"]
    assert [(word.id, word.head) for word in copy[3]._.words] == [(5, 2)]


def test_spacys_tools_work(tmp_path):
    nlp = udserve.spacy.load("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PET", "pattern": [{"LEMMA": "mouse"}]}])
    ((doc, context),) = nlp.pipe([("The old cats chased mice.", 7)], as_tuples=True)
    assert (context, [each.text for each in doc.ents]) == (7, ["mice"])
    assert [each.text for each in doc.noun_chunks] == ["The old cats", "mice"]
    (words := Matcher(nlp.vocab)).add(
        "a", [[{"POS": "NOUN", "MORPH": {"IS_SUPERSET": ["Number=Plur"]}}]]
    )
    assert [doc[start].text for _, start, _ in words(doc)] == ["cats", "mice"]
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"DEP": "ROOT"}}
    subject = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "s", "RIGHT_ATTRS": {"DEP": "nsubj"}}
    (arcs := DependencyMatcher(nlp.vocab)).add("b", [[verb, subject]])
    assert arcs(doc)[0][1] == [3, 2]
    assert "nsubj" in spacy.displacy.render(doc, jupyter=False)
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(doc.text).to_json() == doc.to_json()
    assert next(nlp.pipe([doc.text], n_process=2)).to_json() == doc.to_json()
