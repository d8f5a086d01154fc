"""The files that a command was given, and the progress made through them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from udserve.errors import InputError

Advance = Callable[[int], None]
STANDARD_INPUT = Path("-")
_NO_DATA = ".", "_SUCCESS"  # how the names of hidden files begin, and Spark's marker


class File(NamedTuple):
    path: Path
    is_one_of_several: bool = False
    folder: Path = Path()  # within the one that was named


def find_files(paths: Sequence[Path], out_dir: Path | None) -> list[File]:
    files = [
        file
        for path in paths
        for file in (_within(path, out_dir) if path.is_dir() else [File(path, len(paths) > 1)])
    ]
    return files or [File(STANDARD_INPUT)]


def _within(root: Path, out_dir: Path | None) -> list[File]:
    output, files = out_dir and out_dir.resolve(), list[File]()
    if root.resolve() == output:
        raise InputError(f"{root} is also --out-dir, so a second run would parse the output")
    for folder, folders, names in root.walk(on_error=_stop):
        visible = (name for name in folders if not name.startswith(_NO_DATA))
        folders[:] = sorted(name for name in visible if (folder / name).resolve() != output)
        paths = (folder / name for name in sorted(names) if not name.startswith(_NO_DATA))
        files += [File(path, True, folder.relative_to(root)) for path in paths if not path.is_dir()]
    if not files:
        raise InputError(f"{root} has no files")
    return files


def _stop(error: OSError) -> NoReturn:
    raise error


@contextmanager
def byte_progress(files: Sequence[File], to_terminal: bool) -> Iterator[Advance]:
    """A bar on a terminal, unless the output or the typing is on it too."""
    sizes = [each.path.stat().st_size for each in files if each.path != STANDARD_INPUT]
    if not sys.stderr.isatty() or to_terminal or (not sizes and sys.stdin.isatty()):
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    columns = (*Progress.get_default_columns(), DownloadColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield partial(progress.advance, progress.add_task("parsing", total=sum(sizes) or None))
