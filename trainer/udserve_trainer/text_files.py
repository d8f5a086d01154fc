"""UTF-8 files, plain or compressed."""

import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from udserve.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


def read_lines(path: Path) -> Iterator[str]:
    with _OPENERS.get(path.suffix, open)(path, "rb") as file:
        try:
            for number, line in enumerate(file, 1):
                try:
                    yield line.decode().removeprefix("\ufeff")
                except UnicodeDecodeError:
                    raise InputError(f"{path}: line {number}: not valid UTF-8") from None
        except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path} cannot be decompressed: {error}") from None


def read_text(path: Path) -> str:
    return "".join(read_lines(path))
