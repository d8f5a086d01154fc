"""A row for each word, quoted as Python's `csv` reads it."""

from collections.abc import Iterable, Sequence

from udserve.errors import InputError
from udserve.formats.columns import Columns, column_names, fields_of, spelt
from udserve.formats.fragments import Fragment, Heading, Numbering, marked
from udserve.sentence import UNKNOWN, Sentence

_ROW = "\udcfd"  # a byte that UTF-8 never uses marks what only the writer can number
_SPECIAL = frozenset('"\t\r\n')


class TableWriter:
    def __init__(self, heading: Heading) -> None:
        self.columns, self._is_settled = heading.columns or Columns(), bool(heading.columns)
        self._numbering, self._has_header = Numbering(), False
        self._name = self._meta = b""

    def add(self, fragment: Fragment) -> bytes:
        rows = self.rows(fragment)
        return self.finish() + rows

    def finish(self) -> bytes:
        names, self._has_header = [] if self._has_header else column_names(self.columns.keys), True
        return "\t".join(map(_quoted, names)).encode() + b"\n" * bool(names)

    def rows(self, fragment: Fragment) -> bytes:
        if fragment.fault:
            raise fragment.fault
        if fragment.opens_document:
            self._open(fragment)
        count, parts = self._numbering, []
        for sentence, _ in count.parts(fragment):
            place = b"%b\t%d\t%d\t" % (self._name, count.paragraphs, count.sentences)
            if self._meta:  # no word has a line break in it
                sentence = sentence.replace(b"\n", self._meta + b"\n")
            parts.append(sentence.replace(b"\xfd", place))
        return b"".join(parts)

    def _open(self, fragment: Fragment) -> None:
        name, fields = str(self._numbering.open(fragment)), fields_of(fragment.meta)
        if not self._is_settled:
            self.columns.add(fragment.document_id, fragment.meta)
            self._is_settled = True
        if late := fields.keys() - self.columns.keys.keys():
            raise InputError(
                f"document {name[:80]!r} has the metadata key {min(late)[:80]!r}, which the first "
                "one lacks, and the table's header is written; give the first one every key"
            )
        values = map(fields.get, self.columns.keys)
        cells = ("\t" if value is None else "\t" + _quoted(spelt(value)) for value in values)
        self._name, self._meta = _quoted(name).encode(), "".join(cells).encode()


def rows(sentence: Sentence) -> str:
    ids, forms, lemmas, upos, xpos, _, heads, deprels, starts, ends = zip(
        *sentence.word_rows(), strict=True
    )
    feats = [None if each == UNKNOWN else each for each in sentence.feats]
    texts = map(_texts, (forms, lemmas, upos, xpos, feats))
    columns = (
        _numbers(ids),
        *texts,
        _numbers(heads),
        _texts(deprels),
        *map(_numbers, (starts, ends)),
    )
    lines = f"\n{_ROW}".join(map("\t".join, zip(*columns, strict=True)))
    return f"{marked(sentence)}{_ROW}{lines}\n"


def _numbers(column: Iterable[int | None]) -> list[str]:
    return ["" if value is None else str(value) for value in column]


def _texts(column: Sequence[str | None]) -> Iterable[str]:
    values = [value or "" for value in column]
    is_plain = _SPECIAL.isdisjoint("".join(values))
    return values if is_plain else (value and _quoted(value) for value in values)


def _quoted(value: str) -> str:
    is_plain = value and _SPECIAL.isdisjoint(value)
    return value if is_plain else '"' + value.replace('"', '""') + '"'
