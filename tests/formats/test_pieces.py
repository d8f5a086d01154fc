import random
from itertools import accumulate

import pytest

from samples import awkward_text, prose
from udserve import InputError
from udserve.formats.documents import Document
from udserve.formats.pieces import LONGEST_RUN, PIECE_SIZE, cut
from udserve.options import Options
from udserve.text.decoding import chunks_of, decode

TEXTS = {
    "paragraphs": "\r\n\r\n".join(prose(seed, 9) for seed in range(200)),
    "one line": prose(0, 2000),
    "no stops": "and so on " * 20_000,
    "no spaces": "e\u0301" * 400_000,
    "one run of many tokens": "a,🇫🇷" * 50_000,
    "a URL with no spaces": "http://a.example/" + "a,b" * 100_000,
    "only spaces": " " * 700_000 + "end",
    "awkward": "".join(map(awkward_text, range(3000))).lstrip("\ufeff"),
}


def pieces_of(chunks, format="text"):
    return list(cut([Document(chunks)], Options(format)))


@pytest.mark.parametrize("name", TEXTS)
def test_pieces_are_bounded_and_add_up_however_the_text_arrives(name):
    text = TEXTS[name]
    pieces = pieces_of(chunks_of(text))
    assert "".join(piece.text for piece in pieces) == text
    lengths = [len(piece.text) for piece in pieces]
    assert [piece.offset for piece in pieces] == [0, *accumulate(lengths[:-1])]
    assert max(lengths) <= (LONGEST_RUN if "spaces" in name else PIECE_SIZE + 100)
    assert not any(piece.text.startswith("\u0301") for piece in pieces if name == "no spaces")
    size = random.Random(name).randint(500, 5000)
    assert pieces_of(text[at : at + size] for at in range(0, len(text), size)) == pieces


def test_a_long_paragraph_is_cut_in_the_same_places_wherever_it_stands():
    paragraph = TEXTS["one line"]
    alone = [piece.text for piece in pieces_of([paragraph])]
    for before in ("  \n", "Hi.\n\n", prose(1, 300) + "\n \n"):
        inside = pieces_of([before + paragraph + "\n\nBye."])
        assert [piece.text for piece in inside[-len(alone) + 1 : -1]] == alone[1:-1]
    assert all(text.endswith(("waited. ", "waited? ")) for text in alone[:-1])


def test_an_endless_given_sentence_is_refused_without_reading_it_all():
    (piece,) = pieces_of(iter(lambda: "word " * 10_000, None), "horizontal")
    assert str(piece.fault).startswith("line 1: the sentence here is over")


def test_a_forced_cut_never_splits_a_flag():
    pieces = pieces_of(["a" + "🇫🇷" * LONGEST_RUN])
    assert len(pieces) > 1
    assert all(piece.text.startswith("🇫🇷") for piece in pieces[1:])


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize("tail", [b"\xff more", b"\xe2\x82", b"\xed\xa0\x80"])
def test_invalid_utf8_is_placed_exactly(size, tail):
    data = "né\n€\nx".encode() + tail
    with pytest.raises(InputError, match=r"line 3: not valid UTF-8 \(at byte 9\)"):
        list(decode(data[at : at + size] for at in range(0, len(data), size)))
