import random
from html import escape, unescape

import pytest

import udserve
from samples import prose
from udserve.formats.documents import Document
from udserve.formats.pieces import cut
from udserve.options import Options


def extracted(source, input, step=None):
    chunks = [source[at : at + step] for at in range(0, len(source), step)] if step else [source]
    pieces = list(cut([Document(chunks)], Options.of({"input": input})))
    if pieces[-1].fault:
        raise pieces[-1].fault
    return "".join(piece.text for piece in pieces)


@pytest.mark.parametrize("step", [None, 1, 7])
@pytest.mark.parametrize(
    ("input", "source", "text"),
    [
        ("html", "\ufeff<!DOCTYPE html><title>A</title><p>b<b>c</b>\r\n\r\n d<li>e", "A|bc d|e"),
        ("html", "a<script>x<p>'</script><style>y</style><!-- z -->b<br>c", "ab\nc"),
        ("html", "AT&T &amp; &eacute;&#x41;&nbsp;&no 1 < 2 &", "AT&T & éA\xa0&no 1 < 2 &"),
        ("html", "<pre>a\n\nb</pre>c", "a|b|c"),
        ("xml", "<TEI><teiHeader>x</teiHeader><p><hi>A</hi>b é&lt;</p><p>c</p></TEI>", "Ab é<|c"),
        ("xml", '<p>wa\n<lb break="no"/>\nter<lb/>fall</p>', "water fall"),
        ("xml", "<p><choice><sic>teh</sic><corr>the</corr></choice> end</p>", "the end"),
        ("xml", "<doc><one>a</one><two>b <odd>c</odd> <![CDATA[&d;]]></two></doc>", "a|b c &d;"),
        ("xml", '<!DOCTYPE p SYSTEM "no.dtd" [<!ENTITY me "I, é">]><p>&me;&mdash;</p>', "I, é—"),
        ("xml", " \n", ""),
    ],
)
def test_the_text_is_the_same_however_it_arrives(input, source, text, step):
    assert extracted(source, input, step) == text.replace("|", "\n\n")


@pytest.mark.parametrize("input", ["html", "xml"])
def test_offsets_slice_the_source(english, input):
    chance, words = random.Random(0), prose(0, 1500).split()
    for at in range(0, len(words), 9):
        words[at] += chance.choice([" & é", " 😀", " <", ""])
    marks = ["<i>{}</i>", "{}\r\n  ", "{}</p><p>", "<!-- é -->{}", *["{}"] * 30]
    source = f"<div><p>{' '.join(chance.choice(marks).format(escape(w)) for w in words)}</p></div>"
    tokens = [token for sentence in english(source, input=input) for token in sentence.tokens]
    assert [unescape(source[each.start : each.end]) for each in tokens] == [t.form for t in tokens]
    assert "".join(each.form for each in tokens) == "".join("".join(words).split())


def test_entities_neither_read_a_file_nor_explode(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    with pytest.raises(udserve.InputError, match="line 1: external entities are not loaded"):
        extracted(f'<!DOCTYPE p [<!ENTITY x SYSTEM "{secret.as_uri()}">]><p>&x;</p>', "xml")
    nested = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(9))
    with pytest.raises(udserve.InputError, match="over 10 times as long"):
        extracted(f'<!DOCTYPE p [<!ENTITY e0 "ha ha">{nested}]><p>&e9;</p>', "xml")


def test_broken_xml_is_named_by_its_line(server):
    reply = server.post("<p>\n<b></p>", input="xml")
    assert reply.json() == {"detail": "line 2: not well-formed XML: mismatched tag"}
