"""One function for Ray Data's `map_batches` and Spark's `mapInArrow`."""

from __future__ import annotations  # Spark inspects the signature, and Arrow is not imported here

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Unpack

from udserve.errors import InputError
from udserve.formats.columns import column_names
from udserve.library import Parser
from udserve.options import Keywords

if TYPE_CHECKING:
    import pyarrow as pa


class BatchParser:
    """Turns a table of texts into a table of their words. The `id` and `meta` columns go along."""

    def __init__(
        self,
        model: Parser,
        text: str = "text",
        id: str = "id",
        meta: Sequence[str] = (),
        **options: Unpack[Keywords],
    ) -> None:
        self._parser, self._options = model, options
        self._text, self._passed = text, [id, *([meta] if isinstance(meta, str) else meta)]

    def __call__(
        self, batch: pa.Table | pa.RecordBatch | Iterable[pa.RecordBatch]
    ) -> pa.Table | Iterator[pa.RecordBatch]:
        """Ray gives a table and wants one. Spark gives record batches and wants those."""
        if hasattr(batch, "schema"):
            return self._words(batch)
        return (words for each in batch for words in self._words(each).to_batches())

    def schema(self, texts: pa.Schema) -> pa.Schema:
        """Of the words, given that of the texts."""
        return self._words(texts.empty_table()).schema

    def _words(self, batch: pa.Table | pa.RecordBatch) -> pa.Table:
        if missing := {self._text, *self._passed}.difference(batch.schema.names):
            raise InputError(f"there is no column {min(missing)}")
        texts = batch[self._text].to_pylist()
        items = ({"id": row, "text": text or ""} for row, text in enumerate(texts))
        words = self._parser.table(items, **self._options)
        ids, *others = (batch[name].take(words["doc_id"].combine_chunks()) for name in self._passed)
        names = column_names(self._passed[1:])
        return words.from_arrays([ids, *words.columns[1:], *others], names)
