"""Times the features for whole corpora on one core, through each interface."""

import argparse
import html
import json
import os
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import batched, islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from urllib.parse import urlencode

import pyarrow as pa
import spacy
from pyarrow import parquet

import udserve
from clients import UDSERVE, Request, Server, running_server
from corpus import shuffled_paragraphs
from udserve.formats.conllu import word_lines
from udserve.formats.pieces import Piece
from udserve.pipeline.languages import detect
from udserve.store.catalogue import Catalogue
from udserve_trainer.text_files import read_text

_SIZES = {"10 kB": 10_000, "500 kB": 500_000}
_SENTENCES = 100_000
_DICTIONARY = {
    "tokens": [f"{first}-{number}/x" for first in "abcdefghij" for number in range(50)],
    "lemmas": {f"word{number}": "word" for number in range(500)},
}


class Case(NamedTuple):
    source: str | list[dict[str, object]]  # a text, or documents
    options: dict[str, str] = {}
    model: str = "en"
    dictionary: bool = False


def cases(paragraphs: list[str]) -> dict[str, Case]:
    text = "\n\n".join(paragraphs)
    page = (
        "<div>" + "".join(f"<p><b>{html.escape(each)}</b></p>\n" for each in paragraphs) + "</div>"
    )
    documents = [{"id": at, "text": each, "meta": {"n": at}} for at, each in enumerate(paragraphs)]
    sentences = list(udserve.load()(text))
    for sentence in sentences:
        sentence.heads[::2] = [-1] * len(sentence.heads[::2])
    # A paragraph of a few words may well be taken for another language.
    longer = [{"text": " ".join(paragraphs[at : at + 5])} for at in range(0, len(paragraphs), 5)]
    return {
        "One text": Case(text),
        "Documents with metadata": Case(documents),
        **{f"To `{to}`": Case(documents, {"output": to}) for to in ("tsv", "jsonl", "vrt")},
        "Parquet to Parquet, or `table`": Case(documents, {"output": "parquet"}),
        **{f"From `{kind}`": Case(page, {"input": kind}) for kind in ("html", "xml")},
        "`auto`": Case(longer, model="auto"),
        "`keep`, half the heads given": Case("".join(map(word_lines, sentences)), {"keep": ""}),
        "A dictionary of 1,000 entries": Case(text, dictionary=True),
    }


def seconds(work: Callable[[], Iterable[object]]) -> float:
    started = time.perf_counter()
    deque(work(), maxlen=0)
    return time.perf_counter() - started


def in_python(case: Case) -> float:
    parser, options = udserve.load(case.model), case.options
    options = options | {"dictionary": _DICTIONARY} if case.dictionary else options
    list(parser("This loads the kernels."))
    if options.get("output") == "parquet":
        return seconds(lambda: [parser.table(case.source)])
    return seconds(partial(parser.format, case.source, **options))


def on_command_line(case: Case, folder: Path) -> float:
    flags = [f"--{name}={value}" if value else f"--{name}" for name, value in case.options.items()]
    if case.options.get("output") == "parquet":
        parquet.write_table(pa.Table.from_pylist(case.source), path := folder / "in.parquet")
        flags += ["--out-dir", tempfile.mkdtemp(dir=folder)]
    elif isinstance(case.source, list):
        (path := folder / "in.jsonl").write_text("\n".join(map(json.dumps, case.source)), "utf-8")
    else:
        (path := folder / "in").write_text(case.source, "utf-8")
    if case.dictionary:
        lemmas = "".join(f'{form} = "{lemma}"\n' for form, lemma in _DICTIONARY["lemmas"].items())
        (folder / "d.toml").write_text(f"tokens = {_DICTIONARY['tokens']}\n[lemmas]\n{lemmas}")
        flags += ["--dictionary", folder / "d.toml"]
    command = [UDSERVE, "parse", path, "--model", case.model, *flags]
    return seconds(lambda: [subprocess.run(command, stdout=subprocess.DEVNULL, check=True)])


