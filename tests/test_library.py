"""The shipped model, through the Python interface."""

import io
import itertools
import json
import pickle
import subprocess
import sys

import pytest

import udserve
from invariants import analysis, assert_offsets_slice, assert_valid, nfc, restored_text, rows
from samples import ANNOTATED, awkward_text, prose
from udserve.store.catalogue import BUNDLED_MODEL
from udserve.store.manifest import Manifest


def parse(parser, /, text, **options):
    return "".join(parser.format(text, **options))


def test_a_sentence(english):
    (sentence,) = english("Dogs don't bark.")
    assert sentence.text == "Dogs don't bark."
    assert sentence.words[0] == (
        1,
        "Dogs",
        "dog",
        "NOUN",
        "NNS",
        {"Number": "Plur"},
        4,
        "nsubj",
        0,
        4,
    )
    assert [word.lemma for word in sentence.words] == ["dog", "do", "not", "bark", "."]
    assert sentence.tokens[1] == ("don't", 5, 10, [2, 3])


def test_awkward_text_loses_nothing(english):
    for seed in range(1500):
        text = awkward_text(seed)
        (document,) = json.loads(parse(english, text, output="json"))["documents"]
        assert_offsets_slice(text, document["sentences"])
        if document["sentences"]:
            assert nfc(restored_text(parse(english, text))) == nfc(text.removeprefix("\ufeff"))


@pytest.mark.parametrize("tokenizer", ["", "ranges;line_breaks", "normalized_spaces"])
def test_awkward_text_passes_the_validator(english, tokenizer):
    text = "\n\n".join(map(awkward_text, range(2500)))
    assert_valid(parse(english, text, tokenizer=tokenizer))


def test_a_paragraph_is_analysed_the_same_alone_and_in_a_document(english):
    paragraphs = [prose(seed, 1 + seed % 7) for seed in range(150)]
    paragraphs += [prose(0, 700), *map(awkward_text, range(150))]
    alone = [row for paragraph in paragraphs for row in analysis(parse(english, paragraph))]
    assert analysis(parse(english, "\n\n".join(paragraphs))) == alone


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\n", 9).replace(" ", " \t\xa0"),
        lambda text: "\n\n" + text.replace("\n\n", "\n\n\n \n") + "\n",
        lambda text: text.replace("é", "e\u0301"),
    ],
)
def test_how_a_text_was_saved_makes_no_difference(english, save):
    text = f"Her résumé isn't at the café. {prose(0, 5)}\n\n{prose(1, 5)}"
    assert analysis(parse(english, save(text))) == analysis(parse(english, text))


@pytest.mark.parametrize(
    ("steps", "filled"),
    [({"tagger": False}, {6, 7}), ({"parser": False}, {2, 3, 4, 5}), ({}, {2, 3, 4, 5, 6, 7})],
)
def test_only_the_columns_of_the_steps_that_run_change(english, steps, filled):
    output = parse(english, ANNOTATED, input="conllu", **steps)
    changed = set()
    for old, new in zip(ANNOTATED.split("\n"), output.split("\n"), strict=True):
        if not old.partition("\t")[0].isdigit():
            assert new == old
        changed |= {
            n
            for n, (a, b) in enumerate(zip(old.split("\t"), new.split("\t"), strict=True))
            if a != b
        }
    assert changed == filled


def test_documents_in_conllu_are_documents_in_json(english):
    reply = json.loads(parse(english, ANNOTATED, input="conllu", output="json", tagger=False))
    assert [(each["id"], len(each["sentences"])) for each in reply["documents"]] == [
        ("first", 1),
        ("second", 1),
    ]
    word = reply["documents"][0]["sentences"][0]["words"][2]
    assert [word[key] for key in ("lemma", "upos", "feats", "start")] == [None] * 4


def test_a_file_with_no_end_and_no_line_break_streams(english):
    class Endless(io.TextIOBase):
        characters = 0

        def read(self, size):
            self.characters += size
            return ("Ships came. " * size)[:size]

    source = Endless()
    assert len(list(itertools.islice(english(source), 100))) == 100
    assert source.characters < 200_000


def test_own_words(english):
    assert [row[1] for row in rows(parse(english, [["New York", "#"], ["can't"]]))] == [
        "New York",
        "#",
        "can't",
    ]
    for bad in ([[]], [["a", ""]], [["a\tb"]], [["a\nb"]], [[" "]], ["a string"]):
        with pytest.raises(udserve.InputError, match="sentence 1"):
            list(english(bad))


