"""The output: one stream, or a file for each input, written so that a run can be repeated."""

import hashlib
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote

from udserve.cli.faults import Skipper
from udserve.cli.inputs import Input
from udserve.cli.ledger import LEDGER, Ledger
from udserve.errors import InputError
from udserve.formats.columns import Columns
from udserve.formats.documents import Document
from udserve.formats.fragments import Fragment, Heading, write
from udserve.formats.writers import OUTPUTS
from udserve.inference.devices import Device
from udserve.options import Options
from udserve.pipeline.routing import AUTO, Router
from udserve.store.files import draft_of
from udserve.store.manifest import checksum
from udserve.workers.bulk import run_all

_LONGEST_NAME = 255  # bytes, on the common file systems


class Task(NamedTuple):
    router: Router
    options: Options
    columns: Columns | None
    devices: Sequence[Device]
    skipper: Skipper | None
    settings: object  # whatever else decides the output

    def fragments(self, documents: Iterable[Document]) -> closing[Generator[Fragment]]:
        return closing(run_all(self.router.jobs(self.options, documents), self.devices))

    def written(self, fragments: Iterable[Fragment]) -> Iterator[bytes]:
        writer = OUTPUTS[self.options.output].writer(Heading(self.router.name, self.columns))
        return write(writer, self.skipper.passing(fragments) if self.skipper else fragments)


def write_all(task: Task, inputs: Iterable[Input], file: IO[bytes]) -> None:
    with task.fragments(chain.from_iterable(each.documents for each in inputs)) as fragments:
        file.writelines(task.written(fragments))


def write_each(task: Task, inputs: Iterable[Input], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LEDGER).open("ab", buffering=0) as new, (folder / LEDGER).open("rb") as old:
        run = _Run(task, folder, Ledger(new, old))
        try:
            with task.fragments(run.still_to_do(inputs)) as fragments:
                for first in fragments:
                    run.save(first, fragments)
        finally:
            if run.skipped or run.replaced:
                print(run.summary(), file=sys.stderr)
    if run.foreign:
        raise InputError(
            f"{len(run.foreign):,} not written, because a file of that name is there that udserve "
            f"did not write or that was changed since; the first is {run.foreign[0]}"
        )


class _Run:
    def __init__(self, task: Task, folder: Path, ledger: Ledger) -> None:
        self._task, self._suffix = task, OUTPUTS[task.options.output].suffix
        self._folder, self._ledger, router = folder, ledger, task.router
        models = router.catalogue.scan() if router.name == AUTO else [router.usual]
        weights = [each.manifest and each.manifest.digest() for each in models]
        settings = version("udserve"), router.name, weights, task.options, task.settings
        self._settings = hashlib.sha256(ascii(settings).encode()).hexdigest()
        self._waiting: deque[tuple[Path | None, str]] = deque()  # targets, and what makes each
        self._seen: set[Path] = set()
        self.written = self.skipped = self.replaced = 0
        self.foreign: list[Path] = []

    def still_to_do(self, inputs: Iterable[Input]) -> Iterator[Document]:
        for each in inputs:
            try:
                target = self._target(each)
            except InputError as error:
                self._waiting.append((None, ""))
                fault = next((own.fault for own in islice(each.documents, 1) if own.fault), error)
                yield Document(ends_output=True, fault=fault)
                continue
            cause = f"{self._settings} {(content := each.checksum())}"
            if content and self._ledger.has(target, cause):
                self.skipped += 1
                each.skip()
            else:
                self._waiting.append((target, cause))
                yield from _as_one_output(each.documents)

    def _target(self, each: Input) -> Path:
        if each.name is None:
            raise InputError(f"{each.origin}with --out-dir, each input needs a file name or an id")
        name = str(each.name).removesuffix(".parquet" if self._suffix == ".parquet" else "")
        target = self._folder / each.folder / _file_name(name, self._suffix)
        if target in self._seen:
            raise InputError(f"{each.origin}two inputs would both be written to {target}")
        self._seen.add(target)
        return target

    def save(self, first: Fragment, others: Iterator[Fragment]) -> None:
        """The input that `first` opens. One that is a single document is written whole or not."""
        if first.fault and not self._task.skipper:
            raise first.fault
        target, cause = self._waiting.popleft()
        fragments = _up_to_end_of_output(chain([first], others))
        if target is None:
            deque(self._task.written(fragments), maxlen=0)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        skipper = self._task.skipper or Skipper()
        faults, whole = skipper.count, skipper.whole_documents
        with suppress(_NotWrittenError), draft_of(target) as draft:
            with draft.open("xb") as file:
                file.writelines(self._task.written(fragments))
            had_faults = skipper.count > faults
            if had_faults and skipper.whole_documents == whole:
                raise _NotWrittenError
            content = checksum(draft)
            if target.exists() and not (target.is_file() and checksum(target) == content):
                if not self._ledger.has(target):
                    self.foreign.append(target)
                    raise _NotWrittenError
                self.replaced += 1
            # What had faults is done again, so that every run names them.
            self._ledger.add(target.name, content, "" if had_faults else cause)
            self.written += 1

    def summary(self) -> str:
        return (
            f"skipped {self.skipped:,} already done, and wrote {self.written:,}, "
            f"of which {self.replaced:,} replaced the output of another input, model or options"
        )


class _NotWrittenError(Exception):
    pass


def _as_one_output(documents: Iterable[Document]) -> Iterator[Document]:
    """A file with no records gives an output with no words."""
    others = iter(documents)
    last = next(others, Document())
    for document in others:
        yield last
        last = document
    yield last._replace(ends_output=True)


def _up_to_end_of_output(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    for fragment in fragments:
        yield fragment
        if fragment.closes_document and fragment.ends_output:
            return


def _file_name(name: str, suffix: str) -> str:
    """An id may say anything, so it must not be able to leave the folder, or be too long."""
    safe = "".join(char if char.isalnum() or char in " -_." else quote(char, "") for char in name)
    if len(spelt := safe.encode()) + len(suffix) > _LONGEST_NAME:
        safe = f"{spelt[:200].decode(errors='ignore')}~{hashlib.sha256(spelt).hexdigest()[:16]}"
    return safe + suffix
