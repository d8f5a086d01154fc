"""CoNLL-U. Reading and then writing changes nothing but line ends and surplus blank lines.

Lines are split here because `conllu.parse` also splits columns at double spaces, merges repeated
comments and reports no line numbers.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from conllu.exceptions import ParseException
from conllu.parser import parse_id_value

from udserve.errors import InputError
from udserve.formats.columns import fields_of, spelt
from udserve.formats.fragments import NUMBER, Fragment, TextWriter
from udserve.formats.lines import blocks
from udserve.sentence import NO_HEAD, UNKNOWN, EmptyNode, Multiword, Sentence
from udserve.text.normalization import nfc
from udserve.text.whitespace import printable

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_OPENS_PARAGRAPH = re.compile(r"#\s*new(?:par|doc)\b")
_START = re.compile(r"\ufeff?(?:\s*+#.*+)*+\s*+[01][-.\d]*(?:\t[^\t\r\n]+){9}(?:[\r\n]|$)")


class _Numerals(dict[int, str]):
    def __missing__(self, number: int) -> str:
        return str(number)


_NUMERALS = _Numerals({number: str(number) for number in range(1024)} | {NO_HEAD: UNKNOWN})
_IDS = [str(number) for number in range(1, 1024)]
_NUMBERS = {numeral: number for number, numeral in _NUMERALS.items()}


def looks_like_conllu(start: str) -> bool:
    return bool(_START.match(start))


def unless_conllu(chunks: Iterable[str], advice: str) -> Iterator[str]:
    """For a file whose format was not named. Read as prose, a treebank gives nonsense."""
    for index, chunk in enumerate(chunks):
        if not index and looks_like_conllu(chunk):
            raise InputError(f"this looks like CoNLL-U; {advice}")
        yield chunk


def read(text: str, first_line: int = 1, check_heads: bool = True) -> Iterator[Sentence]:
    for number, lines in blocks(text, first_line):
        sentence = _read_sentence(lines, number)
        if check_heads and max(sentence.heads) > len(sentence):
            word = sentence.heads.index(max(sentence.heads)) + 1
            raise InputError(
                f"line {line_of(sentence, word)}: HEAD {max(sentence.heads)} is out of "
                f"range in a sentence of {len(sentence)} words"
            )
        yield sentence


def line_of(sentence: Sentence, word: int) -> int:
    """In the input, of the word with that id."""
    ranges = sum(token.first <= word for token in sentence.multiwords)
    empty = sum(node.after < word for node in sentence.empty_nodes)
    return sentence.line + len(sentence.comments or ()) + ranges + empty + word - 1


def check_version_1(sentence: Sentence) -> Sentence:
    if sentence.empty_nodes or " " in word_lines(sentence):
        raise InputError(
            f"line {sentence.line}: CoNLL-U v1 has no empty nodes or spaces in columns"
        )
    return sentence


def _read_sentence(lines: list[str], first_line: int) -> Sentence:
    comments: list[str] = []
    rows: list[list[str]] = []
    multiwords: list[Multiword] = []
    empty_nodes: list[EmptyNode] = []
    for number, line in enumerate(lines, first_line):
        if line[0] == "#":
            if rows or multiwords or empty_nodes:
                raise InputError(f"line {number}: a comment inside a sentence (no blank line?)")
            comments.append(line)
            continue
        row = line.split("\t")
        if len(row) != len(COLUMNS):
            raise InputError(f"line {number}: expected 10 tab-separated columns, found {len(row)}")
        if "" in row:
            raise InputError(f"line {number}: {COLUMNS[row.index('')]} is empty; write _")
        next_id = len(rows) + 1
        if row[0] == _NUMERALS[next_id]:
            rows.append(row)
            continue
        covered = multiwords[-1].last if multiwords else 0
        match _parse_id(row[0]):
            case (int(first), "-", int(last)) if covered < first == next_id < last:
                multiwords.append(Multiword(first, last, row[1], row[9], "\t".join(row[2:9])))
            case (int(after), ".", int()) if after == len(rows):
                empty_nodes.append(EmptyNode(after, line))
            case _:
                raise InputError(f"line {number}: expected ID {next_id}, found {row[0][:20]!r}")
    if not rows:
        raise InputError(f"line {first_line}: a sentence with no words")
    if multiwords and multiwords[-1].last > len(rows):
        raise InputError(f"line {number}: the sentence ends inside a multi-word token")

    _, forms, lemmas, upos, xpos, feats, numerals, deprels, deps, misc = map(
        list, zip(*rows, strict=True)
    )
    sentence = Sentence(forms, lemmas, upos, xpos, feats, [], deprels, deps, misc)
    sentence.multiwords, sentence.empty_nodes = multiwords, empty_nodes
    sentence.comments, sentence.line = comments, first_line
    sentence.text = sentence.comment("text")
    sentence.opens_paragraph = any(map(_OPENS_PARAGRAPH.match, comments))
    try:
        sentence.heads = [_NUMBERS[numeral] for numeral in numerals]
    except KeyError:
        sentence.heads = [_parse_head(sentence, *each) for each in enumerate(numerals, 1)]
    return sentence


def _parse_id(value: str) -> object:
    try:
        return parse_id_value(value)
    except ParseException, ValueError:
        return None


def _parse_head(sentence: Sentence, word: int, numeral: str) -> int:
    head = NO_HEAD if numeral == UNKNOWN else _parse_id(numeral)
    if not isinstance(head, int):
        line = line_of(sentence, word)
        raise InputError(f"line {line}: HEAD must be a word's ID, 0 or _, found {numeral[:20]!r}")
    return head


def word_lines(sentence: Sentence) -> str:
    """The sentence without its comments, ending in a blank line."""
    numeral, size = _NUMERALS.__getitem__, len(sentence.forms)
    rows = zip(
        _IDS[:size] if size <= len(_IDS) else map(str, range(1, size + 1)),
        sentence.forms,
        sentence.lemmas,
        sentence.upos,
        sentence.xpos,
        sentence.feats,
        map(numeral, sentence.heads),
        sentence.deprels,
        sentence.deps,
        sentence.misc,
        strict=True,
    )
    lines = [*map("\t".join, rows), "\n"]
    for first, last, form, misc, annotation, _, _ in sentence.multiwords:
        lines[first - 1] = f"{first}-{last}\t{form}\t{annotation}\t{misc}\n{lines[first - 1]}"
    for after, line in reversed(sentence.empty_nodes):
        lines[after] = f"{line}\n{lines[after]}"
    return "\n".join(lines)


def write(sentence: Sentence) -> str:
    if sentence.comments is not None:
        return "\n".join([*sentence.comments, word_lines(sentence)])
    paragraph = "# newpar\n" if sentence.opens_paragraph else ""
    text = "" if sentence.text is None else f"# text = {sentence.text}\n"
    return f"{paragraph}# sent_id = {NUMBER}\n{text}{word_lines(sentence)}"


def write_version_1(sentence: Sentence) -> str:
    forms = [form.replace(" ", "_") for form in sentence.forms]
    lemmas = [lemma.replace(" ", "_") for lemma in sentence.lemmas]
    return write(replace(sentence, forms=forms, lemmas=lemmas, empty_nodes=[]))


class ConlluWriter(TextWriter):
    def add(self, fragment: Fragment) -> bytes:
        if fragment.opens_document:
            name = "" if fragment.document_id is None else printable(str(fragment.document_id))
            lines = [f"newdoc id = {name}" if name else "newdoc"] * (not fragment.has_own_comments)
            lines += [f"udserve_model = {fragment.model}"] * bool(fragment.model)
            for key, value in fields_of(fragment.meta).items():
                lines.append(f"meta::{key.replace('=', '_')} = {spelt(value)}".rstrip(" "))
            self._opening = nfc("".join(f"# {printable(line)}\n" for line in lines)).encode()
        return super().add(fragment)

    def finish(self) -> bytes:
        return b""  # an empty document has no sentence to carry its comment
