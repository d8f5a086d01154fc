"""The table of words as Arrow, and as Parquet. Arrow reads it from the rows that `tsv` has."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from udserve.errors import InputError
from udserve.formats.columns import WORD_COLUMNS, Columns, column_names
from udserve.formats.fragments import Fragment, Heading
from udserve.formats.records import FIELDS
from udserve.formats.table import TableWriter

try:
    import pyarrow as pa
    from pyarrow import csv, parquet
except ImportError:
    raise InputError("Arrow and Parquet need udserve's `arrow` extra") from None

_NUMBERS = "paragraph_id", "sentence_id", "id", "head", "start", "end"
_ROWS_AT_ONCE = 256
_ROW_GROUP = 16_000_000  # bytes of rows


def schema_of(columns: Columns) -> pa.Schema:
    own = ("int64" if name in _NUMBERS else "string" for name in WORD_COLUMNS[1:])
    ids = "int64" if columns.ids == "null" else columns.ids
    kinds = ("string" if kind == "null" else kind for kind in (ids, *own, *columns.keys.values()))
    return pa.schema(zip(column_names(columns.keys), map(pa.type_for_alias, kinds), strict=True))


def table_of(rows: Iterable[bytes], columns: Columns) -> pa.Table:
    schema = schema_of(columns)
    if not (content := b"".join(rows)):
        return schema.empty_table()
    return csv.read_csv(
        pa.BufferReader(b"\n" + content),  # or a byte order mark in the first id would be dropped
        csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=4 * _ROW_GROUP),
        csv.ParseOptions(delimiter="\t", newlines_in_values=True),
        csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def read_parquet(
    path: Path, meta_fields: Sequence[str], advance: Callable[[int], None]
) -> Iterator[dict[str, Any]]:
    """`advance` is told of the bytes that have been read."""
    try:
        with parquet.ParquetFile(path) as file:
            names, size = file.schema_arrow.names, path.stat().st_size
            if not {"text", "sentences"} & {*names}:
                raise InputError(f"there is no column text, only {', '.join(names)[:200]}")
            if missing := set(meta_fields).difference(names):
                raise InputError(f"there is no column {min(missing)}")
            wanted = [name for name in names if name in (*FIELDS, *meta_fields)]
            for batch in file.iter_batches(_ROWS_AT_ONCE, columns=wanted, use_threads=False):
                yield from batch.to_pylist(maps_as_pydicts="lossy")
                advance(size * len(batch) // file.metadata.num_rows)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot be read as Parquet: {error}") from None


class ParquetWriter:
    def __init__(self, heading: Heading) -> None:
        self._table, self._rows, self._sink = TableWriter(heading), bytearray(), io.BytesIO()
        self._file: parquet.ParquetWriter | None = None

    def add(self, fragment: Fragment) -> bytes:
        self._rows += self._table.rows(fragment)
        if len(self._rows) >= _ROW_GROUP:
            self._write_rows()
        return self._written()

    def finish(self) -> bytes:
        self._write_rows().close()
        return self._written()

    def _write_rows(self) -> parquet.ParquetWriter:
        table = table_of([bytes(self._rows)], self._table.columns)
        self._file = self._file or parquet.ParquetWriter(self._sink, table.schema)
        self._file.write_table(table)
        self._rows.clear()
        return self._file

    def _written(self) -> bytes:
        content = self._sink.getvalue()
        self._sink.seek(0)
        self._sink.truncate()
        return content
