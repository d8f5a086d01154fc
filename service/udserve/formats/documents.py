"""Inputs, as the pipeline takes them."""

from collections.abc import Iterable
from typing import NamedTuple

from udserve.errors import UdserveError
from udserve.options import InputFormat

DocumentId = str | int | None


class Document(NamedTuple):
    """Text in the format that the options name, or the caller's own words."""

    chunks: Iterable[str] = ()
    id: DocumentId = None
    word_lists: Iterable[object] | None = None  # one for each sentence; they are yet to be checked
    origin: str = ""  # such as a file's name; it opens any message about a fault
    meta: bytes = b""  # a JSON object, on one line
    model: str = ""  # its own, by any name
    format: InputFormat | None = None  # its own
    ends_output: bool = False  # the next one goes to another file
    fault: UdserveError | None = None  # why the record that it stands for cannot be read
