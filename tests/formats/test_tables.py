"""The `tsv` and `jsonl` outputs, read by the standard library and held against `json`."""

import csv
import io
import json
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pytest

import udserve
from invariants import assert_valid
from samples import ANNOTATED, awkward_text, prose
from udserve.formats.columns import WORD_COLUMNS

NAMES = ['a "b"\tc\r\nd', 7, None]


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t"))


def test_the_three_outputs_hold_the_same_words(server):
    texts = [awkward_text(seed) for seed in range(40)] + ["", 'She said "no".', prose(0, 1200)]
    body = {"documents": [{"id": NAMES[at % 3], "text": text} for at, text in enumerate(texts)]}
    documents = server.post_json(body).json()["documents"]
    *lines, end = server.post_json(body, output="jsonl").text.split("\n")
    assert ([*map(json.loads, lines)], end) == (documents, "")

    expected = []
    for at, document in enumerate(documents, 1):
        for number, sentence in enumerate(document["sentences"], 1):
            for word in sentence["words"]:
                feats = "|".join(map("=".join, word["feats"].items()))
                row = word | {"doc_id": document["id"] or at, "sentence_id": number, "feats": feats}
                row |= {"paragraph_id": sentence["paragraph_id"]}
                del row["misc"]
                expected.append({key: "" if v is None else str(v) for key, v in row.items()})
    rows = table(server.post_json(body, output="tsv").content.decode())
    assert rows == expected


def test_paragraphs_are_numbered_across_pieces(english):
    rows = table("".join(english.format("Dogs bark. Cats purr.\n\n" * 2000, output="tsv")))
    assert [int(row["paragraph_id"]) for row in rows] == [1 + at // 6 for at in range(12_000)]


def test_given_columns_and_empty_input(english):
    kept = english.format(ANNOTATED, input="conllu", output="tsv", tagger=False, parser=False)
    rows = table("".join(kept))
    words = [line.split("\t") for line in ANNOTATED.split("\n") if line.split("\t")[0].isdigit()]
    assert [(row["form"], row["head"] or "_") for row in rows] == [
        (each[1], each[6]) for each in words
    ]
    assert {row["start"] for row in rows} == {""} and rows[0]["paragraph_id"] == "1"
    assert "".join(english.format("", output="tsv")) == "\t".join(WORD_COLUMNS) + "\n"


DOCUMENTS = [
    {"id": 'a<&>"', "text": 'NA said "null" <s>.\n\nOK.', "meta": {"year": 2020, "id": "x\ty\n"}},
    {"id": "empty", "text": ""},
    {"id": "b", "text": "Hi.", "meta": {"Tags é": ["p", 1], "year": None, "note": ""}},
]


def test_arrow_pandas_and_polars_read_the_same_table(english, server):
    reply = server.post_json({"documents": DOCUMENTS}, output="tsv").content
    assert reply.decode() == "".join(english.format(DOCUMENTS, output="tsv"))
    arrow = english.table(DOCUMENTS)
    assert arrow.column_names == [*WORD_COLUMNS, "year", "meta_id", "Tags é", "note"]
    assert arrow["form"].to_pylist()[:4] == ["NA", "said", '"', "null"]
    assert arrow.select(range(13, 17)).to_pylist()[:: len(arrow) - 1] == [
        {"year": 2020, "meta_id": "x\ty\n", "Tags é": None, "note": None},
        {"year": None, "meta_id": None, "Tags é": '["p",1]', "note": ""},
    ]
    assert pl.read_csv(reply, separator="\t").to_dicts() == arrow.to_pylist()
    frame = pd.read_csv(io.BytesIO(reply), sep="\t", keep_default_na=False)
    assert frame["form"].tolist() == arrow["form"].to_pylist()


def test_a_key_that_comes_after_a_streamed_header_is_not_lost(english):
    with pytest.raises(udserve.InputError, match="document 'b' has the metadata key 'Tags é'"):
        list(english.format(iter(DOCUMENTS), output="tsv"))


def test_metadata_comes_back_in_json_conllu_and_vrt(server):
    def reply(output):
        return server.post_json({"documents": DOCUMENTS}, output=output)

    metas = [each["meta"] for each in reply("json").json()["documents"]]
    assert metas == [each.get("meta") for each in DOCUMENTS]
    assert "# meta::year = 2020\n# meta::id = x\\u0009y\\u000A\n" in reply("conllu").text
    assert_valid(reply("conllu").text)
    first, empty, last = ElementTree.fromstring(f"<all>{reply('vrt').text}</all>")
    assert (first.get("id"), first.get("year"), last.get("tags__")) == ('a<&>"', "2020", '["p",1]')
    assert [len(first), len(empty), len(last)] == [2, 0, 1]
    assert last[0][0].text.split("\n")[1].split("\t")[:3] == ["Hi", "hi", "INTJ"]


def test_json_keeps_paragraphs_ids_comments_and_misc(server):
    found = server.post("Dogs bark. Hi.\n\nCats purr.", output="json").json()["documents"][0]
    assert [(s["paragraph_id"], s["id"]) for s in found["sentences"]] == [
        (1, "1"),
        (1, "2"),
        (2, "3"),
    ]
    given = "# sent_id = s-7\n# by = Ann\n1\tHi\t_\t_\t_\t_\t_\t_\t_\tLang=en|Gloss=hey\n"
    (read,) = server.post(given, input="conllu", output="json").json()["documents"][0]["sentences"]
    assert (read["id"], read["comments"]) == ("s-7", ["sent_id = s-7", "by = Ann"])
    assert read["words"][0]["misc"] == {"Lang": "en", "Gloss": "hey"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"text": "Hi", "meta": [1]}, "meta: must be an object"),
        ({"documents": [{"text": "Hi", "meta": {"a": "x" * 20_000}}]}, "meta is over 16,384"),
        ({"text": "Hi", "meta": {"a": "x" * 3_000}, "output": "tsv"}, "only 2,048 bytes"),
        ({"documents": [], "meta": {}}, "meta belongs to each"),
        ({"text": "Hi", "output": "parquet"}, "--out-dir"),
    ],
)
def test_what_a_table_cannot_hold_is_refused(server, body, message):
    reply = server.post_json(body)
    assert reply.status_code == 400 and message in reply.json()["detail"]
