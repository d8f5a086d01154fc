"""What must hold of any output from raw text, checked without udserve's own code."""

import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import conllu
import regex

ESCAPES = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
GAP = regex.compile(r"[\s\x1c-\x1f\p{Default_Ignorable_Code_Point}]*")


def nfc(text):
    return unicodedata.normalize("NFC", text)


def assert_valid(output):
    command = [Path(sys.executable).with_name("udvalidate"), "--lang", "ud", "--level", "2"]
    result = subprocess.run(command, input=output.encode(), capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()[:2000]
    assert output.splitlines() == output.split("\n")[:-1]


def assert_offsets_slice(text, sentences):
    """`sentences` as in the JSON reply. Between the tokens there is nothing visible."""
    position = 0
    for sentence in sentences:
        for token in sentence["tokens"]:
            assert position <= token["start"] < token["end"]
            assert GAP.fullmatch(text, position, token["start"])
            assert nfc(text[token["start"] : token["end"]]) == token["form"]
            words = [sentence["words"][number - 1] for number in token["words"]]
            assert "".join(word["form"] for word in words) == token["form"]
            for word in words:
                assert nfc(text[word["start"] : word["end"]]) == word["form"]
                assert word["lemma"]
            position = token["end"]
    assert GAP.fullmatch(text, position)


def restored_text(output):
    """The input, as far as the forms and the spacing attributes tell."""
    parts, covered = [], 0
    for row in rows(output):
        first, _, last = row[0].partition("-")
        covered = 0 if first == "1" and (last or covered < 0) else covered
        if last or not 0 < int(first) <= covered:
            misc = dict(item.split("=", 1) for item in row[9].split("|") if item != "_")
            after = "" if misc.get("SpaceAfter") == "No" else misc.get("SpacesAfter", r"\s")
            parts += _unescape(misc.get("SpacesBefore", "")), row[1], _unescape(after)
        covered = int(last) if last else covered if int(first) < covered else -1
    return "".join(parts)


def _unescape(value):
    text = re.sub(r"\\(u....|.)", lambda m: ESCAPES.get(m[1]) or chr(int(m[1][1:], 16)), value)
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def rows(output):
    return [line.split("\t") for line in output.split("\n") if line and not line.startswith("#")]


def analysis(output):
    """Columns 1 to 8."""
    return [row[:8] for row in rows(output)]


def forms(output):
    sentences = conllu.parse(output)
    return [[word["form"] for word in each if isinstance(word["id"], int)] for each in sentences]
