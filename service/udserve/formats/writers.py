"""The output formats, by the names that callers use."""

from collections.abc import Callable

from udserve.formats import conllu, json, table, vrt
from udserve.formats.fragments import Format, Heading, TextWriter, Writer, each_sentence
from udserve.formats.udpipe import plain, trees
from udserve.options import OutputFormat
from udserve.sentence import Sentence

Write = Callable[[Sentence], str]


def _plain(write: Write) -> Format:
    return Format(each_sentence(write), lambda _: TextWriter())


def _paragraphs(write: Write) -> Format:
    return Format(each_sentence(plain.with_paragraphs(write)), lambda _: TextWriter(trim=b"\n"))


def _conllu(write: Write) -> Format:
    return Format(each_sentence(write), lambda _: conllu.ConlluWriter(), suffix=".conllu")


def _parquet_writer(heading: Heading) -> Writer:
    from udserve.formats.arrow import ParquetWriter

    return ParquetWriter(heading)


TABLES = "tsv", "parquet"
OUTPUTS: dict[OutputFormat, Format] = {
    "conllu": _conllu(conllu.write),
    "conllu=v1": _conllu(conllu.write_version_1),
    "json": Format(json.render, json.JsonWriter, "application/json", ".json"),
    "jsonl": Format(json.render, json.JsonLinesWriter, "application/jsonl", ".jsonl"),
    "tsv": Format(
        each_sentence(table.rows),
        table.TableWriter,
        "text/tab-separated-values; charset=utf-8",
        ".tsv",
    ),
    "vrt": Format(each_sentence(vrt.lines), lambda _: vrt.VrtWriter(), suffix=".vrt"),
    "parquet": Format(each_sentence(table.rows), _parquet_writer, suffix=".parquet"),
    "horizontal": _plain(plain.horizontal),
    "horizontal=paragraphs": _paragraphs(plain.horizontal),
    "vertical": _plain(plain.vertical),
    "vertical=paragraphs": _paragraphs(plain.vertical),
    "plaintext": _plain(plain.original_text),
    "plaintext=normalized_spaces": _paragraphs(plain.normalized_text),
    "matxin": Format(
        each_sentence(trees.matxin),
        lambda _: TextWriter(b"<corpus>", b"</corpus>\n"),
        "application/xml",
        ".xml",
    ),
    "epe": Format(trees.epe, lambda _: TextWriter(), "application/jsonl", ".jsonl"),
}
