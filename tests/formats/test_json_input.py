"""JSON that is read in parts, against the standard library reading it whole."""

import json
import random

import pytest

from udserve import InputError
from udserve.formats import json_scan
from udserve.formats.json_input import read_request

AWKWARD = ["\\", '"', "u", "dc00", " ", "\n", "é", "中", "😀", ",", "]", "{", "},{"]


def read(content):
    *_, documents = read_request(content)
    return [(each.id, "".join(each.chunks), list(each.word_lists or ())) for each in documents]


@pytest.mark.parametrize("ascii_only", [False, True])
def test_a_string_is_the_same_wherever_it_is_cut(ascii_only):
    for seed in range(40):
        pick = random.Random(seed)
        text = "".join(pick.choices(pick.sample(AWKWARD, pick.randint(1, 4)), k=70_000))
        spelt = json.dumps(text, ensure_ascii=ascii_only).encode()
        parts = list(json_scan.string_parts(spelt))
        assert "".join(map(json.loads, parts)) == text
        assert max(map(len, parts)) < 70_000


def test_an_array_is_the_same_wherever_it_is_cut(monkeypatch):
    for seed in range(400):
        pick = random.Random(seed)
        monkeypatch.setattr(json_scan, "CHUNK_SIZE", pick.randint(2, 9))
        texts = ["".join(pick.choices(AWKWARD, k=8)) for _ in range(pick.randint(0, 3))]
        documents = [{"text": text, "id": text} for text in texts]
        documents += [{"sentences": [[text, text], [text]]} for text in texts]
        content = json.dumps({"documents": documents}, indent=seed % 3 or None)
        assert read(content.replace("[]", "[" + " " * 12 + "]").encode()) == [
            (each.get("id"), each.get("text", ""), each.get("sentences", [])) for each in documents
        ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"documents": [{"text": "a"}, {"text": 5}]}', "documents.1: text: "),
        (b'{"documents": [{"text": "a", "documents": []}]}', "documents.0: .* `documents`"),
        (b'{"documents": [7]}', "documents.0: Expected `object`"),
        (b'{"sentences": [["a"], ["b", 1]]}', "sentences.1: Expected `str`"),
        (b'{"text": "caf\xe9 au lait"}', "text: not valid UTF-8"),
        (b'{"text": "\\udc00"}', "surrogate"),
        (b'{"text": "a", "sentences": []}', "exactly one of"),
        (b'{"text": "a",}', "line 1 column 1[34]"),
        (b'{"id": ' + b"[" * 5_000_000, "nested too deeply"),
        (b'{"text": "a", "id": "%b"}' % (b"x" * 1025), "id is over 1,024 characters"),
        (b'{"text": "a", "model": [%b[]]}' % (b"[]," * 9000), "model is over 1,024"),
        (b'{"text": "a", "tagger": 5}', "tagger: Expected"),
        (b'{"documents": {}}', "documents: must be an array"),
    ],
    ids=range(13),
)
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
