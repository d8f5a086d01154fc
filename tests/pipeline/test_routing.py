import pickle

import pytest

import udserve

TEXTS = {
    "fr_sequoia": "Les enfants jouent dans le jardin avec leur chien.",
    "en_ewt": "The children are playing in the garden with their dog.",
    "zh_gsd": "孩子们和他们的狗在花园里玩。",
}
AMHARIC = "ልጆቹ ከውሻቸው ጋር በአትክልት ስፍራው ውስጥ ይጫወታሉ።"


def test_each_document_gets_the_model_of_its_language():
    parser = pickle.loads(pickle.dumps(udserve.load("auto")))
    documents = list(parser.pipe([*TEXTS.values(), "", "12 3"] * 2))
    assert [each.model for each in documents] == [*TEXTS, "en_ewt", "en_ewt"] * 2
    assert documents[0].sentences[0].words == next(udserve.load("fr")(TEXTS["fr_sequoia"])).words


def test_markup_is_no_evidence_of_english(server):
    page = f"<script>{TEXTS['en_ewt'] * 9}</script><p>{TEXTS['fr_sequoia']}</p>"
    assert "# udserve_model = fr_sequoia\n" in server.post(page, model="auto", input="html").text


def test_a_document_may_name_its_model(server):
    documents = [{"text": "Oi.", "model": name} for name in ("pt-BR", "zh-Hans", None)]
    documents.append({"text": TEXTS["fr_sequoia"], "model": "auto"})
    reply = server.post_json({"documents": documents}).json()
    assert [each["model"] for each in reply["documents"]] == [
        "pt_bosque",
        "zh_gsd",
        "en_ewt",
        "fr_sequoia",
    ]


def test_a_language_with_no_model_is_an_error_for_its_document(server):
    results = udserve.load("auto").pipe([TEXTS["en_ewt"], AMHARIC])
    assert next(results).model == "en_ewt"
    with pytest.raises(udserve.UnknownModelError, match="item 1: the language seems to be am"):
        next(results)
    reply = server.post_json({"model": "auto", "documents": [{"id": "x", "text": AMHARIC}]})
    assert reply.status_code == 404 and reply.json()["detail"].startswith("documents.0: x: ")
