"""Files that their suffix says are compressed."""

import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from udserve.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


@contextmanager
def decompressed(file: IO[bytes], path: Path, origin: str) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix, nullcontext)(file) as content:
            yield content
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{origin}cannot be decompressed: {error}") from None


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix in _OPENERS else path
