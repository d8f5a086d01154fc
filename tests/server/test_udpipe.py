"""UDPipe's formats against its own library, and its protocol against its clients."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from udapi.block.udpipe.base import Base
from udapi.core.document import Document
from udapi.tool.udpipeonline import UDPipeOnline
from ufal import udpipe

from invariants import forms, nfc, rows
from samples import awkward_text, bare, prose, toy_treebank
from udserve.formats.writers import OUTPUTS

SWITCHES = {"tokenizer": "", "tagger": "", "parser": ""}


def udpipe_converts(text, input, output):
    reader = udpipe.InputFormat.newInputFormat(input)
    writer = udpipe.OutputFormat.newOutputFormat(output)
    reader.setText(text)
    parts, sentence = [], udpipe.Sentence()
    while reader.nextSentence(sentence):
        parts.append(writer.writeSentence(sentence))
    return "".join(parts) + writer.finishDocument()


def converts(english, text, input, output):
    return "".join(english.format(text, input=input, output=output, tagger=False, parser=False))


def converts_as_udpipe(server, text, output):
    return server.client.post("/process", data={"data": text, "output": output}).json()["result"]


@pytest.mark.parametrize(
    "output", sorted(OUTPUTS.keys() - {"json", "jsonl", "tsv", "vrt", "parquet"})
)
def test_writers_agree_with_udpipe(english, server, output):
    text = '  We don\'t <b> &\t"it".\n\n' + "\n\n".join(prose(seed, 5) for seed in range(30))
    source = "".join(english.format(text + "\n", tokenizer="ranges"))
    source += "# newdoc\n" + toy_treebank(0, 20) + bare("not", "parsed")
    ours, theirs = (
        converts_as_udpipe(server, source, f"{output};unknown" if "=" in output else f"{output}=x"),
        udpipe_converts(source, "conllu", output),
    )
    if output == "epe":
        ours, theirs = (list(map(json.loads, lines.splitlines())) for lines in (ours, theirs))
    assert ours == theirs


@pytest.mark.parametrize(
    ("input", "text"),
    [("horizontal", "a b\xa0c\n# d\n\ne\tf\n"), ("vertical", "a\tx\nb c\n\n#\n\n\ne\n")],
)
@pytest.mark.parametrize("copies", [1, 4000])
def test_readers_agree_with_udpipe(english, input, text, copies):
    text = "\n".join([text] * copies)
    assert converts(english, text, input, "conllu") == udpipe_converts(text, input, "conllu")


def test_any_text_comes_back_as_plain_text_and_stays_text_in_xml(english):
    text = "A " + "".join(map(awkward_text, range(1000)))
    assert nfc("".join(english.format(text, output="plaintext"))) == nfc(text)
    corpus = ElementTree.fromstring("".join(english.format(text, output="matxin")))
    assert len(list(corpus.iter("NODE"))) == sum(map(len, english(text)))


def test_the_deepest_tree_is_written(english):
    chain = "".join(f"{n}\ta\t_\t_\t_\t_\t{n - 1}\tdep\t_\t_\n" for n in range(1, 1001))
    assert converts(english, chain, "conllu", "matxin") == udpipe_converts(
        chain, "conllu", "matxin"
    )


def test_udapi(server):
    block = Base(model="en", online=1, resegment=1)
    block._tool = UDPipeOnline(model="en", server=server.url + "/")  # its default is a public host
    document = Document()
    document.create_bundle().create_tree().text = "Dogs bark. We don't."
    block.process_document(document)
    words = [(node.form, node.upos, node.parent.ord) for node in document.nodes]
    assert words[:3] == [("Dogs", "NOUN", 2), ("bark", "VERB", 0), (".", "PUNCT", 2)]
    assert len(document.bundles) == 2
    assert "en_ewt" in block.tool.list_models()
    assert block.tool.segment_text("Dogs bark. We don't.") == ["Dogs bark.", "We don't."]


@pytest.mark.parametrize(
    "arguments",
    [
        ["-F", "data=@-", "-F", "tokenizer=", "-F", "tagger=", "-F", "parser="],
        [
            "-F",
            "data=<-",
            "-F",
            "tokenizer=1",
            "-F",
            "tagger=0",
            "-F",
            "parser=",
            "-F",
            "input=conllu",
        ],
        ["--data-urlencode", "data@-", "-d", "tokenizer=&tagger=&parser=&unknown=1"],
        [
            "--data-urlencode",
            "data@-",
            "-d",
            "tokenizer&tagger&parser",
            "-H",
            "Transfer-Encoding: chunked",
        ],
        ["--get", "--data-urlencode", "data@-", "-d", "tokenizer&tagger&parser&model=eng"],
        ["--get", "-d", "tokenizer&tagger&parser&data=Né+%26+co."],
    ],
)
def test_curl(server, english, arguments):
    command = ["curl", "-sSf", *arguments, f"{server.url}/process"]
    reply = subprocess.check_output(command, input="Né & co.".encode()).decode()
    assert reply.split("\n")[3].startswith(' "result": "# generator = udserve')
    header = (
        "# generator = udserve\n# udpipe_model = en_ewt\n# udpipe_model_licence = CC BY-SA 4.0\n"
    )
    assert json.loads(reply)["result"] == header + "".join(english.format("Né & co."))


def test_a_url_that_is_too_long_says_what_to_do(server):
    url = f"{server.url}/process?tokenizer&data={'é' * 20_000}"
    assert b"POST body" in subprocess.check_output(["curl", "-s", url])


def test_switches_go_by_presence(server):
    def result(**fields):
        return server.client.post("/process", data=fields).json()["result"]

    assert result(data=bare("Hi"), output="conllu=v2") == bare("Hi")
    assert rows(result(data=bare("Hi"), parser="", tagger="none"))[0][3:8] == [
        "_",
        "_",
        "_",
        "0",
        "root",
    ]
    assert (
        result(data="a b\nc", input="generic_tokenizer=presegmented", output="horizontal")
        == "a b\nc\n"
    )
    assert result(data="", model="english").endswith("CC BY-SA 4.0\n")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"data": "Plain text"}, "line 1: expected 10"),
        ({"data": "a", "tokenizer": "joint_with_parsing"}, "joint_with_parsing"),
        ({"data": "a", "tokenizer": "x=file:words.txt"}, "file:PATH"),
        ({"data": bare("a b"), "input": "conllu=v1"}, "v1 has no"),
    ],
)
def test_refusals(server, fields, message):
    reply = server.client.post("/process", data=fields)
    assert (reply.status_code, reply.headers["content-type"]) == (400, "text/plain; charset=utf-8")
    assert message in reply.text


def test_weblicht_runs_one_step_at_a_time(server, english):
    document = "data=1 isn't a form."
    for step in ("tokenize", "tag", "parse"):
        reply = server.client.post(f"/weblicht/{step}?model=en", content=document)
        assert reply.headers["content-type"] == "application/conllu"
        document = reply.text
        assert (rows(document)[0][3] == "_", rows(document)[0][6] == "_") == (
            step == "tokenize",
            step != "parse",
        )
    assert document == "".join(english.format("data=1 isn't a form."))


def test_other_methods(server):
    assert server.client.head("/process", params={"data": "Hi", **SWITCHES}).is_success
    assert "POST" in server.client.options("/process").headers["allow"]
    assert server.client.post("/models").json()["default_model"] == "en_ewt"
    assert forms(server.client.post(f"{server.url}//process", content="Hi").text) == [["Hi"]]
