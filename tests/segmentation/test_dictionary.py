import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import udserve
from invariants import assert_offsets_slice, assert_valid
from samples import awkward_text
from servers import udserve_command

TOML = """\ufeffabbreviations = ["Sched", "op. cit."]
tokens = ["IL-6/R", "don't", "New York"]
[multiwords]
gotcha = "got you"
[lemmas]
leaves = { NOUN = "foliage" }
cats = "Felis"
"""
TEXT = "See Sched. The IL-6/R cats don't like New\nYork. Gotcha! "
TEXT += "Green leaves fell, op. cit. He leaves."


def test_each_kind_of_entry(english, tmp_path):
    (path := tmp_path / "mine.toml").write_text(TOML, newline="\r\n")
    first, second, third = english(TEXT, dictionary=path)
    assert "|".join(first.forms) == "See|Sched.|The|IL-6/R|cats|don't|like|New York|."
    assert (second.forms, second.tokens[0].form) == (["Got", "you", "!"], "Gotcha")
    assert "|".join(third.forms[4:]) == "op.|cit.|He|leaves|."
    assert (first.lemmas[4], third.lemmas[1], third.lemmas[-2]) == ("Felis", "foliage", "leave")
    printed = udserve_command("parse", "--dictionary", path, text=TEXT.encode()).stdout.decode()
    assert printed == "".join(english.format(TEXT, dictionary=path))


def test_an_entry_is_not_found_inside_a_word(english):
    (sentence,) = english("The category of a cat", dictionary={"tokens": ["cat"]})
    assert sentence.forms == ["The", "category", "of", "a", "cat"]


@pytest.mark.parametrize("seed", range(30))
def test_no_text_is_lost_whatever_the_entries(english, seed):
    text = awkward_text(seed)
    words = [word for word in text.split() if word.isprintable() and len(word) < 30]
    dictionary = {"tokens": [word[1:] or word for word in words[::3]], "abbreviations": words[1::3]}
    reply = json.loads("".join(english.format(text, dictionary=dictionary, output="json")))
    assert_offsets_slice(text, reply["documents"][0]["sentences"])
    assert_valid("".join(english.format(text, dictionary=dictionary)))


def test_callers_in_one_batch_keep_their_own_dictionaries(server):
    def lemma(caller):
        dictionary = {"lemmas": {"bark": f"mine{caller}"}} if caller % 2 else None
        reply = server.post_json({"text": "Dogs bark.", "dictionary": dictionary}).json()
        return reply["documents"][0]["sentences"][0]["words"][1]["lemma"]

    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(lemma, range(64)))
    assert found == [f"mine{caller}" if caller % 2 else "bark" for caller in range(64)]


@pytest.mark.parametrize(
    ("dictionary", "message"),
    [
        ({"token": []}, "unknown field `token`"),
        ({"tokens": [" "]}, "1 to 100 printable"),
        ({"multiwords": {"a": "b"}}, "two or more words"),
        ({"lemmas": {"a": {"noun": "b"}}}, "'noun' is not a UPOS"),
        ("missing.toml", "missing.toml: No such file"),
    ],
)
def test_a_faulty_dictionary_is_named(english, dictionary, message):
    with pytest.raises(udserve.InputError, match=message):
        list(english("Hi", dictionary=dictionary))


def test_a_request_cannot_name_a_file(server, tmp_path):
    (path := tmp_path / "mine.toml").write_text("tokens = []")
    reply = server.post_json({"text": "Hi", "dictionary": str(path)})
    assert reply.json() == {"detail": "dictionary: must be an object"}
