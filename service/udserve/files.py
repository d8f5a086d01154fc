"""The command line's input files, and the progress made through them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from udserve.errors import InputError
from udserve.formats.pieces import CHUNK_SIZE, Document, decode

Advance = Callable[[int], None]
_STANDARD_INPUT = Path("-")


def read_documents(
    paths: Sequence[Path], input_format: str, advance: Advance
) -> Iterator[Document]:
    """Where there are several files, each document is named after its own."""
    for path in paths or [_STANDARD_INPUT]:
        name = str(path).encode(errors="replace").decode() if len(paths) > 1 else None
        yield Document(_read(path, advance), name, input_format)


def _read(path: Path, advance: Advance) -> Iterator[str]:
    with nullcontext(sys.stdin.buffer) if path == _STANDARD_INPUT else path.open("rb") as file:

        def chunks() -> Iterator[bytes]:
            while chunk := file.read(CHUNK_SIZE):
                advance(len(chunk))
                yield chunk

        try:
            yield from decode(chunks())
        except InputError as error:
            raise error if path == _STANDARD_INPUT else InputError(f"{path}: {error}") from None


@contextmanager
def byte_progress(paths: Sequence[Path]) -> Iterator[Advance]:
    """A bar on a terminal, unless the output or the typing is on it too."""
    sizes = [path.stat().st_size for path in paths if path != _STANDARD_INPUT]
    if not sys.stderr.isatty() or sys.stdout.isatty() or (not sizes and sys.stdin.isatty()):
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    columns = (*Progress.get_default_columns(), DownloadColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield partial(progress.advance, progress.add_task("parsing", total=sum(sizes) or None))