def over_http(case: Case, server: Server) -> float | None:
    if case.options.get("output") == "parquet":
        return None
    body = {"text" if isinstance(case.source, str) else "documents": case.source}
    body |= {"dictionary": _DICTIONARY} if case.dictionary else {}
    query = urlencode({"output": "conllu", "model": case.model} | case.options)
    return server.seconds(
        Request(json.dumps(body).encode(), query, {"Content-Type": "application/json"})
    )


def features(paragraphs: Iterable[str]) -> None:
    columns: dict[str, dict[str, str]] = {}
    with running_server("cpu", b"Hello.") as server, tempfile.TemporaryDirectory() as folder:
        warm_up = Case("This loads the detector of languages.", model="auto")
        in_python(warm_up), over_http(warm_up, server)
        ways = {
            "Python": in_python,
            "HTTP": partial(over_http, server=server),
            "command": partial(on_command_line, folder=Path(folder)),
        }
        for size, characters in _SIZES.items():
            taken = []
            while characters > 0:
                taken.append(next(paragraphs))
                characters -= len(taken[-1])
            words, own = count_words(taken), cases(taken)
            for way, timed in ways.items():
                spent = {name: timed(case) for name, case in own.items()}
                rates = {name: each and rate(words, each) for name, each in spent.items()}
                columns[f"{way}, {size}"] = rates
    print(f"| Words/s | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in own:
        print(f"| {name} | {' | '.join(each[name] or '' for each in columns.values())} |")


def many_texts(paragraphs: Iterable[str], peer: str) -> None:
    parser = udserve.load()
    found = parser.pipe(paragraphs, tagger=False, parser=False)
    texts = list(islice((each.text for own in found for each in own.sentences), _SENTENCES))
    long, words = "\n\n".join(texts), count_words(texts)
    print("\n| In Python | Words/s |\n|---|--:|")
    print(
        f"| {len(texts):,} sentences as one text | {rate(words, seconds(partial(parser, long)))} |"
    )
    print(f"| The same, a text each | {rate(words, seconds(partial(parser.pipe, texts)))} |")
    texts = [" ".join(texts[at : at + 5]) for at in range(0, 10_000, 5)]
    ours, theirs = udserve.spacy.load(), spacy.load(peer, exclude=["ner"])
    for name, nlp in (("`udserve.spacy`", ours), ("en_core_web_sm, without `ner`", theirs)):
        nlp("This loads the kernels.")
        spent = seconds(partial(nlp.pipe, texts))
        print(f"| `nlp.pipe` of {name} | {rate(count_words(texts), spent)} |")


def detection(data: Path) -> None:
    """On news, three sentences at a time, with the shipped languages installed."""
    right: dict[bool, list[bool]] = {True: [], False: []}
    is_installed = Catalogue().has_language
    for path in sorted(data.glob("text/*/ntrex.txt.xz")):
        language, lines = path.parent.name, read_text(path).splitlines()[:300]
        for paragraph in batched(lines, 3, strict=False):
            found = detect(Piece(" ".join(paragraph)), is_installed)
            own = is_installed(language)
            right[own].append(found == language if own else bool(found) and not is_installed(found))
    print("\n| Paragraphs of news | Count | Share |\n|---|--:|--:|")
    for own, name in ((True, "Given their own model"), (False, "Refused, for lack of one")):
        print(f"| {name} | {len(right[own]):,} | {fmean(right[own]):.1%} |")


def count_words(texts: list[str]) -> int:
    return sum(map(len, udserve.load()("\n\n".join(texts), tagger=False, parser=False)))


def rate(words: int, spent: float) -> str:
    return f"{round(words / spent, -2):,.0f}"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--spacy-model", default="en_core_web_sm")
    arguments = options.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    paragraphs = iter(shuffled_paragraphs(arguments.data))
    features(paragraphs)
    many_texts(paragraphs, arguments.spacy_model)
    detection(arguments.data)


if __name__ == "__main__":
    main()