def test_confidence_is_lower_where_the_text_is_unclear_and_is_never_doubled(english):
    clear, unclear = english(
        [["The", "dog", "sleeps", "."], ["blick", "wug", "of", "the", ",", "florp"]],
        confidence=True,
    )
    for column in ("upos", "head"):
        assert 0 < min(unclear.confidence[column]) < 0.8 < min(clear.confidence[column]) <= 1
    output = parse(english, "We don't know.", confidence=True)
    assert_valid(output)
    assert parse(english, output, input="conllu", confidence=True) == output
    reply = json.loads(parse(english, "We don't know.", confidence=True, output="json"))
    given = reply["documents"][0]["sentences"][0]["words"][0]["confidence"]
    assert rows(output)[0][9] == "UposConfidence={upos}|HeadConfidence={head}".format(**given)


def test_words_that_the_rules_and_the_network_once_got_wrong(english):
    (sentence,) = english("On Jan. 5 he read pages 3–5 of תפוח אדום.")
    assert sentence.lemmas[1] == "January"
    assert sentence.forms[-7:] == ["3", "–", "5", "of", "תפוח", "אדום", "."]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "cannot parse NoneType"),
        (b"Hi", "cannot parse bytes"),
        ({"text": "Hi."}, "cannot parse dict"),
        ([{"id": 1, "txt": "Hi."}], "item 0: cannot parse"),
        ([["a"], {"b", "c"}], "sentence 2 must be a list"),
        ([["a", 1]], "as strings"),
        ([None], "sentence 1 must be a list"),
        ([["\ud800"]], "lone surrogate"),
        (io.BytesIO(b"Hi"), "open it as text"),
        (io.TextIOWrapper(io.BytesIO(b"caf\xe9 au lait"), "utf-8"), "cannot read the file"),
        (io.StringIO(ANNOTATED), 'add input="conllu"'),
    ],
    ids=range(11),
)
def test_a_source_of_the_wrong_kind_is_named(english, source, message):
    with pytest.raises(udserve.InputError, match=message):
        list(english(source))


@pytest.mark.parametrize("arguments", [[None], ["en", 5], ["en", None, "gpu"]])
def test_so_is_a_wrong_argument_of_load(arguments):
    with pytest.raises(udserve.UdserveError):
        udserve.load(*arguments)


def test_many_lists_of_words_are_one_document_and_one_paragraph(english):
    sentences = [(f"cafe\u0301{number}", "New  York") for number in range(3000)]
    output = parse(english, iter(sentences), tagger=False, parser=False)
    assert [row[1] for row in rows(output)[-2:]] == ["café2999", "New York"]
    assert [output.count(f"# {key}") for key in ("newdoc", "newpar", "sent_id")] == [1, 1, 3000]


def test_parsing_turns_telemetry_off_and_leaves_nothing_in_the_home_folder(tmp_path):
    program = (
        "import os, sys, udserve\n"
        "assert 'onnxruntime' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'\n"
        "list(udserve.load()('Hi'))"
    )
    variables = {"HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", program], env=variables, check=True)
    assert list(tmp_path.iterdir()) == []


def test_pipe_gives_each_item_the_sentences_that_it_gets_alone(english):
    texts = [awkward_text(seed) for seed in range(30)] + ["", " ", prose(0, 1500), "Hi."]
    documents = list(english.pipe(iter(texts)))
    for text, document in zip(texts, documents, strict=True):
        assert [each.words for each in document.sentences] == [each.words for each in english(text)]


def test_pipe_keeps_ids_and_metadata_and_reads_lazily(english):
    items = ({"id": n, "meta": {"n": n}, "sentences": [["Hi"]]} for n in itertools.count())
    for n, document in enumerate(itertools.islice(english.pipe(items), 3000)):
        assert document[:3] == (n, {"n": n}, "en_ewt")
        assert document.sentences[0].forms == ["Hi"]


@pytest.mark.parametrize("bad", [None, float("nan"), b"Hi", {}, {"text": "a", "id": 1.5}, "\ud800"])
def test_pipe_names_a_bad_item_after_those_before_it(english, bad):
    documents = english.pipe(["Hi.", bad])
    assert next(documents).sentences[0].text == "Hi."
    with pytest.raises(udserve.InputError, match="item 1: "):
        next(documents)


def test_pipe_refuses_a_lone_string(english):
    with pytest.raises(udserve.InputError, match="many texts"):
        english.pipe("Hi.")


def test_a_parser_is_pickled_by_name_and_checksum(english):
    pickled = pickle.dumps(english)
    program = (
        "import pickle, sys; print(*pickle.load(sys.stdin.buffer).format('Hi.'), sep='', end='')"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickled)
    assert len(pickled) < 500 and printed.decode() == parse(english, "Hi.")
    digest = Manifest.read(BUNDLED_MODEL).digest().encode()
    with pytest.raises(udserve.ModelError, match="not the one"):
        pickle.loads(pickled.replace(digest, digest[::-1]))
