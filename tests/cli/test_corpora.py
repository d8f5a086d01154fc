"""Folders, records and their faults."""

import gzip
import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from invariants import forms
from samples import bare, prose
from servers import udserve_command


def parse(folder, *arguments, text=b""):
    result = udserve_command("parse", *arguments, text=text, cwd=folder)
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def test_a_folder_is_mirrored_and_a_bad_file_leaves_nothing(tmp_path):
    files = {"a.txt": b"One", "x/a.txt.gz": gzip.compress(b"Two"), "x/y/a.html": b"<b>Three</b>"}
    bad = prose(0, 3000).encode() + b"\xff"
    lay_out(tmp_path / "in", files | {".hidden": b"\xff", "x/bad.txt": bad})
    arguments = "in", "--out-dir", "in/out", "--on-error", "skip"
    status, _, log = parse(tmp_path, *arguments)
    assert status == 0 and log.startswith("skipped in/x/bad.txt: line ")
    assert log.endswith("\nskipped 1 bad record\n")
    out = tmp_path / "in/out"
    written = {str(p.relative_to(out)): forms(p.read_text())[0] for p in out.rglob("*.conllu")}
    words = [["One"], ["Two"], ["Three"]]
    assert written == {f"{name}.conllu": own for name, own in zip(files, words, strict=True)}
    assert "skipped 3 already done" in parse(tmp_path, *arguments)[2]


@pytest.mark.parametrize("workers", [1, 2])
def test_bad_lines_are_named_and_the_rest_goes_on(tmp_path, workers):
    good = json.dumps({"id": 1, "text": prose(0, 2000), "url": "u", "meta": {"a": 1}}).encode()
    lines = [b"{", good, b'{"text": "Hi", "model": "xx"}', b'{"id": 3}', good, b"\xff"]
    flags = "--jsonl", "--meta", "url", "--output", "json", "--workers", workers
    status, output, log = parse(tmp_path, *flags, "--on-error", "skip", text=b"\n".join(lines))
    assert [each["meta"] for each in json.loads(output)["documents"]] == [{"a": 1, "url": "u"}] * 2
    assert [line.split(":")[0] for line in log.splitlines()] == [
        *(f"skipped line {number}" for number in (1, 3, 4, 6)),
        "skipped 4 bad records",
    ]
    assert status == 0


def test_only_the_bad_sentence_of_a_treebank_is_skipped(tmp_path):
    text = bare("One") + "1\tbad\n\n" + bare("Two")
    _, output, log = parse(tmp_path, "--input", "conllu", "--on-error", "skip", text=text.encode())
    assert forms(output) == [["One"], ["Two"]] and log.startswith("skipped line 3: expected 10")


def test_parquet_rows_become_a_parquet_table(tmp_path, english):
    texts = ["Dogs bark.", None, 'NA "said" so.']
    (tmp_path / "in").mkdir()
    rows = pa.table({"id": [7, 8, 9], "text": texts, "year": [None, 1, 2], "other": [0, 0, 0]})
    parquet.write_table(rows, tmp_path / "in/a.parquet")
    parquet.write_table(rows[:0], tmp_path / "in/b.parquet")
    flags = "in", "--output", "parquet", "--meta", "year", "--out-dir", "out"
    assert parse(tmp_path, *flags)[2].startswith("error: in/a.parquet: row 2: cannot parse")
    assert parse(tmp_path, *flags, "--on-error", "skip")[0] == 0
    kept = [{**row, "meta": {"year": row["year"]}} for row in rows.to_pylist() if row["text"]]
    assert parquet.read_table(tmp_path / "out/a.parquet") == english.table(kept)
    assert parquet.read_table(tmp_path / "out/b.parquet") == english.table(kept)[:0]


def test_a_table_has_the_keys_of_the_last_line_too(tmp_path):
    lay_out(tmp_path, {"a.jsonl": b'{"text": "A"}\n{"text": "B", "meta": {"late": true}}'})
    lines = parse(tmp_path, "a.jsonl", "--output", "tsv")[1].splitlines()
    assert [line.rpartition("\t")[2] for line in lines] == ["late", "", "true"]
