import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from invariants import analysis, assert_offsets_slice, assert_valid, forms, restored_text, rows
from samples import ANNOTATED, bare, prose
from udserve.server.schemas import ProcessReply

FORM = "application/x-www-form-urlencoded"
LARGE = "\n\n".join(prose(seed, 10) for seed in range(250))


@pytest.mark.parametrize(
    "text", ["a+b & 5%20 = c\n\nNext.", "x=1&y=2", '{"a": 1}', "data", LARGE], ids=len
)
def test_curl_sends_text_byte_for_byte(server, english, text):
    command = ["curl", "-sSf", "--data-binary", "@-", f"{server.url}/process?model=en_ewt"]
    output = subprocess.check_output(command, input=text.encode()).decode()
    assert restored_text(output) == text
    assert output == "".join(english.format(text))


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("text=Hello", "'data' field"),
        ("model=en&tagger=", "'data' field"),
        ('{"text": "Hello"}', "Content-Type: application/json"),
        (ANNOTATED, "input=conllu"),
        ("\ufeff\r\n" + ANNOTATED.replace("\n", "\r\n"), "input=conllu"),
    ],
)
def test_a_mislabelled_body_gets_advice_but_plain_text_is_always_text(server, body, advice):
    reply = server.post(body, FORM)
    assert reply.status_code == 400
    assert advice in reply.json()["detail"]
    assert restored_text(server.post(body).text) == body.removeprefix("\ufeff")


def test_json_documents(server):
    documents = [
        {"id": "a\n# sent_id = 1", "text": "Dogs bark"},
        {"text": ""},
        {"id": 7, "sentences": [["It", "rains"], ["can't"]]},
        {"id": "big", "text": LARGE},
    ]
    reply = server.post_json({"documents": documents})
    ProcessReply.model_validate_json(reply.content, strict=True)
    result = reply.json()["documents"]
    assert [each["id"] for each in result] == [each.get("id") for each in documents]
    assert [len(each["sentences"]) for each in result[:3]] == [1, 0, 2]
    assert_offsets_slice(LARGE, result[3]["sentences"])
    del documents[2]
    output = server.post_json({"documents": documents}, output="conllu").text
    assert_valid(output)
    assert "# newdoc id = big\n" in output


def test_empty_input(server):
    assert server.post("").content == b""
    empty = {
        "model": "en_ewt",
        "documents": [{"id": None, "meta": None, "model": "en_ewt", "sentences": []}],
    }
    assert server.post("", output="json").json() == server.post_json({"text": ""}).json() == empty
    assert server.post_json({"documents": []}).json()["documents"] == []


def test_the_body_beats_the_query_and_output_beats_accept(server):
    reply = server.post_json({"text": "Hi", "parser": "none", "model": "en"}, model="xx", parser="")
    (word,) = reply.json()["documents"][0]["sentences"][0]["words"]
    assert (word["head"], word["upos"]) == (None, "INTJ")
    accept = {"accept": "application/json", "content-type": "text/plain"}
    assert server.client.post("/process", content="Hi", headers=accept).json()["model"] == "en_ewt"
    reply = server.client.post("/process?output=conllu", content="Hi", headers=accept)
    assert forms(reply.text) == [["Hi"]]


@pytest.mark.parametrize("sending", ["query", "form", "part", "file"])
def test_udpipe_requests(server, sending):
    text = "C++ & R&D rose 5%20, né. " * (1 if sending == "query" else 3000)
    fields = {"tokenizer": "", "tagger": "", "model": "english-ewt-ud-2.15-241121"}
    if sending == "query":
        reply = server.client.get("/process", params={**fields, "data": text})
    else:
        files = {"form": None, "part": {"data": (None, text)}, "file": {"data": ("a.txt", text)}}
        fields |= {"data": text} if sending == "form" else {}
        reply = server.client.post("/process", data=fields, files=files[sending])
    assert list(reply.json()) == ["model", "acknowledgements", "result"]
    result = reply.json()["result"]
    assert restored_text(result) == text
    assert all(row[3] != "_" and row[6] == "_" for row in rows(result))


@pytest.mark.parametrize(
    ("body", "parameters", "status", "message"),
    [
        ("Hi", {"model": "../en_ewt"}, 404, "known models: en_ewt"),
        ("Hi", {"input": "pdf"}, 400, "unknown input 'pdf'"),
        ("Hi", {"output": "xml"}, 400, "unknown output 'xml'"),
        ("Hi", {"tokenizer": "none"}, 400, "needs the tokenizer"),
        (b"Hi\n\xff", {}, 400, "line 2: not valid UTF-8 (at byte 3)"),
        (LARGE.encode() + b"\xff", {}, 400, f"at byte {len(LARGE)}"),
        (bare("a") * 20_000 + "1\tb", {"input": "conllu"}, 400, "line 40001: expected 10"),
        ("a\n" + "b " * 1001, {"input": "horizontal"}, 400, "line 2: sentence 'b b b b b ...'"),
        (LARGE + "\n" + "b " * 1001, {"tokenizer": "presegmented"}, 400, "limit is 1,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_their_cause_however_late_it_comes(server, body, parameters, status, message):
    reply = server.post(body, **parameters)
    assert reply.status_code == status
    assert message in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"text": ', "line 1 column 10"),
        ('{"text": "\\ud800"}', "line 1"),
        ("[]", "object"),
        ("{}", "exactly one of"),
        ('{"txt": "a"}', "txt"),
        ('{"documents": [{"text": 1}]}', "documents.0: text"),
        ('{"sentences": [["a"], ["b\\tc"]]}', "sentence 2"),
        (json.dumps({"sentences": [["a"], ["b"] * 1001]}), "1,001 words"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json(server, body, message):
    reply = server.post(body, "application/json")
    assert reply.status_code == 400
    assert message in reply.json()["detail"]


def test_udpipe_errors_are_plain_text(server):
    for body, message in (("data=a&model=xx", "unknown model"), ("data=%FF&tokenizer", "line 1")):
        reply = server.post(body, FORM)
        assert (reply.status_code, reply.text.startswith(message)) == (400, True)


def test_a_multipart_body_that_was_cut_is_refused(server):
    body = '--b\r\nContent-Disposition: form-data; name="data"\r\n\r\nHalf a te'
    assert server.post(body, "multipart/form-data; boundary=b", tokenizer="").status_code == 400


def test_load_changes_no_result_and_spreads_no_error(server, english):
    texts = [prose(seed, 1 + seed % 3) for seed in range(200)] + [LARGE]
    requests = [(text, "text") for text in texts] + [("1\tbad", "conllu")] * 50
    requests.sort(key=lambda request: hash(request))
    with ThreadPoolExecutor(24) as clients:
        replies = list(clients.map(lambda each: server.post(each[0], input=each[1]), requests))
    for (text, input), reply in zip(requests, replies, strict=True):
        if input == "conllu":
            assert reply.status_code == 400
        else:
            assert analysis(reply.text) == analysis("".join(english.format(text)))


def test_models_and_openapi(server):
    listing = server.client.get("/models").json()
    assert listing["default_model"] == "en_ewt"
    assert listing["models"]["en_ewt"] == ["tokenizer", "tagger", "parser"]
    assert listing["details"]["en_ewt"]["licence"] == "CC BY-SA 4.0"
    assert "/process" in server.client.get("/openapi.json").json()["paths"]
